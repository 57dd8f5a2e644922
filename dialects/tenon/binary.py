"""Functions of two or three tensors, applied to each element with NumPy's broadcasting."""

import operator
from collections.abc import Collection
from typing import ClassVar

import numpy as np
from xdsl.ir import SSAValue
from xdsl.irdl import operand_def

from tenon.dialects import dims, numerics
from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import ALL_DTYPES, BOOL, BOOLEANS, NUMBERS, DType
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.types import Spec, dims_of


class BinaryOp(ElementwiseOp):
    ACCEPTS: ClassVar[Collection[DType]] = NUMBERS

    lhs = operand_def()
    rhs = operand_def()


@tensor_op
class AddOp(BinaryOp):
    """`lhs + rhs`."""

    name = "tenon.add"

    FUNCTION: ClassVar = np.add
    ON_DIMS: ClassVar = operator.add


@tensor_op
class SubOp(BinaryOp):
    """`lhs - rhs`."""

    name = "tenon.sub"

    FUNCTION: ClassVar = np.subtract
    ON_DIMS: ClassVar = operator.sub


@tensor_op
class MulOp(BinaryOp):
    """`lhs * rhs`."""

    name = "tenon.mul"

    FUNCTION: ClassVar = np.multiply
    ON_DIMS: ClassVar = operator.mul


@tensor_op
class DivOp(BinaryOp):
    """`lhs / rhs`. Integers round toward zero."""

    name = "tenon.div"

    FUNCTION: ClassVar = numerics.divide
    ON_DIMS: ClassVar = dims.trunc_div


@tensor_op
class ModOp(BinaryOp):
    """The remainder that has the sign of `rhs`."""

    name = "tenon.mod"

    FUNCTION: ClassVar = np.mod
    ON_DIMS: ClassVar = dims.mod


@tensor_op
class PowOp(BinaryOp):
    """`lhs` to the power of `rhs`."""

    name = "tenon.pow"

    FUNCTION: ClassVar = numerics.power


@tensor_op
class MinOp(BinaryOp):
    """The smaller element, or NaN if either is NaN."""

    name = "tenon.min"

    FUNCTION: ClassVar = np.minimum
    ON_DIMS: ClassVar = dims.minimum


@tensor_op
class MaxOp(BinaryOp):
    """The larger element, or NaN if either is NaN."""

    name = "tenon.max"

    FUNCTION: ClassVar = np.maximum
    ON_DIMS: ClassVar = dims.maximum


@tensor_op
class AndOp(BinaryOp):
    """Logical and."""

    name = "tenon.and"

    FUNCTION: ClassVar = np.logical_and
    ON_DIMS: ClassVar = dims.minimum
    ACCEPTS: ClassVar = BOOLEANS


@tensor_op
class OrOp(BinaryOp):
    """Logical or."""

    name = "tenon.or"

    FUNCTION: ClassVar = np.logical_or
    ON_DIMS: ClassVar = dims.maximum
    ACCEPTS: ClassVar = BOOLEANS


@tensor_op
class EqualOp(BinaryOp):
    """`lhs == rhs`."""

    name = "tenon.equal"

    FUNCTION: ClassVar = np.equal
    ON_DIMS: ClassVar = lambda lhs, rhs: dims.if_equal(lhs, rhs, 1, 0)
    ACCEPTS: ClassVar = ALL_DTYPES
    GIVES: ClassVar = BOOL


@tensor_op
class LessOp(BinaryOp):
    """`lhs < rhs`."""

    name = "tenon.less"

    FUNCTION: ClassVar = np.less
    ON_DIMS: ClassVar = lambda lhs, rhs: dims.if_less(lhs, rhs, 1, 0)
    GIVES: ClassVar = BOOL


@tensor_op
class SelectOp(ElementwiseOp):
    """`on_true` where `condition` holds, and `on_false` elsewhere."""

    name = "tenon.select"

    FUNCTION: ClassVar = numerics.select
    ON_DIMS: ClassVar = lambda condition, *choices: dims.if_less(0, condition, *choices)

    condition = operand_def()
    on_true = operand_def()
    on_false = operand_def()

    def shape_rule(self, check: Check) -> Spec:
        return selected_spec(check, self.condition, self.on_true, self.on_false)


def selected_spec(check: Check, condition: SSAValue, *choices: SSAValue) -> Spec:
    check.dtype([condition], BOOLEANS)
    shape = check.broadcast(*map(dims_of, (condition, *choices)))
    return Spec(check.dtype(choices, ALL_DTYPES), shape)
