"""Ops that read images at positions which are themselves tensors: grids and boxes."""

from tenon.dialects.dims import Dim, clamp, maximum
from tenon.dialects.dtypes import FLOATS, I64
from tenon.dialects.errors import TenonError
from tenon.dialects.spatial import sampling
from tenon.dialects.spatial.interpolation import PADDINGS
from tenon.dialects.spatial.sampling import Taps
from tenon.dialects.tenon.interpolating import GridSampleOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.unary import AbsOp, CeilOp, FloorOp, SignOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.formulas import clip, wide_float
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


def _box_columns(data: Tensor, boxes: Tensor, count: int) -> list[Tensor]:
    """Each shaped to broadcast against `[boxes, rows, columns, row samples, column samples]`."""
    if data.rank != 4 or boxes.rank != 2:
        raise TenonError(f"needs data of rank 4, and boxes of {count} numbers each")
    boxes = wide_float(boxes).reshape([boxes.dims[0], count, 1, 1, 1])
    return [boxes.slice(1, column, 1) for column in range(count)]


def _numbered(node: Node, count: Dim, axis: int) -> Tensor:
    return node.builder.iota(count).unsqueeze(*range(1, 5 - axis))


def _greatest(node: Node, counts: Tensor) -> Dim:
    return maximum(node.dim(counts.reduce("max"), "the count"), 1)


@converts("RoiAlign")
def roi_align(node: Node, data: Tensor, boxes: Tensor, images: Tensor) -> Tensor:
    """Every bin gets as many samples as the largest one needs, and masks those it does not."""
    transforms = ("half_pixel", "output_half_pixel")
    is_shifted = node.opset >= 16 and (
        node.choice("coordinate_transformation_mode", *transforms) == "half_pixel"
    )
    corners = [c * node["spatial_scale"] - 0.5 * is_shifted for c in _box_columns(data, boxes, 4)]
    axes, counts, wanted = [], [], []
    for axis, bins in enumerate((node["output_height"], node["output_width"])):
        start, size = corners[1 - axis], data.dims[2 + axis]
        extent = corners[3 - axis] - start
        width = (extent if is_shifted else extent.maximum(1)) / bins
        if (most := node["sampling_ratio"]) > 0:
            count = node.builder.scalar(most, width.dtype)
        else:
            count = width.apply(CeilOp)
            most = _greatest(node, sampling.as_index(count))
        edges = start + _numbered(node, bins, 1 + axis).cast(width.dtype) * width
        samples = _numbered(node, most, 3 + axis).cast(width.dtype)
        positions = edges + (samples + 0.5) * width / count.maximum(1)
        indices, weights, _ = sampling.taps_around(clip(positions, 0, size - 1), "linear").bounded(
            size
        )
        inside = (samples < count) & (positions >= -1) & (positions <= size)
        axes.append(Taps(indices, weights, inside.unsqueeze(0)))
        counts.append(count.maximum(1))
        wanted.append(samples < counts[-1])
    terms = sampling.weighted_corners(data, images.cast(I64).unsqueeze(1, 2, 3, 4), axes)
    if node.choice("mode", "avg", "max") == "avg":
        total = terms.sum([0, 4, 5], keepdims=True) / (counts[0] * counts[1]).unsqueeze(-1)
    else:
        terms = (wanted[0] & wanted[1]).unsqueeze(-1).where(terms, -float("inf"))
        total = terms.reduce("max", [0, 4, 5], keepdims=True)
    return total.squeeze(0, 4, 5).move_axis(-1, 1).cast(data.dtype)


@converts("MaxRoiPool")
def max_roi_pool(node: Node, data: Tensor, boxes: Tensor) -> Tensor:
    """Every bin reads as many elements as the largest one has, by repeating its last."""
    images, *corners = _box_columns(data, boxes, 5)
    corners = [_rounded_away(corner * node["spatial_scale"]) for corner in corners]
    if len(shape := node["pooled_shape"]) != 2:
        raise TenonError("pooled_shape needs a height and a width")
    axes = []
    for axis, bins in enumerate(shape):
        start, size = corners[1 - axis], data.dims[2 + axis]
        extent, number = (corners[3 - axis] - start + 1).maximum(1), _numbered(node, bins, 1 + axis)
        first = clip(start + number * extent / bins, 0, size)
        end = clip(start + ((number + 1) * extent + (bins - 1)) / bins, 0, size)
        most = clamp(_greatest(node, end - first), 1, size)
        indices = (first + _numbered(node, most, 3 + axis)).minimum(end - 1).maximum(0)
        axes.append(Taps(indices.unsqueeze(0), inside=(first < end).unsqueeze(0)))
    return sampling.sample(data, images.cast(I64), axes).reduce("max", [3, 4]).move_axis(-1, 1)


def _rounded_away(x: Tensor) -> Tensor:
    """To the nearest integer, with halves going away from 0."""
    return sampling.as_index((x.apply(AbsOp) + 0.5).apply(FloorOp) * x.apply(SignOp))
