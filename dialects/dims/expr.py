"""Integer polynomials over atoms, kept in one normal form so that `==` compares meanings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Literal, TypeAlias

from tenon.dialects.errors import TenonError

MAX_DIM = 2**31 - 1
"""The longest axis. Proofs rely on it, so inputs are checked against it."""
MAX_TERMS = 1024
MAX_FACTORS = 256
MAX_COEFFICIENT_BITS = 1024
MAX_TEXT = 1 << 16
INT64_RANGE = (-(2**63), 2**63 - 1)


class DimLimitError(TenonError):
    def __init__(self) -> None:
        super().__init__(
            f"a shape expression grows past the limit of {MAX_TERMS} terms, {MAX_FACTORS} factors "
            f"in a term, {MAX_COEFFICIENT_BITS} bits in a number or {MAX_TEXT} characters"
        )


class Atom:
    """A factor that the polynomial does not look into. `key` identifies and orders it."""

    __slots__ = ("high", "is_named", "key", "low")

    def __init__(self, key: str, low: int, high: int, is_named: bool) -> None:
        if len(key) > MAX_TEXT:
            raise DimLimitError
        self.key, self.low, self.high, self.is_named = key, low, high, is_named

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __lt__(self, other: Atom) -> bool:
        return self.key < other.key

    def as_dim(self) -> Dim:
        return self.low if self.low == self.high else Expr((((self,), 1),))


class Symbol(Atom):
    """A named dim."""

    __slots__ = ("name",)

    def __init__(self, name: str, low: int = 0, high: int = MAX_DIM) -> None:
        limits = "" if (low, high) == (0, MAX_DIM) else f"[{low}:{high}]"
        super().__init__(f"{name!r}{limits}", low, high, is_named=True)
        self.name = name


class Read(Atom):
    """An integer with no name: the size of an axis of `source`, or one of its elements.

    `source` is an SSA value, or inside a `tenon.dims` op the position of an operand.
    """

    __slots__ = ("index", "kind", "source")

    def __init__(self, kind: Literal["dim", "element"], source: object, index: int) -> None:
        identity = source if isinstance(source, int) else f"@{id(source)}"
        low, high = (0, MAX_DIM) if kind == "dim" else INT64_RANGE
        super().__init__(f"{kind}({identity}, {index})", low, high, is_named=False)
        self.kind, self.source, self.index = kind, source, index


class Call(Atom):
    """A function that is not polynomial, such as `min` or `floordiv`."""

    __slots__ = ("arguments", "function")

    def __init__(self, function: str, arguments: Shape, low: int, high: int) -> None:
        keys = ",".join(format_dim(argument, lambda atom: atom.key) for argument in arguments)
        super().__init__(f"{function}({keys})", low, high, all(map(is_named, arguments)))
        self.function, self.arguments = function, arguments


Monomial: TypeAlias = tuple[Atom, ...]
Terms: TypeAlias = tuple[tuple[Monomial, int], ...]


class Expr:
    """A sum of terms, of which at least one is not constant. Constants are plain `int`s."""

    __slots__ = ("_hash", "is_named", "terms")

    def __init__(self, terms: Terms) -> None:
        if len(terms) > MAX_TERMS or len(terms[0][0]) > MAX_FACTORS:
            raise DimLimitError
        if any(coefficient.bit_length() > MAX_COEFFICIENT_BITS for _, coefficient in terms):
            raise DimLimitError
        self.terms = terms
        self._hash = hash(terms)
        self.is_named: bool = all(atom.is_named for monomial, _ in terms for atom in monomial)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self._hash == other._hash and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: Dim) -> Dim:
        if not isinstance(other, int | Expr):
            return NotImplemented
        if other == 0:
            return self
        sums = dict(self.terms)
        for monomial, coefficient in terms_of(other):
            sums[monomial] = sums.get(monomial, 0) + coefficient
        return from_terms(sums)

    def __mul__(self, other: Dim) -> Dim:
        if not isinstance(other, int | Expr):
            return NotImplemented
        if isinstance(other, int):
            return self._scaled(other)
        other_terms = terms_of(other)
        if len(self.terms) * len(other_terms) > 4 * MAX_TERMS:
            raise DimLimitError
        products: dict[Monomial, int] = {}
        for left, left_coefficient in self.terms:
            for right, right_coefficient in other_terms:
                monomial = tuple(sorted(left + right))
                products[monomial] = (
                    products.get(monomial, 0) + left_coefficient * right_coefficient
                )
        return from_terms(products)

    __radd__ = __add__
    __rmul__ = __mul__

    def _scaled(self, factor: int) -> Dim:
        if factor in (0, 1):
            return self if factor else 0
        return Expr(tuple((monomial, factor * coefficient) for monomial, coefficient in self.terms))

    def __neg__(self) -> Dim:
        return self._scaled(-1)

    def __sub__(self, other: Dim) -> Dim:
        return self + -other

    def __rsub__(self, other: Dim) -> Dim:
        return -self + other

    def __repr__(self) -> str:
        return format_dim(self, _readable)


Dim: TypeAlias = int | Expr
Shape: TypeAlias = tuple[Dim, ...]


def is_named(dim: Dim) -> bool:
    """Whether the dim is made of numbers and names alone, so that a type can state it."""
    return isinstance(dim, int) or dim.is_named


def symbol(name: str) -> Dim:
    return Symbol(name).as_dim()


def unknown() -> Dim:
    """A size that only running the op tells. It equals no other dim."""
    return Read("dim", object(), 0).as_dim()


def terms_of(dim: Dim) -> Terms:
    if isinstance(dim, Expr):
        return dim.terms
    return (((), dim),) if dim else ()


def from_terms(coefficients: Mapping[Monomial, int]) -> Dim:
    terms = [term for term in coefficients.items() if term[1]]
    if not terms:
        return 0
    # Graded order: the first term leads in long division, and the constant comes last.
    terms.sort(key=lambda term: (-len(term[0]), term[0]))
    return Expr(tuple(terms)) if terms[0][0] else terms[0][1]


def as_atom(dim: Dim) -> Atom | None:
    """The atom that `dim` consists of, if it is nothing more."""
    if isinstance(dim, Expr) and len(dim.terms) == 1:
        monomial, coefficient = dim.terms[0]
        if coefficient == 1 and len(monomial) == 1:
            return monomial[0]
    return None


def symbol_name(dim: Dim) -> str | None:
    atom = as_atom(dim)
    return atom.name if isinstance(atom, Symbol) else None


def leaves(dim: Dim) -> Iterator[Symbol | Read]:
    for monomial, _ in terms_of(dim):
        for atom in monomial:
            if isinstance(atom, Call):
                for argument in atom.arguments:
                    yield from leaves(argument)
            elif isinstance(atom, Symbol | Read):
                yield atom


def is_polynomial(dim: Dim) -> bool:
    return not any(isinstance(atom, Call) for monomial, _ in terms_of(dim) for atom in monomial)


def complexity(dim: Dim) -> int:
    """About the length of the dim's text."""
    return sum(
        coefficient.bit_length() // 2 + sum(len(atom.key) for atom in monomial)
        for monomial, coefficient in terms_of(dim)
    )


