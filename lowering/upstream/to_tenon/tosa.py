"""The float and plain integer part of tosa. Its pools are with the other windowed ops."""

from xdsl.dialects import tosa
from xdsl.ir import Operation

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import BOOL, FLOATS, I32
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tenon.binary import AddOp, SubOp
from tenon.dialects.tenon.trigonometry import CosOp, SinOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.upstream.converter import TO_TENON, Converter, element_dtype
from tenon.lowering.upstream.to_tenon.elementwise import constant

_TWINS: dict[type[Operation], type[TensorOp]] = {
    tosa.AddOp: AddOp,
    tosa.SubOp: SubOp,
    tosa.SinOp: SinOp,
    tosa.CosOp: CosOp,
}
_REDUCTIONS: dict[type[Operation], str] = {
    tosa.ReduceSumOp: "sum",
    tosa.ReduceProductOp: "prod",
    tosa.ReduceMaxOp: "max",
    tosa.ReduceAnyOp: "max",
    tosa.ReduceMinOp: "min",
    tosa.ReduceAllOp: "min",
}


def require_nan_propagation(op: Operation) -> None:
    if op.properties.get("nan_mode") == tosa.NanModeAttr(tosa.NanMode.IGNORE):
        raise UnsupportedError("the op ignores NaN")


@TO_TENON.on(tosa.ConstOp)
def const(op: tosa.ConstOp, converter: Converter) -> Tensor:
    return constant(op.values, converter)


@TO_TENON.on(*_TWINS)
def twin(op: Operation, converter: Converter, *operands: Tensor) -> Tensor:
    return converter.builder.emit(_TWINS[type(op)], *operands)


@TO_TENON.on(tosa.MulOp)
def mul(op: tosa.MulOp, converter: Converter, x: Tensor, y: Tensor, shift: Tensor) -> Tensor:
    if x.dtype not in FLOATS and (shift.constant is None or shift.constant.any()):
        raise UnsupportedError("the product is shifted")
    return x * y


@TO_TENON.on(tosa.ReciprocalOp)
def reciprocal(op: tosa.ReciprocalOp, converter: Converter, x: Tensor) -> Tensor:
    return 1 / x


@TO_TENON.on(tosa.ClampOp)
def clamp(op: tosa.ClampOp, converter: Converter, x: Tensor) -> Tensor:
    require_nan_propagation(op)
    return x.maximum(constant(op.min_val, converter)).minimum(constant(op.max_val, converter))


@TO_TENON.on(*_REDUCTIONS)
def reduce(op: tosa.ReductionOperation, converter: Converter, x: Tensor) -> Tensor:
    require_nan_propagation(op)
    numbers = x.cast(I32) if x.dtype == BOOL else x
    return numbers.reduce(_REDUCTIONS[type(op)], [op.axis.value.data], keepdims=True).cast(x.dtype)


@TO_TENON.on(tosa.MatMulOp)
def matmul(op: tosa.MatMulOp, converter: Converter, *operands: Tensor) -> Tensor:
    lhs, rhs, lhs_zero, rhs_zero = (x.cast(element_dtype(op.output.type)) for x in operands)
    return lhs @ rhs if lhs.dtype in FLOATS else (lhs - lhs_zero) @ (rhs - rhs_zero)


@TO_TENON.on(tosa.ConcatOp)
def concat(op: tosa.ConcatOp, converter: Converter, *parts: Tensor) -> Tensor:
    return converter.builder.concat(parts, op.axis.value.data)
