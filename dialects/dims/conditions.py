"""Statements about dims, which may hold always, never, or only for some sizes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.utils.str_enum import StrEnum

from tenon.dialects.dims.arithmetic import (
    at_most,
    broadcast_sizes,
    can_equal,
    cancel,
    is_capped,
    mod,
    shared_factors,
)
from tenon.dialects.dims.expr import Call, Dim, as_atom, from_terms, terms_of
from tenon.dialects.dims.substitution import evaluate


class Relation(StrEnum):
    EQUALS = "equals"
    AT_MOST = "at_most"
    STRETCHES_TO = "stretches_to"
    """The left side is 1, or equals the right side."""
    BROADCASTS_WITH = "broadcasts_with"
    """The sides are equal, or one of them is 1."""


@dataclass(frozen=True)
class Condition:
    lhs: Dim
    relation: Relation
    rhs: Dim

    def decide(self) -> bool | None:
        """Whether it holds, or None if that depends on the sizes."""
        lhs, rhs = self.lhs, self.rhs
        if lhs == rhs:
            return True
        if self.relation is Relation.AT_MOST:
            return True if at_most(lhs, rhs) else False if at_most(rhs + 1, lhs) else None
        if self.relation is Relation.STRETCHES_TO and can_equal(lhs, 1):
            return True if lhs == 1 else None
        if self.relation is Relation.BROADCASTS_WITH and (can_equal(lhs, 1) or can_equal(rhs, 1)):
            return True if 1 in (lhs, rhs) else None
        return None if can_equal(lhs, rhs) else False

    def at(self, sizes: Mapping[str, Dim]) -> Condition:
        return Condition(evaluate(self.lhs, sizes), self.relation, evaluate(self.rhs, sizes))

    def simplified(self) -> Condition:
        """The same statement, as a person would write it."""
        lhs, relation, rhs = self.lhs, self.relation, self.rhs
        if relation is not Relation.AT_MOST:
            for capped, uncapped in ((lhs, rhs), (rhs, lhs)):
                call = as_atom(capped)
                if is_capped(capped, uncapped) and isinstance(call, Call):
                    limits = [argument for argument in call.arguments if argument != uncapped]
                    if len(limits) == 1:
                        return Condition(uncapped, Relation.AT_MOST, limits[0])
        if relation is Relation.BROADCASTS_WITH:
            return self
        if relation is Relation.STRETCHES_TO:
            if len(sizes := broadcast_sizes(rhs)) == 2 and lhs in sizes:
                return Condition(sizes[0], Relation.BROADCASTS_WITH, sizes[1])
            if can_equal(lhs, 1) and rhs != 1:
                return self
            relation = Relation.EQUALS
        terms = terms_of(lhs - rhs)
        common = math.gcd(*(coefficient for _, coefficient in terms))
        lhs = from_terms({monomial: c // common for monomial, c in terms if c > 0})
        rhs = from_terms({monomial: -c // common for monomial, c in terms if c < 0})
        if relation is Relation.AT_MOST and (undivided := _without_division(lhs, rhs)):
            return undivided.simplified()
        if relation is Relation.EQUALS and (remainder := _as_remainder(lhs - rhs)):
            return Condition(remainder, relation, 0)
        if relation is Relation.EQUALS and isinstance(lhs, int):
            lhs, rhs = rhs, lhs
        return Condition(lhs, relation, rhs)

    def __str__(self) -> str:
        lhs, relation, rhs = self.lhs, self.relation, self.rhs
        if relation is Relation.AT_MOST:
            return f"{lhs} <= {rhs}"
        if relation is Relation.EQUALS:
            # Two volumes share most of their factors, which matter only for an empty tensor.
            shared = shared_factors(lhs, rhs) if 0 not in (lhs, rhs) else ()
            lhs, rhs = cancel(lhs, rhs) if shared else (lhs, rhs)
            ways = [(rhs, lhs) if shared and isinstance(lhs, int) else (lhs, rhs)]
            ways += ((atom.as_dim(), 0) for atom in dict.fromkeys(shared))
        else:
            stretchable = (lhs, rhs) if relation is Relation.BROADCASTS_WITH else (lhs,)
            ways = [*((size, 1) for size in stretchable if can_equal(size, 1)), (lhs, rhs)]
        return " or ".join(f"{left} == {right}" for left, right in ways)


def _without_division(lhs: Dim, rhs: Dim) -> Condition | None:
    """`4 <= n floordiv 5` is `20 <= n`."""
    call = as_atom(rhs if isinstance(lhs, int) else lhs if isinstance(rhs, int) else 0)
    if not isinstance(call, Call) or call.function != "floordiv":
        return None
    numerator, divisor = call.arguments
    if not isinstance(divisor, int):
        return None
    if isinstance(lhs, int):
        return Condition(lhs * divisor, Relation.AT_MOST, numerator)
    return Condition(numerator, Relation.AT_MOST, (rhs + 1) * divisor - 1)


def _as_remainder(difference: Dim) -> Dim:
    """`n - 3*(n floordiv 3)`, or its negation, is `n mod 3`. Anything else gives 0."""
    for monomial, _ in terms_of(difference):
        match monomial:
            case [Call(function="floordiv", arguments=(numerator, int(divisor))) as call]:
                if numerator - divisor * call.as_dim() in (difference, -difference):
                    return mod(numerator, divisor)
    return 0
