"""The references are ONNX's own."""

import numpy as np
from onnx.reference.ops import load_op
from onnx.reference.ops.op_resize import Resize

from support.cases import case, floats
from tenon.dialects.tenon.interpolating import GridSampleOp, ResizeOp


def resize_case(name, mode, transform, new_sizes, rounding="round_prefer_floor"):
    def reference(x):
        sizes = [*x.shape[:2], *new_sizes(*x.shape[2:])]
        if not x.size:
            return np.empty(sizes, x.dtype)
        options = {"coordinate_transformation_mode": transform, "nearest_mode": rounding}
        return Resize.eval(x, None, None, np.array(sizes), mode=mode, **options)

    def build(x):
        sizes = x.builder.dims([*x.dims[:2], *new_sizes(*x.dims[2:])])
        return x.apply(ResizeOp, sizes, mode=mode, transform=transform, rounding=rounding)

    case(f"resize_{name}", build, reference, floats("n", 2, "m", 4))


resize_case("repeat", "nearest", "asymmetric", lambda h, w: (2 * h, 3 * w), "floor")
resize_case("nearest", "nearest", "half_pixel", lambda h, w: (4, h), "ceil")
resize_case("linear", "linear", "pytorch_half_pixel", lambda h, w: (2 * h, h))
resize_case("cubic", "cubic", "align_corners", lambda h, w: (h + 3, 3))


def grid_sample_case(name, padding, align_corners, data, grid):
    def reference(x, points):
        options = {"padding_mode": padding, "align_corners": align_corners}
        if not x.size:
            return np.empty((*x.shape[:2], *points.shape[1:-1]), x.dtype)
        return load_op("", "GridSample", 20).eval(x, points, mode="linear", **options)

    case(
        f"grid_sample_{name}",
        lambda x, g: x.apply(GridSampleOp, g, padding=padding, align_corners=align_corners),
        reference,
        floats(*data),
        floats(*grid, low=-1.4, high=1.4),
    )


grid_sample_case("2d", "zeros", False, ("n", 2, "m", 3), ("n", 2, "m", 2))
grid_sample_case("3d", "reflection", True, ("n", 1, 2, 3, 2), ("n", "m", 1, 1, 3))
