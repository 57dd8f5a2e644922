"""Sorting and searching, as functions of tensors."""

from tenon.dialects.dims import Dim
from tenon.dialects.tenon.indexing import GatherElementsOp, ScatterNDOp
from tenon.dialects.tenon.selection import TopKOp
from tenon.dialects.tensor import Operand, Tensor


def top_k(data: Tensor, count: Dim, axis: int, largest: bool = True) -> list[Tensor]:
    """The values, and their indices."""
    builder, axis = data.builder, data.axis(axis)
    return builder.emit_all(TopKOp, data, builder.dims([count]), axis=axis, largest=largest)


def arg_max(data: Tensor, axis: int, largest: bool = True) -> Tensor:
    """The index of the first extreme element. The axis stays, with the size 1."""
    return top_k(data, 1, axis, largest)[1]


def arg_sort(data: Tensor, axis: int) -> Tensor:
    """The indices that sort the axis upward. Equal elements keep their order."""
    return top_k(data, data.dims[axis], axis, largest=False)[1]


def from_start(indices: Tensor, size: Operand) -> Tensor:
    """Negative indices count from the end of an axis of this size. These do not."""
    return (indices < 0).where(indices + size, indices)


def take_along(data: Tensor, indices: Tensor, axis: int) -> Tensor:
    return data.apply(GatherElementsOp, indices, axis=data.axis(axis))


def put_along(data: Tensor, indices: Tensor, updates: Tensor, axis: int) -> Tensor:
    """The inverse of `take_along`, for indices that do not repeat."""
    return data.apply(ScatterNDOp, indices.as_index_tuples(data.axis(axis)), updates)


def inverse_permutation(order: Tensor) -> Tensor:
    """Along the last axis."""
    positions = order.builder.iota(order.dims[-1]).broadcast_to(order.dims)
    return put_along(positions, order, positions, -1)
