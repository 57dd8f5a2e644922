"""Making a grid of positions, and reading images at them."""

from tenon.dialects.dims import maximum
from tenon.dialects.dtypes import FLOATS
from tenon.dialects.errors import TenonError
from tenon.dialects.spatial import sampling
from tenon.dialects.spatial.interpolation import PADDINGS
from tenon.dialects.tenon.interpolating import GridSampleOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.formulas import wide_float
from tenon.formats.onnx_import.node import Node, converts


@converts("GridSample")
def grid_sample(node: Node, data: Tensor, grid: Tensor) -> Tensor:
    modes = ("nearest", "linear", "cubic", "bilinear", "bicubic")
    mode = node.choice("mode", *modes).removeprefix("bi")
    padding, align_corners = node.choice("padding_mode", *PADDINGS), bool(node["align_corners"])
    if mode == "linear" and data.dtype == grid.dtype and data.dtype in FLOATS:
        return data.apply(GridSampleOp, grid, padding=padding, align_corners=align_corners)
    if data.rank != grid.rank or data.rank < 3:
        raise TenonError("the data and the grid need one rank, of 3 or more")
    grid = grid.reshape([data.dims[0], *grid.dims[1:-1], data.rank - 2])
    return sampling.grid_sample(data, grid, mode, padding, align_corners)


@converts("AffineGrid")
def affine_grid(node: Node, theta: Tensor, size: Tensor) -> Tensor:
    sizes, matrices = (node.dims(size, "size") or ())[2:], wide_float(theta)
    if theta.rank != 3 or not sizes:
        raise TenonError("needs a batch of matrices, and the size of a batch of images")
    columns = [node.builder.scalar(1, matrices.dtype)]
    for axis, length in enumerate(sizes):
        doubled = node.builder.positions(sizes, axis) * 2
        if node["align_corners"]:
            columns.insert(0, doubled.cast(matrices.dtype) / maximum(length - 1, 1) - 1)
        else:
            columns.insert(0, (doubled + 1).cast(matrices.dtype) / length - 1)
    points = [column.broadcast_to(sizes).reshape([volume(sizes), 1]) for column in columns]
    grid = node.builder.concat(points, 1).apply(MatMulOp, matrices, transpose_rhs=True)
    return grid.reshape([theta.dims[0], *sizes, len(sizes)]).cast(theta.dtype)
