"""Putting values, or other dims, in the place of names."""

from collections.abc import Callable, Mapping
from functools import lru_cache

from tenon.dialects.dims.arithmetic import FUNCTIONS
from tenon.dialects.dims.expr import Atom, Call, Dim, Read, Shape, Symbol, as_atom, is_named, leaves

_TYPICAL_SIZE = 64


def substitute(dim: Dim, replace: Callable[[Symbol | Read], Dim | None]) -> Dim:
    """Rebuilds `dim` with each leaf replaced. A leaf stays where `replace` gives None."""

    def value_of(atom: Atom) -> Dim:
        if isinstance(atom, Call):
            arguments = tuple(substitute(argument, replace) for argument in atom.arguments)
            return atom.as_dim() if arguments == atom.arguments else _call(atom.function, arguments)
        assert isinstance(atom, Symbol | Read)
        replacement = replace(atom)
        return atom.as_dim() if replacement is None else replacement

    if isinstance(dim, int):
        return dim
    if (atom := as_atom(dim)) is not None:
        return value_of(atom)
    total: Dim = 0
    for monomial, coefficient in dim.terms:
        term: Dim = coefficient
        for factor in monomial:
            term = term * value_of(factor)
        total = total + term
    return total


def _call(function: str, arguments: Shape) -> Dim:
    # The cache would keep alive the whole module of a value that a dim reads.
    unnamed = (leaf for dim in arguments if not is_named(dim) for leaf in leaves(dim))
    reads_value = any(isinstance(a, Read) and not isinstance(a.source, int) for a in unnamed)
    return (_computed if reads_value else _remembered)(function, arguments)


def _computed(function: str, arguments: Shape) -> Dim:
    return FUNCTIONS[function](*arguments)


_remembered = lru_cache(maxsize=1024)(_computed)
"""Each op with a dynamic size restates the same few calls, and each takes proofs to simplify."""


def evaluate(dim: Dim, sizes: Mapping[str, Dim]) -> Dim:
    """An `int` if `sizes` gives one for each name in `dim`."""
    return substitute(dim, lambda leaf: sizes.get(leaf.name) if isinstance(leaf, Symbol) else None)


def names_in(*dims: Dim) -> list[str]:
    found = (leaf.name for dim in dims for leaf in leaves(dim) if isinstance(leaf, Symbol))
    return list(dict.fromkeys(found))


def typical_size(dim: Dim) -> int:
    """A guess for comparing costs, in which each dynamic size counts as the same number."""
    size = evaluate(dim, dict.fromkeys(names_in(dim), _TYPICAL_SIZE))
    return size if isinstance(size, int) else _TYPICAL_SIZE
