"""Builds the ops that slide a `Window`, and the few formulas on them that several rules need."""

from collections.abc import Sequence

from tenon.dialects.decompositions import at_least_f32
from tenon.dialects.dims import MAX_DIM, Dim, maximum
from tenon.dialects.dtypes import FLOATS, I32
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.convolution import ConvOp, ConvTransposeOp
from tenon.dialects.tenon.unary import IsNanOp
from tenon.dialects.tenon.windows import FoldOp, PoolOp, UnfoldOp
from tenon.dialects.tensor import Operand, Tensor
from tenon.dialects.types import volume


def conv(
    data: Tensor, kernel: Tensor, window: Window, groups: int = 1, bias: Tensor | None = None
) -> Tensor:
    return data.apply(ConvOp, kernel, *filter(None, [bias]), groups=groups, **window.properties())


def conv_transpose(
    data: Tensor,
    kernel: Tensor,
    window: Window,
    sizes: Sequence[Dim],
    groups: int = 1,
    bias: Tensor | None = None,
) -> Tensor:
    operands = filter(None, [kernel, data.builder.dims(sizes), bias])
    return data.apply(ConvTransposeOp, *operands, groups=groups, **window.properties())


def pool(data: Tensor, window: Window, kind: str) -> Tensor:
    return data.apply(PoolOp, data.builder.dims(window.kernel), kind=kind, **window.properties())


def unfold(data: Tensor, window: Window) -> Tensor:
    return data.apply(UnfoldOp, data.builder.dims(window.kernel), **window.properties())


def fold(columns: Tensor, window: Window, sizes: Sequence[Dim]) -> Tensor:
    return columns.apply(FoldOp, columns.builder.dims(sizes), **window.properties())


def spatial_axes(data: Tensor) -> range:
    return range(2, data.rank)


def per_channel(vector: Tensor, rank: int) -> Tensor:
    """Shaped to broadcast along the channel axis of a tensor of this rank."""
    return vector.reshape([volume(vector.dims), *[1] * (rank - 2)])


def biased(data: Tensor, bias: Tensor | None) -> Tensor:
    return data if bias is None else data + per_channel(bias, data.rank)


def padded(data: Tensor, window: Window, fill: Operand = 0) -> Tensor:
    for axis, slide in enumerate(window, 2):
        data = data.pad(axis, slide.before, slide.after, fill)
    return data


def reframed(data: Tensor, axis: int, before: Dim, size: Dim, fill: Operand = 0) -> Tensor:
    """Moves the elements by `before` along an axis of a new size. Either end may grow or shrink."""
    after = size - before - data.dims[axis]
    grown = data.pad(axis, maximum(before, 0), maximum(after, 0), fill)
    return grown.slice(axis, maximum(-before, 0), size)


def over_data_shares(means: Tensor, window: Window, sizes: Sequence[Dim]) -> Tensor:
    """Divides each window's value by the share of its taps that lie in data of these sizes."""
    builder, wide = means.builder, at_least_f32(means)
    for axis, (slide, size) in enumerate(zip(window, sizes, strict=True), 2):
        if slide.before or slide.after:
            starts = builder.iota(means.dims[axis]) * slide.stride - slide.before
            taps = _taps_before(size - starts, slide) - _taps_before(-starts, slide)
            shares = taps.cast(wide.dtype) / slide.taps
            wide /= shares.unsqueeze(*range(1, means.rank - axis))
    return wide.cast(means.dtype)


def _taps_before(distances: Tensor, slide: Slide) -> Tensor:
    return ((distances.maximum(0) + (slide.dilation - 1)) / slide.dilation).minimum(slide.taps)


def numbered_positions(data: Tensor) -> Tensor:
    """Counts through the spatial axes in row-major order, from 1 so that padding reads as 0."""
    sizes = data.dims[2:]
    return (data.builder.iota(volume(sizes)) + 1).cast(I32).reshape([1, 1, *sizes])


def locate_maxima(data: Tensor, numbers: Tensor, maxima: Tensor, window: Window) -> Tensor:
    """The number of each window's first maximum or NaN, shaped to broadcast against its taps."""
    values, positions, taps = unfold(data, window), unfold(numbers, window), spatial_axes(data)
    is_maximum = values.equals(maxima.unsqueeze(*taps))
    if data.dtype in FLOATS:
        is_maximum |= values.apply(IsNanOp)
    candidates = is_maximum.where((positions > 0).where(positions, MAX_DIM), MAX_DIM)
    return candidates.reduce("min", taps, keepdims=True)
