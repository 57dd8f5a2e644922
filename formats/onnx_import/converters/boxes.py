"""Pools over boxes. Their tensors broadcast against `[boxes, rows, columns]` of bins.

Where the boxes decide how many samples a bin has, a loop takes one at a time. So no shape depends
on them, and one large box costs no memory.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from tenon.dialects.control_flow import loop
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import I64
from tenon.dialects.errors import TenonError
from tenon.dialects.spatial import sampling
from tenon.dialects.spatial.sampling import Taps, as_index
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.unary import AbsOp, CeilOp, FloorOp, SignOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.formulas import clip, wide_float
from tenon.formats.onnx_import.node import Node, converts


def _columns(data: Tensor, boxes: Tensor, count: int) -> list[Tensor]:
    if data.rank != 4 or boxes.rank != 2:
        raise TenonError(f"needs data of rank 4, and boxes of {count} numbers each")
    boxes = wide_float(boxes).reshape([boxes.dims[0], count, 1])
    return [boxes.slice(1, column, 1) for column in range(count)]


def _bin_numbers(node: Node, count: int, axis: int) -> Tensor:
    return node.builder.iota(count).unsqueeze(*range(1, 2 - axis))


def _accumulated(
    empty: Tensor, rows: Tensor, columns: Tensor, step: Callable[[Tensor, Tensor, Tensor], Tensor]
) -> Tensor:
    """Applies `step(total, row, column)` for each of a bin's `rows` x `columns` samples."""
    counts = rows * columns

    def body(counter: Tensor, total: Tensor) -> list[Tensor]:
        updated = step(total, counter / columns, counter.apply(ModOp, columns))
        return [(counter < counts).unsqueeze(-1).where(updated, total)]

    return loop(counts.reduce("max").maximum(0), [empty], body)[0]


def _larger(best: Tensor, value: Tensor) -> Tensor:
    """Of equal values, the first takes the gradient."""
    return (value > best).where(value, best)


class _Samples(NamedTuple):
    """Evenly spaced positions in each bin, along one axis of the image."""

    edges: Tensor
    width: Tensor
    per_bin: Tensor
    size: Dim

    def taps(self, number: Tensor) -> Taps:
        spacing = self.width / self.per_bin.maximum(1)
        positions = self.edges + (number.cast(spacing.dtype) + 0.5) * spacing
        taps = sampling.taps_around(clip(positions, 0, self.size - 1), "linear").bounded(self.size)
        inside = (self.per_bin > 0) & (positions >= -1) & (positions <= self.size)
        return taps._replace(inside=inside.unsqueeze(0))

    def near_the_image(self) -> tuple[Tensor, Tensor]:
        """The first sample worth taking, and how many. They lie more than half a pixel apart."""
        count = as_index(self.per_bin).maximum(1)
        taken = count.minimum(2 * self.size + 8)
        first = as_index((-1 - self.edges) * self.per_bin / self.width) - 2
        return first.minimum(count - taken).maximum(0), taken


def _samples(node: Node, start: Tensor, end: Tensor, axis: int, size: Dim) -> _Samples:
    bins, width = node[("output_height", "output_width")[axis]], end - start
    transforms = ("half_pixel", "output_half_pixel")
    if (
        node.opset >= 16
        and node.choice("coordinate_transformation_mode", *transforms) == "half_pixel"
    ):
        start, width = start - 0.5, width / bins
    else:
        width = width.maximum(1) / bins
    ratio = node["sampling_ratio"]
    count = node.builder.scalar(ratio, width.dtype) if ratio > 0 else width.apply(CeilOp)
    edges = start + _bin_numbers(node, bins, axis).cast(width.dtype) * width
    return _Samples(edges, width, count, size)


@converts("RoiAlign")
def roi_align(node: Node, data: Tensor, boxes: Tensor, images: Tensor) -> Tensor:
    left, top, right, bottom = (c * node["spatial_scale"] for c in _columns(data, boxes, 4))
    ys = _samples(node, top, bottom, 0, data.dims[2])
    xs = _samples(node, left, right, 1, data.dims[3])
    kind = "sum" if node.choice("mode", "avg", "max") == "avg" else "max"
    pixels, images = data.move_axis(1, -1), images.cast(I64).unsqueeze(1, 2)

    def sampled(row: Tensor, column: Tensor) -> Tensor:
        corners = sampling.weighted_corners(pixels, images, [ys.taps(row), xs.taps(column)])
        return corners.reduce(kind, range(corners.rank - 4))

    if (ratio := node["sampling_ratio"]) > 0:
        numbers = node.builder.iota(ratio * ratio).unsqueeze(1, 2, 3)
        total = sampled(numbers / ratio, numbers.apply(ModOp, ratio))
    else:
        (first_row, rows), (first_column, columns) = ys.near_the_image(), xs.near_the_image()
        combine = Tensor.__add__ if kind == "sum" else _larger
        dims = [boxes.dims[0], ys.edges.dims[1], xs.edges.dims[2], data.dims[1]]
        empty = node.builder.full(dims, 0 if kind == "sum" else -math.inf, left.dtype)
        total = _accumulated(
            empty,
            rows,
            columns,
            lambda total, row, column: combine(
                total, sampled(first_row + row, first_column + column)
            ),
        )
    if kind == "sum":
        total /= (ys.per_bin.maximum(1) * xs.per_bin.maximum(1)).unsqueeze(-1)
    return total.move_axis(-1, 1).cast(data.dtype)


@converts("MaxRoiPool")
def max_roi_pool(node: Node, data: Tensor, boxes: Tensor) -> Tensor:
    images, *corners = _columns(data, boxes, 5)
    left, top, right, bottom = (_rounded_away(c * node["spatial_scale"]) for c in corners)
    if len(shape := node["pooled_shape"]) != 2:
        raise TenonError("pooled_shape needs a height and a width")
    first_row, rows = _whole_bins(node, top, bottom, 0, data.dims[2])
    first_column, columns = _whole_bins(node, left, right, 1, data.dims[3])
    pixels = data.move_axis(1, -1)

    def step(best: Tensor, row: Tensor, column: Tensor) -> Tensor:
        places = zip((first_row + row, first_column + column), data.dims[2:], strict=True)
        axes = [Taps(index.unsqueeze(0)).bounded(size) for index, size in places]
        return _larger(best, sampling.sample(pixels, images.cast(I64), axes))

    empty = node.builder.full([boxes.dims[0], *shape, data.dims[1]], -math.inf, data.dtype)
    maxima = _accumulated(empty, rows.maximum(1), columns.maximum(1), step)
    return ((rows > 0) & (columns > 0)).unsqueeze(-1).where(maxima, 0).move_axis(-1, 1)


def _whole_bins(
    node: Node, start: Tensor, last: Tensor, axis: int, size: Dim
) -> tuple[Tensor, Tensor]:
    """The first element of each bin that is inside the image, and how many are."""
    bins, extent = node["pooled_shape"][axis], (last - start + 1).maximum(1)
    number = _bin_numbers(node, bins, axis)
    first = clip(start + number * extent / bins, 0, size)
    return first, clip(start + ((number + 1) * extent + (bins - 1)) / bins, 0, size) - first


def _rounded_away(x: Tensor) -> Tensor:
    """To the nearest integer, with halves going away from 0."""
    return as_index((x.apply(AbsOp) + 0.5).apply(FloorOp) * x.apply(SignOp))
