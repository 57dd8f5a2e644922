"""Division, extrema and comparisons of dims. Each simplifies as far as it can prove."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import count

from tenon.dialects.dims.expr import (
    Call,
    Dim,
    Monomial,
    Shape,
    as_atom,
    bounds,
    from_terms,
    terms_of,
)

_PROOF_DEPTH = 4
_PROOF_STEPS = 256
"""A proof gives up after this many cases, so that no expression takes long."""


def at_most(lhs: Dim, rhs: Dim) -> bool:
    """Whether `lhs <= rhs` is proved. False means "not proved"."""
    slack = rhs - lhs
    if isinstance(slack, int):
        return slack >= 0
    return _is_nonnegative(slack, _PROOF_DEPTH, count())


def can_equal(lhs: Dim, rhs: Dim) -> bool:
    """False only where no sizes make the two equal."""
    if lhs == rhs:
        return True
    difference = lhs - rhs
    if isinstance(difference, int):
        return False
    stride = math.gcd(*(coefficient for monomial, coefficient in difference.terms if monomial))
    offset = dict(difference.terms).get((), 0)
    return offset % stride == 0 and not at_most(1, difference) and not at_most(difference, -1)


def _is_nonnegative(dim: Dim, depth: int, steps: Iterator[int]) -> bool:
    low, high = bounds(dim)
    if low >= 0 or high < 0 or depth == 0:
        return low >= 0
    for monomial, coefficient in terms_of(dim):
        if len(monomial) == 1 and isinstance(call := monomial[0], Call):
            if next(steps) >= _PROOF_STEPS:
                break
            rest = dim - coefficient * call.as_dim()
            for cases in _lower_estimates(rest, coefficient, call):
                if all(_is_nonnegative(case, depth - 1, steps) for case in cases):
                    return True
    return False


def _lower_estimates(rest: Dim, coefficient: int, call: Call) -> Iterator[list[Dim]]:
    """Lists of dims without `call`. If all of one list are >= 0, so is the whole sum."""
    match call.function, call.arguments:
        case (("min" | "max" | "broadcast"), arguments):
            cases = [rest + coefficient * argument for argument in arguments]
            if call.function == ("min" if coefficient < 0 else "max"):
                yield from ([case] for case in cases)
            else:
                yield cases
        case "if_less", (_, _, then, otherwise):
            yield [rest + coefficient * then, rest + coefficient * otherwise]
        case "floordiv", (numerator, int(divisor)):
            least = numerator if coefficient < 0 else numerator - divisor + 1
            yield [divisor * rest + coefficient * least + divisor - 1]


def _call_with(dim: Dim, function: str) -> Call | None:
    atom = as_atom(dim)
    return atom if isinstance(atom, Call) and atom.function == function else None


def _flattened(function: str, *dims: Dim) -> list[Dim]:
    """The distinct arguments of nested calls, in a fixed order."""
    arguments: dict[Dim, None] = {}
    for dim in dims:
        call = _call_with(dim, function)
        arguments.update(dict.fromkeys(call.arguments if call else (dim,)))
    return sorted(arguments, key=lambda dim: (isinstance(dim, int), terms_of(dim)))


def _extremum(function: str, beats: Callable[[Dim, Dim], bool], lhs: Dim, rhs: Dim) -> Dim:
    if beats(lhs, rhs):
        return lhs
    if beats(rhs, lhs):
        return rhs
    kept: list[Dim] = []
    for argument in _flattened(function, lhs, rhs):
        if not any(beats(other, argument) for other in kept):
            kept = [*(other for other in kept if not beats(argument, other)), argument]
    if len(kept) == 1:
        return kept[0]
    pick = min if function == "min" else max
    lows, highs = zip(*map(bounds, kept), strict=True)
    return Call(function, tuple(kept), pick(lows), pick(highs)).as_dim()


def minimum(*dims: Dim) -> Dim:
    return reduce(lambda lhs, rhs: _extremum("min", at_most, lhs, rhs), dims)


def maximum(*dims: Dim) -> Dim:
    return reduce(lambda lhs, rhs: _extremum("max", lambda a, b: at_most(b, a), lhs, rhs), dims)


def clamp(dim: Dim, low: Dim, high: Dim) -> Dim:
    return minimum(maximum(dim, low), high)


def if_less(lhs: Dim, rhs: Dim, then: Dim, otherwise: Dim) -> Dim:
    if then == otherwise or at_most(lhs + 1, rhs):
        return then
    if at_most(rhs, lhs):
        return otherwise
    low, high = zip(bounds(then), bounds(otherwise), strict=True)
    return Call("if_less", (lhs, rhs, then, otherwise), min(low), max(high)).as_dim()


def if_equal(lhs: Dim, rhs: Dim, then: Dim, otherwise: Dim) -> Dim:
    if not can_equal(lhs, rhs):
        return otherwise
    return if_less(lhs, rhs, otherwise, if_less(rhs, lhs, otherwise, then))


def is_capped(dim: Dim, uncapped: Dim) -> bool:
    """Whether `dim` is `min(uncapped, limit)`, which is 1 exactly when `uncapped` is."""
    call = _call_with(dim, "min")
    return (
        call is not None
        and uncapped in call.arguments
        and all(other == uncapped or at_most(2, other) for other in call.arguments)
    )


def broadcast(*dims: Dim) -> Dim:
    """The size that NumPy broadcasting gives, provided that the sizes do broadcast."""
    if len(distinct := {*dims} - {1}) < 2:
        return distinct.pop() if distinct else 1
    sizes = [size for size in _flattened("broadcast", *dims) if size != 1]
    sizes = [size for size in sizes if not any(is_capped(size, other) for other in sizes)]
    for size in reversed(sizes):
        if not can_equal(size, 1):
            return size
    if len(sizes) < 2:
        return sizes[0] if sizes else 1
    lows, highs = zip(*map(bounds, sizes), strict=True)
    return Call("broadcast", tuple(sizes), min(lows), max(highs)).as_dim()


def broadcast_sizes(dim: Dim) -> Shape:
    """The sizes that `dim` is the broadcast of, or `dim` alone."""
    call = _call_with(dim, "broadcast")
    return call.arguments if call else (dim,)


def exact_quotient(numerator: Dim, divisor: Dim) -> Dim | None:
    """The polynomial `q` with `q * divisor == numerator`, if there is one."""
    if divisor in (0, 1):
        return numerator if divisor else None
    leading, leading_coefficient = terms_of(divisor)[0]
    quotient: Dim = 0
    while numerator != 0:
        if len(terms_of(quotient)) > _PROOF_STEPS:
            return None
        monomial, coefficient = terms_of(numerator)[0]
        if coefficient % leading_coefficient or not Counter(leading) <= Counter(monomial):
            return None
        step = from_terms({_without(monomial, leading): coefficient // leading_coefficient})
        quotient += step
        numerator -= step * divisor
    return quotient


def _without(monomial: Monomial, factors: Monomial) -> Monomial:
    return tuple((Counter(monomial) - Counter(factors)).elements())


def shared_factors(lhs: Dim, rhs: Dim) -> Monomial:
    """The atoms, none of them negative, that divide each term of both dims."""
    monomials = [Counter(monomial) for monomial, _ in terms_of(lhs) + terms_of(rhs)]
    shared = reduce(Counter.__and__, monomials).elements() if monomials else ()
    return tuple(atom for atom in shared if atom.low >= 0)


def cancel(lhs: Dim, rhs: Dim) -> tuple[Dim, Dim]:
    """Both dims without the positive factor that all their terms share."""
    terms = terms_of(lhs) + terms_of(rhs)
    if not terms:
        return lhs, rhs
    number = math.gcd(*(coefficient for _, coefficient in terms))
    factors = shared_factors(lhs, rhs)

    def reduced(dim: Dim) -> Dim:
        return from_terms({_without(m, factors): c // number for m, c in terms_of(dim)})

    return reduced(lhs), reduced(rhs)


def _split_multiples(dim: Dim, divisor: int) -> tuple[Dim, Dim]:
    """`(q, r)` with `dim == q * divisor + r`, and each coefficient of `r` in `[0, divisor)`."""
    terms = terms_of(dim)
    return (
        from_terms({monomial: coefficient // divisor for monomial, coefficient in terms}),
        from_terms({monomial: coefficient % divisor for monomial, coefficient in terms}),
    )


def floor_div(numerator: Dim, divisor: Dim) -> Dim:
    """Rounds down. A divisor of 0 counts as 1, so that every expression has a value."""
    if isinstance(numerator, int) and isinstance(divisor, int):
        return numerator // (divisor or 1)
    if isinstance(divisor, int):
        if divisor < 0:
            return floor_div(-numerator, -divisor)
        whole, remainder = _split_multiples(numerator, divisor or 1)
        return whole + _floor_div_remainder(remainder, divisor or 1)
    if (quotient := exact_quotient(numerator, divisor)) is not None:
        return quotient
    if (cancelled := cancel(numerator, divisor)) != (numerator, divisor):
        return floor_div(*cancelled)
    low, high = bounds(numerator)
    magnitude = max(-low, high)
    is_nonnegative = low >= 0 and at_most(0, divisor)
    least = 0 if is_nonnegative else -magnitude
    return Call("floordiv", (numerator, divisor), least, magnitude).as_dim()


def _floor_div_remainder(remainder: Dim, divisor: int) -> Dim:
    if isinstance(remainder, int):
        return 0
    offset = dict(remainder.terms).get((), 0)
    common = math.gcd(divisor, *(c for monomial, c in remainder.terms if monomial))
    if common > 1:
        return floor_div(_split_multiples(remainder, common)[0], divisor // common)
    inner = _call_with(remainder - offset, "floordiv")
    if inner and isinstance(inner_divisor := inner.arguments[1], int):
        return floor_div(inner.arguments[0] + offset * inner_divisor, inner_divisor * divisor)
    low, high = bounds(remainder)
    return Call("floordiv", (remainder, divisor), low // divisor, high // divisor).as_dim()


def ceil_div(numerator: Dim, divisor: Dim) -> Dim:
    if isinstance(divisor, int) and divisor > 0:
        return floor_div(numerator + divisor - 1, divisor)
    return -floor_div(-numerator, divisor)


def trunc_div(numerator: Dim, divisor: Dim) -> Dim:
    """Rounds toward zero, as integer tensors divide."""
    down, up = floor_div(numerator, divisor), ceil_div(numerator, divisor)
    return if_less(numerator, 0, if_less(divisor, 0, down, up), if_less(divisor, 0, up, down))


def mod(numerator: Dim, divisor: Dim) -> Dim:
    """`numerator - divisor * floor_div(numerator, divisor)`."""
    if isinstance(divisor, int) and divisor > 0:
        remainder = _split_multiples(numerator, divisor)[1]
        if at_most(0, remainder) and at_most(remainder, divisor - 1):
            return remainder
        return Call("mod", (remainder, divisor), 0, divisor - 1).as_dim()
    return numerator - divisor * floor_div(numerator, divisor)


FUNCTIONS: dict[str, Callable[..., Dim]] = {
    "floordiv": floor_div,
    "mod": mod,
    "min": minimum,
    "max": maximum,
    "broadcast": broadcast,
    "if_less": if_less,
}
