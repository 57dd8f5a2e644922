"""Convolutions: plain, transposed and deformable."""

from tenon.dialects.dims import Dim, Shape, floor_div, maximum
from tenon.dialects.errors import TenonError
from tenon.dialects.spatial import expansions, sampling, sliding
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape, volume
from tenon.formats.onnx_import.formulas import wide_float
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.windows import (
    SAME,
    auto_pad,
    auto_padded,
    per_axis,
    share_before,
    stated_window,
)


@converts("Conv")
def conv(node: Node, data: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    data, window = auto_padded(node, data, kernel.dims[2:])
    return sliding.conv(data, kernel, window, node["group"], bias)


@converts("ConvTranspose")
def conv_transpose(node: Node, data: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    counts = data.dims[2:]
    stated = stated_window(node, kernel.dims[2:], counts)
    starts, sizes = zip(*_transposed_frames(node, stated, counts), strict=True)
    window = Window(map(_cropping, stated.unpadded(), counts, starts, sizes))
    if window.counts(sizes) == counts and window.pads[: len(window)] == starts:
        return sliding.conv_transpose(data, kernel, window, sizes, node["group"], bias)
    window = window.unpadded()
    result = sliding.conv_transpose(data, kernel, window, window.extents(counts), node["group"])
    for axis, (start, size) in enumerate(zip(starts, sizes, strict=True), 2):
        result = sliding.reframed(result, axis, -start, size)
    return sliding.biased(result, bias)


def _transposed_frames(node: Node, window: Window, counts: Shape) -> list[tuple[Dim, Dim]]:
    """For each axis, the start and the size of the part of the unpadded result that is wanted."""
    extras = per_axis(node, "output_padding", len(window), 0)
    sizes = node.get("output_shape", [])[-len(window) :]
    if len(sizes) not in (0, len(window)):
        raise TenonError("output_shape needs an entry for each spatial axis")
    if not sizes and auto_pad(node) in SAME:
        sizes = [count * slide.stride for slide, count in zip(window, counts, strict=True)]
    frames: list[tuple[Dim, Dim]] = []
    for axis, (slide, count, extra) in enumerate(zip(window, counts, extras, strict=True)):
        if sizes:
            total = maximum(slide.unpadded().extent(count) + extra - sizes[axis], 0)
            frames.append((share_before(node, total), sizes[axis]))
        else:
            frames.append((slide.before, slide.extent(count) + extra))
    return frames


def _cropping(slide: Slide, count: Dim, start: Dim, size: Dim) -> Slide:
    """The slide with the pads that leave this frame, if they are fixed numbers."""
    pads = static_shape([start, maximum(slide.extent(count) - start - size, 0)])
    return slide if pads is None else slide._replace(before=pads[0], after=pads[1])


@converts("DeformConv")
def deform_conv(
    node: Node,
    data: Tensor,
    kernel: Tensor,
    offsets: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """Each group of channels that shares its offsets is sampled as an image of its own."""
    builder, sizes, groups = node.builder, data.dims[2:], node["offset_group"]
    window = stated_window(node, kernel.dims[2:], sizes)
    rank, counts, images = len(window), window.counts(sizes), data.dims[0] * groups
    points = (images, *window.kernel, *counts)
    offsets = wide_float(offsets).reshape([images, *window.kernel, rank, *counts])
    axes = []
    for axis, (slide, size) in enumerate(zip(window, sizes, strict=True)):
        tap, count = builder.positions(points, 1 + axis), builder.positions(points, 1 + rank + axis)
        regular = count * slide.stride + tap * slide.dilation - slide.before
        moved = offsets.slice(1 + rank, axis, 1).reshape(points) + regular.cast(offsets.dtype)
        axes.append(sampling.taps_around(moved, "linear").bounded(size, "zeros"))
    grouped = data.reshape([images, floor_div(data.dims[1], groups), *sizes])
    columns = sampling.sample(grouped.move_axis(1, -1), builder.positions(points, 0), axes)
    if mask is not None:
        columns = columns * mask.reshape([*points, 1])
    columns = columns.move_axis(-1, 1).reshape([*data.dims[:2], *points[1:]])
    return sliding.biased(expansions.filter_columns(columns, kernel, node["group"]), bias)


@converts("Col2Im")
def col2im(node: Node, columns: Tensor, image_shape: Tensor, block_shape: Tensor) -> Tensor:
    sizes = node.dims(image_shape) or ()
    window = stated_window(node, node.dims(block_shape) or (), sizes)
    if columns.rank != 3:
        raise TenonError(f"the columns must have rank 3, not {columns.rank}")
    channels = floor_div(columns.dims[1], volume(window.kernel))
    dims = [columns.dims[0], channels, *window.kernel, *window.counts(sizes)]
    return sliding.fold(columns.reshape(dims), window, sizes)
