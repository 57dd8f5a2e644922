"""Layers that work on each element. Operations go by the names of TensorRT's enums."""

from collections.abc import Callable, Collection
from typing import ClassVar

import numpy as np
from xdsl.irdl import operand_def, result_def

from tenon.dialects import numerics
from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import (
    BOOL,
    BOOLEANS,
    F16,
    F32,
    INTEGERS,
    Array,
    DType,
    dtype_name,
    widened,
)
from tenon.dialects.properties import choice_prop, dtype_prop
from tenon.dialects.tenon.binary import selected_spec
from tenon.dialects.trt.layer import (
    TRT_DTYPES,
    TRT_FLOATS,
    TRT_NUMBERS,
    U8,
    LayerOp,
    UndefinedBehaviourError,
)
from tenon.dialects.types import Spec, dims_of, dtype_of

_Operations = dict[str, tuple[Callable[..., Array], Collection[DType]]]
"""The meaning of each operation, and the element types it takes."""

_ELEMENTWISE: _Operations = {
    "SUM": (np.add, TRT_NUMBERS),
    "SUB": (np.subtract, TRT_NUMBERS),
    "PROD": (np.multiply, TRT_NUMBERS),
    "DIV": (numerics.divide, TRT_NUMBERS),
    "FLOOR_DIV": (np.floor_divide, TRT_NUMBERS),
    "POW": (np.power, TRT_FLOATS),
    "MIN": (np.minimum, TRT_NUMBERS),
    "MAX": (np.maximum, TRT_NUMBERS),
    "AND": (np.logical_and, BOOLEANS),
    "OR": (np.logical_or, BOOLEANS),
    "XOR": (np.logical_xor, BOOLEANS),
    "EQUAL": (np.equal, TRT_NUMBERS),
    "LESS": (np.less, TRT_NUMBERS),
}
_NAMED_AS_IN_NUMPY = (
    "EXP LOG SQRT SIN COS TAN SINH COSH ASIN ACOS ATAN ASINH ACOSH ATANH CEIL FLOOR ISINF ISNAN"
)
_UNARY: _Operations = {
    **{name: (getattr(np, name.lower()), TRT_FLOATS) for name in _NAMED_AS_IN_NUMPY.split()},
    "ERF": (numerics.erf, TRT_FLOATS),
    "ROUND": (np.rint, TRT_FLOATS),
    "ABS": (np.abs, TRT_NUMBERS),
    "NEG": (np.negative, TRT_FLOATS),
    "SIGN": (np.sign, TRT_NUMBERS),
    "NOT": (np.logical_not, BOOLEANS),
}
_ACTIVATIONS: _Operations = {
    "RELU": (numerics.relu, TRT_FLOATS),
    "SIGMOID": (numerics.sigmoid, TRT_FLOATS),
    "TANH": (np.tanh, TRT_FLOATS),
    "GELU_ERF": (numerics.gelu_erf, TRT_FLOATS),
    "GELU_TANH": (numerics.gelu_tanh, TRT_FLOATS),
}
_PREDICATES = {"EQUAL", "LESS", "ISNAN", "ISINF"}


def _pointwise_spec(check: Check, operations: _Operations, operation: str) -> Spec:
    dtype = dtype_of(check.op.operands[0])
    if dtype not in operations[operation][1]:
        check.fail(f"TensorRT has no {operation} for {dtype_name(dtype)}")
    check.dtype(check.op.operands, TRT_DTYPES)
    dims = check.broadcast(*map(dims_of, check.op.operands))
    return Spec(BOOL if operation in _PREDICATES else dtype, dims)


@tensor_op
class ElementwiseLayer(LayerOp):
    """`IElementWiseLayer`."""

    name = "trt.elementwise"

    SAME_RANK: ClassVar = True

    @property
    def COMPUTES_SHAPES(self) -> bool:  # type: ignore[override]
        return self.operation != "POW"

    lhs = operand_def()
    rhs = operand_def()
    operation = choice_prop(*_ELEMENTWISE)
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return _pointwise_spec(check, _ELEMENTWISE, self.operation)

    def evaluate(self, lhs: Array, rhs: Array) -> Array:
        divides_integers = self.operation.endswith("DIV") and rhs.dtype in INTEGERS
        if divides_integers and lhs.size and not rhs.all():
            raise UndefinedBehaviourError("an integer is divided by zero")
        return _ELEMENTWISE[self.operation][0](widened(lhs), widened(rhs))


@tensor_op
class UnaryLayer(LayerOp):
    """`IUnaryLayer`."""

    name = "trt.unary"

    @property
    def COMPUTES_SHAPES(self) -> bool:  # type: ignore[override]
        return self.operation in ("ABS", "NEG", "NOT", "FLOOR", "CEIL", "ROUND")

    data = operand_def()
    operation = choice_prop(*_UNARY)
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return _pointwise_spec(check, _UNARY, self.operation)

    def evaluate(self, data: Array) -> Array:
        if self.operation == "SIGN":
            # TensorRT says nothing of the sign of NaN, so nothing may rely on it.
            data = np.nan_to_num(widened(data))
        return _UNARY[self.operation][0](widened(data))


@tensor_op
class ActivationLayer(LayerOp):
    """`IActivationLayer`."""

    name = "trt.activation"

    data = operand_def()
    operation = choice_prop(*_ACTIVATIONS)
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return _pointwise_spec(check, _ACTIVATIONS, self.operation)

    def evaluate(self, data: Array) -> Array:
        return _ACTIVATIONS[self.operation][0](widened(data))


@tensor_op
class SelectLayer(LayerOp):
    """`ISelectLayer`."""

    name = "trt.select"

    SAME_RANK: ClassVar = True
    COMPUTES_SHAPES: ClassVar = True

    condition = operand_def()
    on_true = operand_def()
    on_false = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return selected_spec(check, self.condition, self.on_true, self.on_false)

    def evaluate(self, condition: Array, on_true: Array, on_false: Array) -> Array:
        return numerics.select(condition, on_true, on_false)


@tensor_op
class CastLayer(LayerOp):
    """`ICastLayer`."""

    name = "trt.cast"

    DTYPES: ClassVar = TRT_DTYPES | {U8}
    COMPUTES_SHAPES: ClassVar = True

    data = operand_def()
    dtype = dtype_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        ends = {dtype_of(self.data), self.dtype}
        check.that(U8 not in ends or bool(ends & {F32, F16}), "ui8 converts only to f32 and f16")
        return Spec(self.dtype, dims_of(self.data))

    def evaluate(self, data: Array) -> Array:
        return widened(data).astype(self.dtype)
