"""Narrow and unsigned integers compute in i32 or i64, and narrow floats move as f32.

Each result is wrapped as its own type would be, and converted back. The next op takes the tensor
from before that conversion, so only those at the ends of an engine remain.
"""

from collections.abc import Sequence

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import F32, F64, FLOATS, I32, I64, INTEGERS, DType, dtype_name, extremes
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.registry import tensor_ops
from tenon.dialects.tenon.binary import ModOp, SelectOp
from tenon.dialects.tenon.bits import BitcastOp, BitwiseOp
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.convolution import ConvOp
from tenon.dialects.tenon.indexing import AnyGatherOp, ScatterNDOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.movement import ConcatOp, SliceOp, TransposeOp
from tenon.dialects.tenon.reductions import CumSumOp, ReduceOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeOp
from tenon.dialects.tenon.selection import TopKOp
from tenon.dialects.tenon.unary import CastOp, ElementwiseOp
from tenon.dialects.tenon.windows import PoolOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.boundary import ConvertOp
from tenon.dialects.trt.layer import TRT_DTYPES
from tenon.dialects.types import dtype_of
from tenon.lowering.carriers import unsigned
from tenon.lowering.carriers.unsigned import U64
from tenon.lowering.legalize import CARRYING
from tenon.lowering.value_ranges import value_range

_MOVES: Sequence[type[TensorOp]] = (
    *(ReshapeOp, DynamicReshapeOp, TransposeOp, SliceOp, BroadcastToOp, ConcatOp, SelectOp),
    *(op for op in tensor_ops("tenon") if issubclass(op, AnyGatherOp)),
)
_ARITHMETIC: Sequence[type[TensorOp]] = (
    *(ReduceOp, CumSumOp, MatMulOp, ConvOp, PoolOp, TopKOp, ScatterNDOp),
    *(op for op in tensor_ops("tenon") if issubclass(op, ElementwiseOp)),
)


def carrier(dtype: DType) -> DType:
    """The type of TensorRT's that holds every value of `dtype`, or for ui64 its bits."""
    if dtype in TRT_DTYPES or dtype == F64:
        return dtype
    if dtype in FLOATS:
        return F32
    # Wide enough that a product of two cannot overflow, where there is such a type.
    return I32 if extremes(dtype)[1] < 2**15 else I64


def carried(tensor: Tensor) -> Tensor:
    if (dtype := carrier(tensor.dtype)) == tensor.dtype:
        return tensor
    if conversion := tensor.producer(ConvertOp):
        return tensor.builder[conversion.data]
    if (array := tensor.constant) is not None:
        return tensor.builder.constant(array.astype(dtype))
    return tensor.apply(ConvertOp, dtype=dtype)


def _converted(tensor: Tensor, dtype: DType) -> Tensor:
    return tensor if tensor.dtype == dtype else tensor.apply(ConvertOp, dtype=dtype)


def _wrapped(tensor: Tensor, dtype: DType) -> Tensor:
    """Integers, brought into the range of `dtype` as its own arithmetic would."""
    if dtype in TRT_DTYPES or dtype == U64:
        return tensor
    low, high = map(int, extremes(dtype))
    if value_range(tensor.value).is_within(low, high):
        return tensor
    return (
        (tensor - low).apply(ModOp, high - low + 1) + low if low else tensor.apply(ModOp, high + 1)
    )


def _lacking(op: TensorOp) -> set[DType]:
    return {d for d in map(dtype_of, (*op.operands, *op.results)) if carrier(d) != d}


def _on_carriers(op: TensorOp, operands: Sequence[Tensor]) -> list[Tensor]:
    return operands[0].builder.emit_all(type(op), *map(carried, operands), **op.plain_properties())


@CARRYING.on(CastOp)
def cast(op: CastOp, data: Tensor) -> Tensor | None:
    if not _lacking(op):
        return None
    wide, target = carried(data), carrier(op.dtype)
    if op.dtype in FLOATS and target != op.dtype:
        raise UnsupportedError(f"TensorRT cannot round to {dtype_name(op.dtype)}")
    if data.dtype == U64 and op.dtype in FLOATS:
        return unsigned.to_float(wide, op.dtype)
    if data.dtype in FLOATS and op.dtype == U64:
        return _converted(unsigned.from_float(wide), U64)
    if op.dtype in INTEGERS:
        wide = _wrapped(wide if wide.dtype == I64 else wide.cast(target), op.dtype)
    return _converted(wide.cast(target), op.dtype)


@CARRYING.on(*_MOVES, ScatterNDOp)
def move(op: TensorOp, *operands: Tensor) -> Tensor | None:
    if not _lacking(op) or (isinstance(op, ScatterNDOp) and op.reduction != "none"):
        return None
    return _converted(_on_carriers(op, operands)[0], dtype_of(op.results[0]))


@CARRYING.on(*_ARITHMETIC)
def compute(op: TensorOp, *operands: Tensor) -> list[Tensor] | None:
    if not (lacking := _lacking(op)) or not lacking <= INTEGERS:
        return None
    needs_width = isinstance(op, BitcastOp) or (isinstance(op, BitwiseOp) and U64 not in lacking)
    if needs_width or (isinstance(op, ReduceOp) and op.kind == "mean"):
        # Their own patterns build ops that come back here.
        return None
    results = unsigned.compute(op, *map(carried, operands)) if U64 in lacking else None
    dtypes = map(dtype_of, op.results)
    pairs = zip(results or _on_carriers(op, operands), dtypes, strict=True)
    return [_converted(_limited(op, result, dtype), dtype) for result, dtype in pairs]


def _limited(op: TensorOp, result: Tensor, dtype: DType) -> Tensor:
    if isinstance(op, ReduceOp) and op.kind in ("max", "min") and dtype != U64:
        # An empty axis gives the carrier's own identity.
        low, high = map(int, extremes(dtype))
        return result.maximum(low) if op.kind == "max" else result.minimum(high)
    return _wrapped(result, dtype)
