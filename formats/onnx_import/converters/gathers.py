"""Gathers and scatters."""

from tenon.dialects.dtypes import FLOATS, I64
from tenon.dialects.errors import TenonError
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.indexing import GatherElementsOp, GatherNDOp, ScatterNDOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.formulas import wide_float
from tenon.formats.onnx_import.node import Node, converts


@converts("Gather")
def gather(node: Node, data: Tensor, indices: Tensor) -> Tensor:
    return data.gather(indices, fixed_axis(node["axis"], data.rank))


@converts("GatherElements")
def gather_elements(node: Node, data: Tensor, indices: Tensor) -> Tensor:
    return data.apply(GatherElementsOp, indices, axis=fixed_axis(node["axis"], data.rank))


@converts("GatherND")
def gather_nd(node: Node, data: Tensor, indices: Tensor) -> Tensor:
    batch_axes = node.get("batch_dims", 0)
    if not 0 <= batch_axes < min(data.rank, indices.rank):
        raise TenonError(f"batch_dims = {batch_axes} must be below the ranks of both inputs")
    return data.apply(GatherNDOp, _after_own_position(indices, batch_axes))


def _after_own_position(tuples: Tensor, axes: int) -> Tensor:
    """Puts its position along the first `axes` axes before each index tuple."""
    builder, column = tuples.builder, (*tuples.dims[:-1], 1)
    own = (builder.positions(column, axis).cast(tuples.dtype) for axis in range(axes))
    return builder.concat([*(part.broadcast_to(column) for part in own), tuples], tuples.rank - 1)


@converts("ScatterND")
def scatter_nd(node: Node, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    reduction = node.get("reduction", "none")
    if reduction == "mean":
        return _scatter_mean(data, indices, updates)
    if reduction not in ("none", *ScatterNDOp.REDUCTIONS):
        node.refuse(f"the reduction {reduction!r}")
    return data.apply(ScatterNDOp, indices, updates, reduction=reduction)


def _scatter_mean(data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """What was there counts as one of the values. Integers round down."""
    wide, added = (wide_float(x) if x.dtype in FLOATS else x.cast(I64) for x in (data, updates))
    total = wide.apply(ScatterNDOp, indices, added, reduction="add")
    count = wide.full_like(1).apply(ScatterNDOp, indices, added.full_like(1), reduction="add")
    if data.dtype not in FLOATS:
        total -= total.apply(ModOp, count)
    return (total / count).cast(data.dtype)


@converts("Scatter", "ScatterElements")
def scatter_elements(node: Node, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    if indices.rank != data.rank:
        raise TenonError("the indices must have the rank of the data")
    tuples = indices.as_index_tuples(fixed_axis(node["axis"], data.rank))
    return scatter_nd(node, data, tuples, updates)


@converts("TensorScatter")
def tensor_scatter(
    node: Node, cache: Tensor, update: Tensor, starts: Tensor | None = None
) -> Tensor:
    axis, builder = fixed_axis(node["axis"], cache.rank), node.builder
    if axis == 0:
        raise TenonError("the sequence axis cannot be the batch axis")
    batch, length = cache.dims[0], update.dims[axis]
    rows = builder.iota(length)
    if starts is not None:
        rows += starts.cast(I64).unsqueeze(-1)
    if node.choice("mode", "linear", "circular") == "circular":
        rows = rows.apply(ModOp, cache.dims[axis])
    tuples = _after_own_position(rows.broadcast_to([batch, length]).unsqueeze(-1), 1)
    written = cache.move_axis(axis, 1).apply(ScatterNDOp, tuples, update.move_axis(axis, 1))
    return written.move_axis(1, axis)