def bounds(dim: Dim) -> tuple[int, int]:
    """The least and greatest value, by interval arithmetic."""
    if isinstance(dim, int):
        return dim, dim
    total_low = total_high = 0
    for monomial, coefficient in dim.terms:
        low = high = coefficient
        for atom in monomial:
            corners = (low * atom.low, low * atom.high, high * atom.low, high * atom.high)
            low, high = min(corners), max(corners)
        total_low += low
        total_high += high
    return total_low, total_high


def format_dim(dim: Dim, format_atom: Callable[[Atom], str]) -> str:
    if isinstance(dim, int):
        return str(dim)
    text = ""
    for monomial, coefficient in dim.terms:
        factors = [str(abs(coefficient))] if abs(coefficient) != 1 or not monomial else []
        is_alone = len(factors) + len(monomial) == 1 and (coefficient > 0 or bool(text))
        for atom in monomial:
            needs_parentheses = _is_infix(atom) and not is_alone
            factors.append(f"({format_atom(atom)})" if needs_parentheses else format_atom(atom))
        sign = "-" if coefficient < 0 else "+"
        text += (f" {sign} " if text else sign.strip("+")) + "*".join(factors)
    return text


def format_call(call: Call, spelling: str, format_atom: Callable[[Atom], str]) -> str:
    texts = [format_dim(argument, format_atom) for argument in call.arguments]
    if not _is_infix(call):
        return f"{spelling}({', '.join(texts)})"
    for position, argument in enumerate(call.arguments):
        atom = as_atom(argument)
        if isinstance(argument, Expr) and (atom is None or _is_infix(atom)):
            texts[position] = f"({texts[position]})"
    return f" {spelling} ".join(texts)


def _is_infix(atom: Atom) -> bool:
    return isinstance(atom, Call) and atom.function in ("floordiv", "mod")


def _readable(atom: Atom) -> str:
    if isinstance(atom, Call):
        return format_call(atom, "%" if atom.function == "mod" else atom.function, _readable)
    if isinstance(atom, Symbol):
        return atom.name if atom.name.isidentifier() else repr(atom.name)
    return "?"
