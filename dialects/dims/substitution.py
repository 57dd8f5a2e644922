"""Putting values, or other dims, in the place of names."""

from collections.abc import Callable, Mapping

from tenon.dialects.dims.arithmetic import FUNCTIONS
from tenon.dialects.dims.expr import Atom, Call, Dim, Read, Symbol, leaves


def substitute(dim: Dim, replace: Callable[[Symbol | Read], Dim | None]) -> Dim:
    """Rebuilds `dim` with each leaf replaced. A leaf stays where `replace` gives None."""

    def value_of(atom: Atom) -> Dim:
        if isinstance(atom, Call):
            return FUNCTIONS[atom.function](*(substitute(a, replace) for a in atom.arguments))
        assert isinstance(atom, Symbol | Read)
        replacement = replace(atom)
        return atom.as_dim() if replacement is None else replacement

    if isinstance(dim, int):
        return dim
    total: Dim = 0
    for monomial, coefficient in dim.terms:
        term: Dim = coefficient
        for atom in monomial:
            term = term * value_of(atom)
        total = total + term
    return total


def evaluate(dim: Dim, sizes: Mapping[str, Dim]) -> Dim:
    """An `int` if `sizes` gives one for each name in `dim`."""
    return substitute(dim, lambda leaf: sizes.get(leaf.name) if isinstance(leaf, Symbol) else None)


def names_in(*dims: Dim) -> list[str]:
    found = (leaf.name for dim in dims for leaf in leaves(dim) if isinstance(leaf, Symbol))
    return list(dict.fromkeys(found))


def is_named(dim: Dim) -> bool:
    """Whether the dim is made of numbers and names alone, so that a type can state it."""
    return isinstance(dim, int) or all(isinstance(leaf, Symbol) for leaf in leaves(dim))
