"""Interpolation at arbitrary positions, as gathers and weighted sums."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import add, and_, mul
from typing import NamedTuple

from tenon.dialects.decompositions import at_least_f32
from tenon.dialects.dims import Dim, Shape, broadcast, maximum
from tenon.dialects.dtypes import I64
from tenon.dialects.spatial.interpolation import (
    CUBIC_COEFFICIENT,
    FARTHEST,
    RADII,
    grid_position,
    tap_weights,
)
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.unary import FloorOp, RoundOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume


class Taps(NamedTuple):
    """What each position reads along one axis, as tensors of `[taps, *positions]`."""

    indices: Tensor
    weights: Tensor | None = None
    """None where one element is taken as it is."""
    inside: Tensor | None = None
    """Where this is false, the tap reads as 0."""

    def bounded(self, size: Dim, padding: str = "border", align_corners: bool = False) -> Taps:
        """With every index moved into the axis."""
        indices = self.indices
        if padding == "reflection":
            period = maximum(2 * size - 2, 1) if align_corners else 2 * size
            phase = indices.apply(ModOp, period)
            return self._replace(indices=phase.minimum(period - (not align_corners) - phase))
        clamped = indices.minimum(size - 1).maximum(0)
        return Taps(clamped, self.weights, clamped.equals(indices) if padding == "zeros" else None)


def as_index(whole: Tensor) -> Tensor:
    return (whole > -FARTHEST).where(whole.minimum(FARTHEST), -FARTHEST).cast(I64)


def split(positions: Tensor) -> tuple[Tensor, Tensor]:
    """The index at or before each position, and the way from there."""
    whole = positions.apply(FloorOp)
    return as_index(whole), positions - whole


def taps_past(whole: Tensor, fraction: Tensor, mode: str, a: float = CUBIC_COEFFICIENT) -> Taps:
    builder, weights = whole.builder, [w.unsqueeze(0) for w in tap_weights(fraction, mode, a)]
    offsets = builder.positions((len(weights), *whole.dims), 0) + (1 - RADII[mode])
    return Taps(whole + offsets, builder.concat(weights, 0))


def taps_around(positions: Tensor, mode: str) -> Taps:
    if mode == "nearest":
        return Taps(as_index(positions.apply(RoundOp)).unsqueeze(0))
    return taps_past(*split(positions), mode)


def weighted_corners(pixels: Tensor, images: Tensor, axes: Sequence[Taps]) -> Tensor:
    """The terms of `sample`, as `[corners, *points, channels]`."""
    columns = zip(*(taps.indices.dims[1:] for taps in axes), strict=True)
    points: Shape = tuple(broadcast(*column) for column in columns)
    counts = [taps.indices.dims[0] for taps in axes]

    def flat(tensor: Tensor) -> Tensor:
        return tensor.broadcast_to([tensor.dims[0], *points]).reshape(
            [tensor.dims[0], volume(points)]
        )

    def spread(tensors: Sequence[Tensor | None]) -> list[Tensor]:
        """Each axis's taps on an axis of their own, so that together they span the corners."""
        return [
            flat(tensor).unsqueeze(*(other for other in range(len(axes)) if other != axis))
            for axis, tensor in enumerate(tensors)
            if tensor is not None
        ]

    batch, *sizes, channels = pixels.dims
    steps = [taps.indices * volume(sizes[axis + 1 :]) for axis, taps in enumerate(axes)]
    rows = pixels.reshape([batch * volume(sizes), channels])
    values = rows.gather(reduce(add, spread([steps[0] + images * volume(sizes), *steps[1:]])), 0)
    if weights := spread([taps.weights for taps in axes]):
        product = reduce(mul, weights).unsqueeze(-1)
        values = values.cast(product.dtype) * product
    if insides := spread([taps.inside for taps in axes]):
        values = reduce(and_, insides).unsqueeze(-1).where(values, 0)
    return values.reshape([volume(counts), *points, channels])


def sample(pixels: Tensor, images: Tensor, axes: Sequence[Taps]) -> Tensor:
    """`[*points, channels]`, from the image that `images` names for each point.

    The pixels are `[batch, *spatial, channels]`, so that the gradient adds whole rows.
    """
    corners = weighted_corners(pixels, images, axes)
    return (corners.squeeze(0) if corners.dims[0] == 1 else corners.sum([0])).cast(pixels.dtype)


def grid_sample(data: Tensor, grid: Tensor, mode: str, padding: str, align_corners: bool) -> Tensor:
    builder, axes = data.builder, []
    grid = at_least_f32(grid)
    for axis, size in enumerate(data.dims[2:]):
        coordinate = grid.slice(-1, data.rank - 3 - axis, 1).squeeze(-1)
        positions = grid_position(coordinate, size, align_corners)
        if mode == "linear" and padding != "zeros":
            # As in PyTorch, a point on the border has no slope.
            on_border = positions.equals(0) | positions.equals(size - 1)
            positions = on_border.where(positions.apply(FloorOp), positions)
        axes.append(taps_around(positions, mode).bounded(size, padding, align_corners))
    images = builder.positions(grid.dims[:-1], 0)
    return sample(data.move_axis(1, -1), images, axes).move_axis(-1, 1)
