"""The ranges of named dims, as the user states them or as examples span them."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from statistics import median_high
from typing import Any

from tenon.dialects.dims import MAX_DIM
from tenon.dialects.errors import TenonError, unknown_name
from tenon.lowering.profiles import Span


def span_of(sizes: Sequence[int]) -> Span:
    return min(sizes), median_high(sizes), max(sizes)


def ranges_spanned(examples: Sequence[Mapping[str, int]]) -> dict[str, Span]:
    names = examples[0] if examples else ()
    return {name: span_of([sizes[name] for sizes in examples]) for name in names}


def checked_ranges(dims: Mapping[str, Any], known: Sequence[str]) -> dict[str, Span]:
    """Each range may be (min, opt, max), (min, max) or one size."""
    if not isinstance(dims, Mapping):
        raise TenonError("dims must be a dict, such as {'batch': (1, 8, 32)}")
    for name in dims:
        if name not in known:
            raise unknown_name("dim", name, known)
    return {name: _checked_span(name, given) for name, given in dims.items()}


def _checked_span(name: str, given: Any) -> Span:
    problem = f"the range of {name} is {given!r}, but must be"
    try:
        sizes = list(map(operator.index, given if isinstance(given, Iterable) else [given]))
    except TypeError:
        sizes = []
    if not 1 <= len(sizes) <= 3:
        raise TenonError(f"{problem} the whole numbers (min, opt, max)")
    if (bounded := [0, *sizes, MAX_DIM]) != sorted(bounded):
        raise TenonError(f"{problem} in the order 0 <= min <= opt <= max <= {MAX_DIM}")
    return span_of(sizes)
