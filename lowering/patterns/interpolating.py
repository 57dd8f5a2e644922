"""Resizing and sampling: their own layers where those are exact, and else gathers."""

from tenon.dialects.dims import Dim
from tenon.dialects.spatial import resizing, sampling
from tenon.dialects.tenon.interpolating import GridSampleOp, ResizeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.interpolating import GridSampleLayer, ResizeLayer, fixed_axes
from tenon.dialects.trt.layer import TRT_FLOATS
from tenon.lowering.legalize import LOWERING


def _is_exact(op: ResizeOp, size: Dim, new_size: Dim) -> bool:
    """The layer finds positions in floats, whose rounding could pick another nearest element."""
    return op.mode != "nearest" or (resizing.repeat_count(op, size, new_size) or 0).bit_count() == 1


@LOWERING.on(ResizeOp)
def resize(op: ResizeOp, data: Tensor, sizes: Tensor) -> Tensor:
    has_layer, for_layer = data.dtype in TRT_FLOATS and data.rank >= 2, {}
    for axis, (size, new_size) in enumerate(zip(data.dims, sizes.elements or (), strict=True)):
        if size == new_size:
            continue
        if (
            has_layer
            and axis not in fixed_axes(op.mode, data.rank)
            and _is_exact(op, size, new_size)
        ):
            for_layer[axis] = new_size
        else:
            data = resizing.resized(op, data, axis, new_size)
    return resizing.to_sizes(ResizeLayer, data, for_layer, **op.plain_properties())


@LOWERING.on(GridSampleOp)
def grid_sample(op: GridSampleOp, data: Tensor, grid: Tensor) -> Tensor:
    if data.rank == 4:
        return data.apply(GridSampleLayer, grid, **op.plain_properties())
    return sampling.grid_sample(data, grid, "linear", op.padding, op.align_corners)
