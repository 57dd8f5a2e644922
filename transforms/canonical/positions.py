"""Integer tensors that only count positions: a gather by them is a slice."""

from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import Dim, Shape, at_most, is_named
from tenon.dialects.dtypes import BOOL, I64
from tenon.dialects.folding import FOLD_LIMIT
from tenon.dialects.tenon import binary
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.indexing import GatherElementsOp, GatherNDOp, GatherOp, ScatterNDOp
from tenon.dialects.tenon.movement import ConcatOp, SliceOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp
from tenon.dialects.tenon.shapes import IotaOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume, with_axis
from tenon.transforms.matching import (
    before_broadcast,
    by_long_axis,
    is_single,
    long_axes,
    operand_of,
    operands_of,
    settled_dims,
    stretched_to_result,
)
from tenon.transforms.patterns import CANONICAL

_DEEPEST_FORMULA = 5


@dataclass(frozen=True)
class _Grid:
    """Each element is `offset` plus, for each axis, its position times that axis's stride."""

    offset: Dim
    strides: Shape

    def with_rank(self, rank: int) -> Shape:
        return (0,) * (rank - len(self.strides)) + self.strides


def _grid(tensor: Tensor, depth: int = _DEEPEST_FORMULA) -> _Grid | None:
    """An axis of size 1 has the stride 0."""
    if tensor.dtype != I64 or depth == 0 or (grid := _derive(tensor, depth - 1)) is None:
        return None
    pairs = zip(grid.strides, tensor.dims, strict=True)
    return _Grid(grid.offset, tuple(0 if size == 1 else stride for stride, size in pairs))


def _derive(tensor: Tensor, depth: int) -> _Grid | None:
    dims, op = tensor.dims, tensor.producer(TensorOp)
    if is_single(tensor):
        (value,) = tensor.elements or ()
        return _Grid(value, (0,) * len(dims)) if is_named(value) else None
    if tensor.constant is not None:
        return _constant_grid(tensor.constant)
    operands = operands_of(tensor, TensorOp)
    match op:
        case IotaOp():
            return _Grid(0, (1,))
        case BroadcastToOp() if before_broadcast(tensor) is not tensor:
            grid = _grid(operands[0], depth)
            return grid and _Grid(grid.offset, grid.with_rank(len(dims)))
        case AnyReshapeOp() if long_axes(dims) == long_axes(operands[0].dims):
            if grid := _grid(operands[0], depth):
                strides = by_long_axis(grid.strides, operands[0].dims, dims, 0)
                return _Grid(grid.offset, tuple(strides))
        case SliceOp() if op.bounds()[::2] == (0, 1):
            return _grid(operands[0], depth)
        case binary.AddOp() | binary.MulOp() if all(_fits(t.dims, dims) for t in operands):
            lhs = _grid(operands[0], depth)
            rhs = lhs and _grid(operands[1], depth)
            return lhs and rhs and _combined(op, lhs, rhs, len(dims))
    return None


def _constant_grid(array: np.ndarray) -> _Grid | None:
    if not 1 < array.size <= FOLD_LIMIT or array.size not in array.shape:
        return None
    steps = np.diff(array.ravel())
    return _Grid(int(array.flat[0]), (1,) * array.ndim) if (steps == 1).all() else None


def _fits(dims: Shape, result: Shape) -> bool:
    return all(size in (1, full) for size, full in zip(dims[::-1], result[::-1], strict=False))


def _combined(op: TensorOp, lhs: _Grid, rhs: _Grid, rank: int) -> _Grid | None:
    if isinstance(op, binary.AddOp):
        pairs = zip(lhs.with_rank(rank), rhs.with_rank(rank), strict=True)
        return _Grid(lhs.offset + rhs.offset, tuple(a + b for a, b in pairs))
    for grid, factor in ((lhs, rhs), (rhs, lhs)):
        if all(stride == 0 for stride in factor.strides):
            strides = tuple(stride * factor.offset for stride in grid.with_rank(rank))
            return _Grid(grid.offset * factor.offset, strides)
    return None


def _first_of_run(indices: Tensor) -> Dim | None:
    """The first index, if it is not negative and each next one is 1 more."""
    if (grid := _grid(indices)) is None or not at_most(0, grid.offset):
        return None
    dims = indices.dims
    dense = tuple(0 if size == 1 else volume(dims[axis + 1 :]) for axis, size in enumerate(dims))
    return grid.offset if grid.strides == dense else None


def _always_runs(op: TensorOp) -> bool:
    """In a loop, TensorRT takes a gather at places where it takes no slice."""
    return isinstance(op.parent_op(), FuncOp)


