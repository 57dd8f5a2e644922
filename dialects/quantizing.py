"""The steps of quantization as plain arithmetic, for gradients and for targets without the ops."""

from tenon.dialects.dtypes import F32, F64, FLOATS
from tenon.dialects.tenon.quantization import ScalingOp, code_range
from tenon.dialects.tenon.unary import RoundOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import with_axis


def spread(op: ScalingOp, parameter: Tensor, data: Tensor) -> Tensor:
    """A scale or a zero point, shaped to broadcast against `data`."""
    if not parameter.rank:
        return parameter
    if not op.block_size:
        return parameter.unsqueeze(*range(1, data.rank - op.axis))
    axis, count = op.axis, parameter.dims[op.axis]
    blocks = parameter.unsqueeze(axis + 1).broadcast_to(
        with_axis(parameter.dims, axis, count, op.block_size)
    )
    padded = blocks.reshape(with_axis(parameter.dims, axis, count * op.block_size))
    return padded.slice(axis, 0, data.dims[axis])


def unsaturated_codes(op: ScalingOp, data: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    """The codes of `data` as wide floats, however far they lie outside their type's range."""
    steps = (data / spread(op, scale, data)).cast(F64 if scale.dtype == F64 else F32)
    steps = steps if zero_point.dtype in FLOATS else steps.apply(RoundOp)
    if is_zero(zero_point):
        return steps
    return steps + spread(op, zero_point.cast(steps.dtype), data)


def steps_from_zero(op: ScalingOp, codes: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    """`codes - zero_point`, as wide floats."""
    steps = codes.cast(F64 if scale.dtype == F64 else F32)
    if is_zero(zero_point):
        return steps
    return steps - spread(op, zero_point.cast(steps.dtype), codes)


def is_zero(zero_point: Tensor) -> bool:
    return (known := zero_point.constant) is not None and not known.any()


def quantized(op: ScalingOp, data: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    low, high = code_range(zero_point.dtype)
    codes = unsaturated_codes(op, data, scale, zero_point)
    return codes.maximum(low).minimum(high).cast(zero_point.dtype)


def dequantized(op: ScalingOp, codes: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    steps = steps_from_zero(op, codes, scale, zero_point)
    return (steps * spread(op, scale.cast(steps.dtype), codes)).cast(scale.dtype)
