"""Resizing one axis, and the transpose of that, as gathers and weighted sums."""

from collections.abc import Mapping
from typing import Any

from tenon.dialects.dims import Dim, ceil_div, if_less, maximum, minimum
from tenon.dialects.dims.arithmetic import exact_quotient
from tenon.dialects.dtypes import F32, F64, DType
from tenon.dialects.spatial.interpolation import RADII, Line, cubic_far, cubic_near
from tenon.dialects.spatial.sampling import Taps, taps_past
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.interpolating import AnyResizeOp
from tenon.dialects.tenon.unary import AbsOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import with_axis


def to_sizes(
    op_type: type[AnyResizeOp], data: Tensor, sizes: Mapping[int, Dim], **properties: Any
) -> Tensor:
    """Builds the op for the axes in `sizes`, if there are any."""
    dims = [sizes.get(axis, size) for axis, size in enumerate(data.dims)]
    return data.apply(op_type, data.builder.dims(dims), **properties) if sizes else data


def weight_dtype(data: Tensor) -> DType:
    return F64 if data.dtype == F64 else F32


def along(line: Line, count: Dim, like: Tensor) -> tuple[Tensor, Tensor]:
    """The index at or before each of the line's positions, and the way from there."""
    numerators = like.builder.iota(count) * line.step + line.start
    remainders = numerators.apply(ModOp, line.unit)
    return (numerators - remainders) / line.unit, remainders.cast(weight_dtype(like)) / line.unit


def stretched_taps(
    whole: Tensor, fraction: Tensor, mode: str, a: float, scale: tuple[Dim, Dim]
) -> Taps:
    """For antialiasing: the filter widens as the axis shrinks. The weights do not add up to 1."""
    new, old = minimum(*scale), scale[1]
    reach = ceil_div(RADII[mode] * old, maximum(new, 1))
    offsets = whole.builder.iota(2 * reach).unsqueeze(1) + (1 - reach)
    distance = (offsets.cast(fraction.dtype) - fraction).apply(AbsOp) * new / old
    if mode == "cubic":
        weights = (distance < 1).where(cubic_near(distance, a), cubic_far(distance, a))
    else:
        weights = 1 - distance
    return Taps(whole + offsets, (distance < RADII[mode]).where(weights, 0))


def filtered(data: Tensor, axis: int, taps: Taps) -> Tensor:
    if taps.weights is None:
        return data.gather(taps.indices.squeeze(0), axis)
    weights = taps.weights.unsqueeze(*range(2, 1 + data.rank - axis))
    terms = data.gather(taps.indices, axis).cast(weights.dtype) * weights
    return terms.sum([axis]).cast(data.dtype)


def _taps_of(op: AnyResizeOp, size: Dim, new_size: Dim, like: Tensor) -> Taps:
    whole, fraction = along(op.line(size, new_size), new_size, like)
    if op.mode == "nearest":
        return Taps(whole.unsqueeze(0)).bounded(size)
    return taps_past(whole, fraction, op.mode, op.cubic_coefficient).bounded(size)


def resized(op: AnyResizeOp, data: Tensor, axis: int, new_size: Dim) -> Tensor:
    return filtered(data, axis, _taps_of(op, data.dims[axis], new_size, data))


def repeat_count(op: AnyResizeOp, size: Dim, new_size: Dim) -> int | None:
    """How often each element is repeated, if the op does no more than that to this axis."""
    factor, (step, start, unit) = exact_quotient(new_size, size), op.line(size, new_size)
    if op.mode != "nearest" or not isinstance(factor, int) or not isinstance(start, int):
        return None
    return factor if step * factor == unit and isinstance(step, int) and 0 <= start < step else None


def resized_back(op: AnyResizeOp, data: Tensor, axis: int, size: Dim) -> Tensor:
    """The transpose of `resized`. Each element gathers those that read it, so nothing scatters."""
    builder, new_size = data.builder, data.dims[axis]
    if factor := repeat_count(op, size, new_size):
        return data.reshape(with_axis(data.dims, axis, size, factor)).sum([axis + 1])
    step, start, unit = Line.of(op.transform, size, new_size)
    radius, element = RADII.get(op.mode, 1), builder.iota(size)
    count = minimum(if_less(step, 1, new_size, ceil_div(2 * radius * unit, step)), new_size)
    first = (element * unit + (step - start - radius * unit)) / maximum(step, 1)
    readers = first.minimum(new_size - count).maximum(0) + builder.iota(count).unsqueeze(1)
    taps = _taps_of(op, size, new_size, data)
    weights = taps.indices.gather(readers, 1).equals(element).cast(weight_dtype(data))
    if taps.weights is not None:
        weights *= taps.weights.gather(readers, 1)
    return filtered(data, axis, Taps(readers, weights.sum([0])))