@CANONICAL.on(GatherOp)
def gather_run_by_slice(op: GatherOp, data: Tensor, indices: Tensor) -> Tensor | None:
    """An index out of range becomes a condition on the sizes, which is known before the run."""
    if not indices.rank or not _always_runs(op) or (start := _first_of_run(indices)) is None:
        return None
    count, length = volume(indices.dims), data.dims[op.axis]
    if at_most(length + 1, start + count):
        return None  # Left for the run to report, as an index out of range.
    dims = (*data.dims[: op.axis], *indices.dims, *data.dims[op.axis + 1 :])
    return data.slice(op.axis, start, count).reshape(dims)


@CANONICAL.on(GatherElementsOp)
def gather_row_by_slice(op: GatherElementsOp, data: Tensor, indices: Tensor) -> Tensor | None:
    others = (*data.dims[: op.axis], *data.dims[op.axis + 1 :])
    if any(size != 1 for size in others) or volume(indices.dims) != indices.dims[op.axis]:
        return None
    if not _always_runs(op) or _first_of_run(indices) is None:
        return None
    return data.gather(indices.reshape([indices.dims[op.axis]]), op.axis)


@CANONICAL.on(GatherNDOp)
def gather_rows_by_slice(op: GatherNDOp, data: Tensor, indices: Tensor) -> Tensor | None:
    if indices.rank < 2 or indices.dims[-1] != 1 or _first_of_run(indices) is None:
        return None
    return data.gather(indices.squeeze(-1), 0) if _always_runs(op) else None


@CANONICAL.on(GatherNDOp)
def gather_all_by_reshape(op: GatherNDOp, data: Tensor, indices: Tensor) -> Tensor | None:
    """`x[arange(a)[:, None], arange(b)]`, as Hugging Face's masks read their padding."""
    columns = operands_of(indices, ConcatOp)
    if not columns or len(columns) != indices.dims[-1] or not _always_runs(op):
        return None
    counted = [axis for axis, size in enumerate(indices.dims[:-1]) if size != 1]
    if len(counted) != len(columns) or (dims := settled_dims(op, data)) is None:
        return None
    for source_axis, (axis, column) in enumerate(zip(counted, columns, strict=True)):
        unit = tuple(int(other == axis) for other in range(indices.rank))
        if _grid(column) != _Grid(0, unit) or dims[axis] != data.dims[source_axis]:
            return None
    return data.reshape(dims)


@CANONICAL.on(GatherElementsOp)
def gather_whole_slices(op: GatherElementsOp, data: Tensor, indices: Tensor) -> Tensor | None:
    """`x.gather(0, index[:, None].expand_as(y))`, as graph networks index rows."""
    source, count = before_broadcast(indices).with_rank(indices.rank), indices.dims[op.axis]
    is_vector = source.dims == with_axis((1,) * indices.rank, op.axis, count)
    if indices.rank < 2 or not is_vector or indices.dims != with_axis(data.dims, op.axis, count):
        return None
    return data.gather(source.reshape([count]), op.axis)


@CANONICAL.on(GatherNDOp, ScatterNDOp)
def index_whole_slices(
    op: GatherNDOp | ScatterNDOp, data: Tensor, indices: Tensor, *updates: Tensor
) -> Tensor | None:
    """The last entry of each tuple goes if it only counts through its axis."""
    columns, (*dims, depth) = operands_of(indices, ConcatOp), indices.dims
    if len(columns) < 2 or any(column.dims[-1] != 1 for column in columns):
        return None
    if depth != len(columns) or dims[-1:] != [data.dims[len(columns) - 1]]:
        return None
    *others, last = map(_repeated_by, columns)
    is_counting = _grid(last) == _Grid(0, (*[0] * (len(dims) - 1), 1))
    if not is_counting or any(column.dims[-1] != 1 for column in others):
        return None
    shorter = [column.broadcast_to([*dims[:-1], 1]) for column in others]
    tuples = data.builder.concat(shorter, len(dims) - 1)
    return data.apply(type(op), tuples, *updates, **op.plain_properties())


def _repeated_by(column: Tensor) -> Tensor:
    """A column of index tuples without its last axis, and before any broadcast."""
    if (source := operand_of(column, AnyReshapeOp)) and source.dims == column.dims[:-1]:
        return before_broadcast(source).with_rank(source.rank)
    return before_broadcast(column).with_rank(column.rank).squeeze(-1)


@CANONICAL.on(binary.LessOp)
def no_position_is_negative(op: binary.LessOp, positions: Tensor, limit: Tensor) -> Tensor | None:
    bound = _grid(limit) if is_single(limit) else None
    if bound is None or (grid := _grid(positions)) is None:
        return None
    if not at_most(bound.offset, grid.offset) or any(s not in (0, 1) for s in grid.strides):
        return None
    if not at_most(grid.offset, 2**62):
        return None  # The sum could overflow.
    return stretched_to_result(op, positions.builder.scalar(False, BOOL))
