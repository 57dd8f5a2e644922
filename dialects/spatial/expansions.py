"""The sliding ops in terms of plainer ones, for a target that lacks them or limits them.

Each form takes a fixed number of ops for each axis, whatever the size of the kernel.
"""

from collections.abc import Sequence

from tenon.dialects.dims import Dim, Shape, ceil_div, floor_div, maximum, minimum
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.numerics import neutral
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume, with_axis


def _tiles(slide: Slide, count: Dim) -> bool:
    """Whether each window starts where the one before it ends."""
    return slide.dilation == 1 and (slide.stride == slide.taps or count == 1)


def unfold(data: Tensor, window: Window) -> Tensor:
    builder, counts = data.builder, window.counts(data.dims[2:])
    data = sliding.padded(data, window)
    for axis, (slide, count) in reversed(list(enumerate(zip(window, counts, strict=True), 2))):
        if _tiles(slide, count):
            covered = data.slice(axis, 0, count * slide.taps)
            data = covered.reshape(with_axis(covered.dims, axis, count, slide.taps))
        else:
            starts = builder.iota(count).unsqueeze(1) * slide.stride
            data = data.gather(starts + builder.iota(slide.taps) * slide.dilation, axis)
    return data.transpose([0, 1, *range(3, data.rank, 2), *range(2, data.rank, 2)])


def fold(columns: Tensor, window: Window, sizes: Sequence[Dim]) -> Tensor:
    rank = len(window)
    pairs = (axis for taps in range(2, 2 + rank) for axis in (taps + rank, taps))
    data = columns.transpose([0, 1, *pairs])
    for axis, (slide, size) in enumerate(zip(window, sizes, strict=True), 2):
        count = data.dims[axis]
        data = data.reshape([*data.dims[:axis], count * slide.taps, *data.dims[axis + 2 :]])
        if _tiles(slide, count):
            data = sliding.reframed(data, axis, -slide.before, size)
        else:
            data = _overlap_add(data, axis, slide, count, size)
    return data


def _overlap_add(data: Tensor, axis: int, slide: Slide, count: Dim, size: Dim) -> Tensor:
    """Each position gathers the taps that land on it, so that no scatter is needed."""
    builder = data.builder
    position = builder.iota(size) + slide.before
    if slide.dilation == 1:
        back = builder.iota(minimum(ceil_div(slide.taps, slide.stride), count)).unsqueeze(1)
        index = (position / slide.stride).minimum(count - 1) - back
        tap = position - index * slide.stride
        lands = (index > -1) & (tap < slide.taps)
    else:
        tap = builder.iota(slide.taps).unsqueeze(1)
        start = position - tap * slide.dilation
        index = start / slide.stride
        lands = (index > -1) & (index < count) & start.equals(index * slide.stride)
    taps = data.gather(lands.where(index * slide.taps + tap, 0), axis)
    return lands.unsqueeze(*range(2, taps.rank - axis)).where(taps, 0).sum([axis])


def needs_data_shares(window: Window, kind: str) -> bool:
    """A target's own pool takes only narrow pads, and wider ones in the data would be counted."""
    return kind == "data_mean" and not window.has_narrow_pads()


def pool(data: Tensor, window: Window, kind: str) -> Tensor:
    if kind == "data_mean":
        return sliding.over_data_shares(pool(data, window, "mean"), window, data.dims[2:])
    axes = sliding.spatial_axes(data)
    if window.covers(data.dims[2:]):
        return data.reduce(kind, axes, keepdims=True)
    data = sliding.padded(data, window, neutral(kind, data.dtype))
    return sliding.unfold(data, window.unpadded()).reduce(kind, axes)


def _by_group(data: Tensor, groups: int, rank: int) -> Tensor:
    """As `[batch, groups, rows, positions]`, where the last `rank` axes hold the positions."""
    rows = floor_div(data.dims[1], groups) * volume(data.dims[2:-rank])
    return data.reshape([data.dims[0], groups, rows, volume(data.dims[-rank:])])


def _matrices(kernel: Tensor, groups: int) -> Tensor:
    return kernel.reshape([groups, floor_div(kernel.dims[0], groups), volume(kernel.dims[1:])])


def filter_columns(columns: Tensor, kernel: Tensor, groups: int) -> Tensor:
    """The convolution of data that is unfolded already."""
    rank = kernel.rank - 2
    product = _matrices(kernel, groups) @ _by_group(columns, groups, rank)
    return product.reshape([columns.dims[0], kernel.dims[0], *columns.dims[-rank:]])


def conv(data: Tensor, kernel: Tensor, window: Window, groups: int) -> Tensor:
    return filter_columns(sliding.unfold(data, window), kernel, groups)


def conv_transpose(
    data: Tensor, kernel: Tensor, window: Window, sizes: Sequence[Dim], groups: int
) -> Tensor:
    grouped = _by_group(data, groups, len(window))
    columns = _matrices(kernel, groups).apply(MatMulOp, grouped, transpose_lhs=True)
    dims = [data.dims[0], kernel.dims[1] * groups, *window.kernel, *data.dims[2:]]
    return sliding.fold(columns.reshape(dims), window, sizes)


def conv_transpose_as_conv(data: Tensor, kernel: Tensor, window: Window, groups: int) -> Tensor:
    """For strides of 1 and a fixed kernel, which is turned around."""
    inputs, outputs, *taps = kernel.dims
    share = floor_div(inputs, groups)
    turned = kernel.reshape([groups, share, outputs, volume(taps)]).flip(3).move_axis(1, 2)
    turned = turned.reshape([groups * outputs, share, *taps])
    result = sliding.conv(data, turned, window.transposed(), groups)
    for axis, slide in enumerate(window, 2):
        start = maximum(slide.before - slide.span + 1, 0)
        result = result.slice(axis, start, slide.extent(data.dims[axis]))
    return result


def conv_transpose_without_slack(
    data: Tensor, kernel: Tensor, window: Window, sizes: Shape, groups: int, bias: Tensor | None
) -> Tensor:
    """By an op whose result ends with its last window, and is then cut or filled to the sizes."""
    counts, slides, zeros = data.dims[2:], [], []
    for slide, slack in zip(window, window.slack(counts, sizes), strict=True):
        most = slack if isinstance(slack, int) else slide.stride - 1
        slides.append(slide._replace(after=max(slide.after - most, 0)))
        zeros.append(max(most - slide.after, 0))
    window = Window(slides)
    early_bias, late_bias = (None, bias) if any(zeros) else (bias, None)
    result = sliding.conv_transpose(
        data, kernel, window, window.extents(counts), groups, early_bias
    )
    for axis, (count, size) in enumerate(zip(zeros, sizes, strict=True), 2):
        result = result.pad(axis, 0, count).slice(axis, 0, size)
    return sliding.biased(result, late_bias)
