"""Statements about dims, which may hold always, never, or only for some sizes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.utils.str_enum import StrEnum

from tenon.dialects.dims.arithmetic import at_most, can_equal, is_capped
from tenon.dialects.dims.expr import Call, Dim, as_atom, from_terms, terms_of
from tenon.dialects.dims.substitution import evaluate


class Relation(StrEnum):
    EQUALS = "equals"
    AT_MOST = "at_most"
    STRETCHES_TO = "stretches_to"
    """The left side is 1, or equals the right side."""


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
        if relation is Relation.STRETCHES_TO:
            if can_equal(lhs, 1) and rhs != 1:
                return self
            relation = Relation.EQUALS
        terms = terms_of(lhs - rhs)
        common = math.gcd(*(coefficient for _, coefficient in terms))
        lhs = from_terms({monomial: c // common for monomial, c in terms if c > 0})
        rhs = from_terms({monomial: -c // common for monomial, c in terms if c < 0})
        if relation is Relation.EQUALS and isinstance(lhs, int):
            lhs, rhs = rhs, lhs
        return Condition(lhs, relation, rhs)

    def __str__(self) -> str:
        if self.relation is Relation.STRETCHES_TO and can_equal(self.lhs, 1):
            return f"{self.lhs} == 1 or {self.lhs} == {self.rhs}"
        return f"{self.lhs} {'<=' if self.relation is Relation.AT_MOST else '=='} {self.rhs}"
