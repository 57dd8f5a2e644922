"""Gradients through quantization, which are those of PyTorch's fake quantization."""

from tenon.dialects.quantizing import spread, steps_from_zero, unsaturated_codes
from tenon.dialects.tenon.bits import BitcastOp, BitwiseOp
from tenon.dialects.tenon.quantization import DequantizeOp, QuantizeOp, code_range
from tenon.dialects.tenon.random import RandomOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import with_axis
from tenon.transforms.backward import GRADIENTS, Step, inactive

inactive(QuantizeOp, BitwiseOp, BitcastOp, RandomOp)


@GRADIENTS.on(DequantizeOp)
def dequantize(
    step: Step[DequantizeOp],
    codes: Tensor,
    scale: Tensor,
    zero_point: Tensor,
    original: Tensor | None = None,
) -> list[Tensor | None]:
    op, cotangent = step.op, step.cotangent
    steps = steps_from_zero(op, codes, scale, zero_point)
    of_scale = _collected(op, cotangent.cast(steps.dtype) * steps, scale).cast(scale.dtype)
    of_codes = of_zero_point = of_original = None
    if step.needs(codes) or step.needs(zero_point):
        of_steps = cotangent * spread(op, scale, codes)
        of_codes = of_steps.cast(codes.dtype)
        of_zero_point = _collected(op, -of_steps, zero_point).cast(codes.dtype)
    if original is not None:
        low, high = code_range(codes.dtype)
        wanted = unsaturated_codes(op, original, scale, zero_point)
        of_original = ((wanted < low) | (wanted > high)).where(0, cotangent)
    return [of_codes, of_scale, of_zero_point, of_original]


def _collected(op: DequantizeOp, parts: Tensor, parameter: Tensor) -> Tensor:
    """The transpose of `spread`."""
    if not parameter.rank:
        return parts.sum()
    if not op.block_size:
        return parts.sum(axis for axis in range(parts.rank) if axis != op.axis)
    axis, count = op.axis, parameter.dims[op.axis]
    padded = parts.pad(axis, 0, count * op.block_size - parts.dims[axis])
    return padded.reshape(with_axis(parts.dims, axis, count, op.block_size)).sum([axis + 1])
