"""Functions of one tensor, applied to each element."""

from collections.abc import Callable, Collection
from typing import Any, ClassVar

import numpy as np
from xdsl.irdl import operand_def, result_def

from tenon.dialects import dims, numerics
from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import BOOL, BOOLEANS, FLOATS, INTEGERS, NUMBERS, Array, DType, widened
from tenon.dialects.properties import bool_prop, dtype_prop
from tenon.dialects.types import Spec, dims_of


class ElementwiseOp(TensorOp):
    """An op that applies `FUNCTION` to each element, with NumPy's broadcasting."""

    FUNCTION: ClassVar[Callable[..., Array]]
    ON_DIMS: ClassVar[Callable[..., Dim] | None] = None
    """The same function on symbolic integers, in which false and true are 0 and 1."""
    ACCEPTS: ClassVar[Collection[DType]] = FLOATS
    GIVES: ClassVar[DType | None] = None
    """The result's element type, where it is not that of the operands."""

    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        dtype = check.dtype(self.operands, self.ACCEPTS)
        shape = check.broadcast(*map(dims_of, self.operands))
        return Spec(dtype if self.GIVES is None else self.GIVES, shape)

    def evaluate(self, *arrays: Array) -> Array:
        return type(self).FUNCTION(*map(widened, arrays))

    def evaluate_symbolically(self, *arrays: Array) -> Any:
        function = type(self).ON_DIMS
        return None if function is None else map_dims(function, *arrays)


def map_dims(function: Callable[..., Dim], *arrays: Array) -> Any:
    return np.frompyfunc(function, len(arrays), 1)(*(array.astype(object) for array in arrays))


class UnaryOp(ElementwiseOp):
    data = operand_def()


@tensor_op
class NegOp(UnaryOp):
    """`-x`."""

    name = "tenon.neg"

    FUNCTION: ClassVar = np.negative
    ON_DIMS: ClassVar = lambda x: -x
    ACCEPTS: ClassVar = NUMBERS


@tensor_op
class AbsOp(UnaryOp):
    """The absolute value."""

    name = "tenon.abs"

    FUNCTION: ClassVar = np.abs
    ON_DIMS: ClassVar = lambda x: dims.maximum(x, -x)
    ACCEPTS: ClassVar = NUMBERS


@tensor_op
class SignOp(UnaryOp):
    """-1, 0 or 1, and NaN for NaN."""

    name = "tenon.sign"

    FUNCTION: ClassVar = np.sign
    ACCEPTS: ClassVar = NUMBERS


@tensor_op
class ExpOp(UnaryOp):
    """The exponential."""

    name = "tenon.exp"

    FUNCTION: ClassVar = np.exp


@tensor_op
class LogOp(UnaryOp):
    """The natural logarithm."""

    name = "tenon.log"

    FUNCTION: ClassVar = np.log


@tensor_op
class SqrtOp(UnaryOp):
    """The square root."""

    name = "tenon.sqrt"

    FUNCTION: ClassVar = np.sqrt


@tensor_op
class ErfOp(UnaryOp):
    """The error function."""

    name = "tenon.erf"

    FUNCTION: ClassVar = numerics.erf


@tensor_op
class FloorOp(UnaryOp):
    """Rounds down."""

    name = "tenon.floor"

    FUNCTION: ClassVar = np.floor


@tensor_op
class CeilOp(UnaryOp):
    """Rounds up."""

    name = "tenon.ceil"

    FUNCTION: ClassVar = np.ceil


@tensor_op
class RoundOp(UnaryOp):
    """Rounds to the nearest integer, and halves to the even one."""

    name = "tenon.round"

    FUNCTION: ClassVar = np.rint


@tensor_op
class TanhOp(UnaryOp):
    """The hyperbolic tangent."""

    name = "tenon.tanh"

    FUNCTION: ClassVar = np.tanh


@tensor_op
class SigmoidOp(UnaryOp):
    """`1 / (1 + exp(-x))`."""

    name = "tenon.sigmoid"

    FUNCTION: ClassVar = numerics.sigmoid


@tensor_op
class SoftplusOp(UnaryOp):
    """`log(1 + exp(x))`, without overflow."""

    name = "tenon.softplus"

    FUNCTION: ClassVar = numerics.softplus


@tensor_op
class ReluOp(UnaryOp):
    """`max(x, 0)`."""

    name = "tenon.relu"

    FUNCTION: ClassVar = numerics.relu
    ACCEPTS: ClassVar = NUMBERS


@tensor_op
class GeluOp(UnaryOp):
    """The Gaussian error linear unit, or with `approximate` its form with tanh."""

    name = "tenon.gelu"

    approximate = bool_prop()

    def evaluate(self, *arrays: Array) -> Array:
        return (numerics.gelu_tanh if self.approximate else numerics.gelu_erf)(widened(arrays[0]))


@tensor_op
class IsNanOp(UnaryOp):
    """Whether the element is NaN."""

    name = "tenon.is_nan"

    FUNCTION: ClassVar = np.isnan
    GIVES: ClassVar = BOOL


@tensor_op
class IsInfOp(UnaryOp):
    """Whether the element is infinite."""

    name = "tenon.is_inf"

    FUNCTION: ClassVar = np.isinf
    GIVES: ClassVar = BOOL


@tensor_op
class NotOp(UnaryOp):
    """Logical negation."""

    name = "tenon.not"

    FUNCTION: ClassVar = np.logical_not
    ON_DIMS: ClassVar = lambda x: 1 - x
    ACCEPTS: ClassVar = BOOLEANS


@tensor_op
class CastOp(UnaryOp):
    """Converts to `dtype`. Floats round toward zero to become integers."""

    name = "tenon.cast"

    dtype = dtype_prop()

    def shape_rule(self, check: Check) -> Spec:
        return Spec(self.dtype, dims_of(self.data))

    def evaluate(self, *arrays: Array) -> Array:
        (data,) = arrays
        if data.dtype in INTEGERS and data.dtype.kind == "V":
            # NumPy cannot cast between two of the types that ml_dtypes adds.
            data = data.astype(np.int8)
        return widened(data).astype(self.dtype)

    def evaluate_symbolically(self, *arrays: Array) -> Any:
        if self.dtype == BOOL:
            return map_dims(lambda x: dims.if_equal(x, 0, 0, 1), *arrays)
        return arrays[0]
