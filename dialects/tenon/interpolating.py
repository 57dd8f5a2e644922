"""Ops that read a tensor between its elements. Rarer forms decompose into gathers at import."""

from functools import reduce

import numpy as np
from xdsl.irdl import operand_def, result_def

from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Dim, minimum
from tenon.dialects.dtypes import ALL_DTYPES, FLOATS, Array, widened
from tenon.dialects.properties import bool_prop, choice_prop, float_prop
from tenon.dialects.spatial.interpolation import (
    CUBIC_COEFFICIENT,
    FARTHEST,
    PADDINGS,
    RADII,
    ROUNDINGS,
    TRANSFORMS,
    Line,
    grid_position,
    tap_weights,
)
from tenon.dialects.tenon.constants import sizes_operand
from tenon.dialects.types import Spec, dims_of, rank_of


class AnyResizeOp(TensorOp):
    data = operand_def()
    sizes = operand_def()
    mode = choice_prop("nearest", *RADII)
    transform = choice_prop(*TRANSFORMS, default="half_pixel")
    rounding = choice_prop(*ROUNDINGS, default="round_prefer_floor")
    cubic_coefficient = float_prop(CUBIC_COEFFICIENT)
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        sizes = sizes_operand(check, self.sizes, rank_of(self.data))
        for size, new_size in zip(dims_of(self.data), sizes, strict=True):
            if size != new_size:
                check.at_most(minimum(new_size, 1), size, "an empty axis cannot grow")
        return Spec(
            check.dtype([self.data], ALL_DTYPES if self.mode == "nearest" else FLOATS), sizes
        )

    def line(self, size: Dim, new_size: Dim) -> Line:
        line = Line.of(self.transform, size, new_size)
        return line.rounding(self.rounding) if self.mode == "nearest" else line

    def evaluate(self, data: Array, sizes: Array) -> Array:
        for axis, new_size in enumerate(sizes.tolist()):
            if new_size != data.shape[axis]:
                data = self._resized(widened(data), axis, new_size)
        return data

    def _resized(self, data: Array, axis: int, new_size: int) -> Array:
        step, start, unit = np.array(self.line(data.shape[axis], new_size))
        whole, remainder = np.divmod(np.arange(new_size) * step + start, unit)
        if self.mode == "nearest":
            return data.take(whole, axis, mode="clip")
        fraction = (remainder / unit).astype(data.dtype).reshape(-1, *[1] * (data.ndim - axis - 1))
        weights = tap_weights(fraction, self.mode, self.cubic_coefficient)
        taps = enumerate(weights, 1 - RADII[self.mode])
        terms = (data.take(whole + tap, axis, mode="clip") * weight for tap, weight in taps)
        return reduce(np.add, terms)


@tensor_op
class ResizeOp(AnyResizeOp):
    """Stretches each axis to its entry of `sizes`. Beyond the ends, the last element repeats.

    `transform` and `rounding` mean what they mean in ONNX, at a scale of new size / old size.
    """

    name = "tenon.resize"


class AnyGridSampleOp(TensorOp):
    data = operand_def()
    grid = operand_def()
    padding = choice_prop(*PADDINGS, default="zeros")
    align_corners = bool_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        dims, grid = dims_of(self.data), dims_of(self.grid)
        check.that(len(dims) == len(grid) > 2, "the data and the grid need one rank, of 3 or more")
        check.equal(grid[-1], len(dims) - 2, "the grid needs a coordinate for each spatial axis")
        batch = check.equal(dims[0], grid[0], "the batches must match")
        for size in dims[2:]:
            check.at_most(1, size, "an empty image cannot be sampled")
        return Spec(check.dtype(self.operands, FLOATS), (batch, dims[1], *grid[1:-1]))

    def evaluate(self, data: Array, grid: Array) -> Array:
        from scipy.ndimage import map_coordinates

        data, reflection = widened(data), "mirror" if self.align_corners else "reflect"
        mode = {"zeros": "grid-constant", "border": "nearest"}.get(self.padding, reflection)
        sizes = np.array(data.shape[2:], data.dtype)
        positions = grid_position(widened(grid)[..., ::-1], sizes, self.align_corners)
        positions = np.moveaxis(np.fmin(np.fmax(positions, -FARTHEST), FARTHEST), -1, 1)
        result = np.empty((*data.shape[:2], *grid.shape[1:-1]), data.dtype)
        for plane in np.ndindex(data.shape[:2]):
            map_coordinates(data[plane], positions[plane[0]], result[plane], order=1, mode=mode)
        return result


@tensor_op
class GridSampleOp(AnyGridSampleOp):
    """Interpolates `[batch, channels, *spatial]` data linearly, at the points of a grid.

    The grid is `[batch, *points, coordinates]`. Coordinates run from -1 to 1, the last axis first.
    """

    name = "tenon.grid_sample"
