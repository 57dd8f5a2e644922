"""Identities that hold bit for bit: for NaN, infinities, signed zeros and integers that overflow.

So `x * 0`, `x - x`, `x / x` and `(x * a) * b` stay, and so does `x + 0.0`, which turns -0 into 0.
"""

import math

from tenon.dialects.dtypes import BOOL, FLOATS, extremes
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.matching import (
    either_way,
    operand_of,
    operands_of,
    stretched_to_result,
    uniform_value,
)
from tenon.transforms.patterns import CANONICAL


def _adds_nothing(x: Tensor, term: float) -> bool:
    # The sign of a matrix product's zero depends on the order of its sum, so none is promised.
    is_signless = x.dtype not in FLOATS or x.producer(MatMulOp) is not None
    return term == 0 and (is_signless or math.copysign(1, term) < 0)


@CANONICAL.on(binary.AddOp)
def drop_added_zero(op: binary.AddOp, *terms: Tensor) -> Tensor | None:
    for x, other in either_way(list(terms)):
        if (term := uniform_value(other)) is not None and _adds_nothing(x, term.item()):
            return stretched_to_result(op, x)
    return None


@CANONICAL.on(binary.SubOp)
def drop_subtracted_zero(op: binary.SubOp, x: Tensor, other: Tensor) -> Tensor | None:
    term = uniform_value(other)
    is_idle = term is not None and _adds_nothing(x, -term.item())
    return stretched_to_result(op, x) if is_idle else None


@CANONICAL.on(binary.MulOp, binary.DivOp, binary.PowOp)
def drop_one(op: binary.BinaryOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    if uniform_value(rhs) == 1:
        return stretched_to_result(op, lhs)
    is_idle = isinstance(op, binary.MulOp) and uniform_value(lhs) == 1
    return stretched_to_result(op, rhs) if is_idle else None


@CANONICAL.on(binary.PowOp)
def square_by_multiplying(op: binary.PowOp, base: Tensor, exponent: Tensor) -> Tensor | None:
    return stretched_to_result(op, base * base) if uniform_value(exponent) == 2 else None


@CANONICAL.on(binary.AddOp)
def add_negation(op: binary.AddOp, *terms: Tensor) -> Tensor | None:
    for x, other in either_way(list(terms)):
        if negated := operand_of(other, unary.NegOp):
            return x - negated
    return None


@CANONICAL.on(binary.SubOp)
def subtract_negation(op: binary.SubOp, x: Tensor, other: Tensor) -> Tensor | None:
    negated = operand_of(other, unary.NegOp)
    return negated and x + negated


@CANONICAL.on(unary.NegOp, unary.NotOp)
def cancel_double_negation(op: unary.UnaryOp, x: Tensor) -> Tensor | None:
    return operand_of(x, type(op))


@CANONICAL.on(unary.AbsOp, unary.ReluOp, unary.SignOp, unary.FloorOp, unary.CeilOp, unary.RoundOp)
def drop_repeated(op: unary.UnaryOp, x: Tensor) -> Tensor | None:
    return x if x.producer(type(op)) else None


@CANONICAL.on(binary.MinOp, binary.MaxOp, binary.AndOp, binary.OrOp)
def drop_idle_extremum(op: binary.BinaryOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    """`max(x, x)`, `max(x, -inf)` and their kin. On booleans, `or` is `max`."""
    if lhs.value is rhs.value:
        return lhs
    lowest, highest = extremes(lhs.dtype)
    is_max = isinstance(op, binary.MaxOp | binary.OrOp)
    for x, other in either_way([lhs, rhs]):
        if (bound := uniform_value(other)) is None:
            continue
        if bound.item() == (lowest if is_max else highest):
            return stretched_to_result(op, x)
        if x.dtype == BOOL:
            return stretched_to_result(op, other)
    return None


@CANONICAL.on(binary.OrOp)
def compare_integers_once(op: binary.OrOp, *cases: Tensor) -> Tensor | None:
    """`a < b or a == b` is `not b < a`, unless NaN can occur."""
    for strict, tie in either_way(list(cases)):
        sides, tied = operands_of(strict, binary.LessOp), operands_of(tie, binary.EqualOp)
        is_same = {side.value for side in sides} == {side.value for side in tied}
        if sides and is_same and sides[0].dtype not in FLOATS:
            return ~(sides[1] < sides[0])
    return None


@CANONICAL.on(binary.SelectOp)
def resolve_select(
    op: binary.SelectOp, condition: Tensor, on_true: Tensor, on_false: Tensor
) -> Tensor | None:
    if opposite := operand_of(condition, unary.NotOp):
        return opposite.where(on_false, on_true)
    holds = True if on_true.value is on_false.value else uniform_value(condition)
    return None if holds is None else stretched_to_result(op, on_true if holds else on_false)
