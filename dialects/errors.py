"""The errors that a user's input can cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class TenonError(Exception):
    """The base of every error that a user's input can cause."""


class UnsupportedError(TenonError):
    """The input is valid, but Tenon or its target cannot express it."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> TenonError:
    """An error for a misspelt name, which offers the nearest ones."""
    names = list(known)
    if nearest := get_close_matches(str(name), names):
        hint = f"did you mean {' or '.join(map(repr, nearest))}?"
    else:
        shown = ", ".join(map(repr, names[:8])) + (", ..." if len(names) > 8 else "")
        hint = f"the model has {shown or 'none'}"
    return TenonError(f"no {kind} is named {name!r}; {hint}")
