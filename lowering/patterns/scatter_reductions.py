"""Scatters with a reduction, for which TensorRT has no layer. See docs/scatter.md.

No form multiplies by a mask or subtracts running sums, so an update reaches only its own row,
be it NaN or huge.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from tenon.dialects.dims import Dim, Shape, ceil_div
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.dtypes import BOOL, F32, FLOATS, I32, I64, Array, DType, extremes
from tenon.dialects.functions import enclosing_function
from tenon.dialects.tenon.binary import AddOp, MaxOp, MinOp, MulOp
from tenon.dialects.tenon.indexing import GatherNDOp, ScatterNDOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.lowering.legalize import LOWERING
from tenon.lowering.patterns.indexing import wrap_tuples
from tenon.lowering.sorting import sorting_order
from tenon.transforms.conditions import Ledger

MAX_DENSE_ELEMENTS = 1 << 24
"""Every update is compared with every row only while that gives no more elements than this."""
MAX_DENSE_FACTOR = 16
"""Or while it gives at most this many times the elements of the updates."""

_BLOCK_SIZES = (8, 16, 128)
"""With these and one block of the rest, the work is at most 12 times the size of the updates."""

_PAIRWISE = {"add": AddOp, "mul": MulOp, "max": MaxOp, "min": MinOp}


@dataclass(frozen=True)
class _Reduction:
    kind: str

    def combine(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        return lhs.apply(_PAIRWISE[self.kind], rhs)

    def along(self, tensor: Tensor, axis: int) -> Tensor:
        return tensor.reduce({"add": "sum", "mul": "prod"}.get(self.kind, self.kind), [axis])

    def identity(self, like: Tensor) -> Tensor:
        lowest, highest = extremes(like.dtype)
        value = {"add": -0.0, "mul": 1, "max": lowest, "min": highest}[self.kind]
        return like.builder.scalar(value, like.dtype)

    def padded(self, updates: Tensor) -> Tensor:
        """With a last row that changes nothing, for whatever has no update to read."""
        return updates.pad(0, 0, 1, self.identity(updates))


_Bound: TypeAlias = Callable[[Dim, Dim], bool]
_Form: TypeAlias = Callable[[_Reduction, Tensor, Tensor, Dim], Tensor]
"""Takes each update's row, the matrix of updates and the number of rows. Gives the rows' totals."""


@LOWERING.on(ScatterNDOp)
def scatter_with_reduction(
    op: ScatterNDOp, data: Tensor, indices: Tensor, updates: Tensor
) -> Tensor | None:
    if op.reduction == "none":
        return None
    if 0 in (*data.dims, *updates.dims):
        return data
    reduction, depth = _Reduction(op.reduction), data.rank + indices.rank - 1 - updates.rank
    count, width, dtype = volume(indices.dims[:-1]), volume(data.dims[depth:]), _wide(data.dtype)
    updates = updates.cast(dtype).reshape([count, width])
    if (tuples := _known_tuples(indices, data.dims[:depth])) is not None:
        result = _grouped(reduction, data.cast(dtype), tuples, updates)
    else:
        rows = volume(data.dims[:depth])
        keys = _flat_rows(indices.cast(I64).reshape([count, depth]), data)
        totals = _form_for(op, rows, count, width)(reduction, keys, updates, rows)
        result = reduction.combine(data.cast(dtype), totals.reshape(data.dims))
    return result.cast(data.dtype)


def _wide(dtype: DType) -> DType:
    return I32 if dtype == BOOL else F32 if dtype in FLOATS and dtype.itemsize < 4 else dtype


def _form_for(op: ScatterNDOp, rows: Dim, count: Dim, width: Dim) -> _Form:
    ledger = Ledger(enclosing_function(op))

    def at_most(lhs: Dim, rhs: Dim) -> bool:
        return ledger.implies(Condition(lhs, Relation.AT_MOST, rhs))

    def is_small(factor: Dim) -> bool:
        elements = factor * count * width
        return at_most(factor, MAX_DENSE_FACTOR) or at_most(elements, MAX_DENSE_ELEMENTS)

    if is_small(rows) and not at_most(count + 1, rows):
        return _masked_by_row
    return _masked_by_update if is_small(count) else partial(_sorted, at_most=at_most)


def _flat_rows(tuples: Tensor, data: Tensor) -> Tensor:
    wrapped = wrap_tuples(tuples, data)
    if (depth := tuples.dims[1]) == 1:
        return wrapped.squeeze(1)
    assert isinstance(depth, int)
    strides = [volume(data.dims[axis + 1 : depth]) for axis in range(depth)]
    return (wrapped * data.builder.dims(strides)).sum([1])


def _known_tuples(indices: Tensor, sizes: Shape) -> Array | None:
    """Constant indices as a matrix in which two tuples name one row only if they are equal."""
    if (known := indices.constant) is None:
        return None
    tuples = known.reshape(-1, len(sizes)).astype(I64)
    for column, size in zip(tuples.T, sizes, strict=True):
        if isinstance(size, int):
            column[column < 0] += size
        elif column.min() < 0 <= column.max():
            return None
    return tuples


def _grouped(reduction: _Reduction, data: Tensor, tuples: Array, updates: Tensor) -> Tensor:
    """Groups the updates while compiling. Groups of like length share a gather and a reduce."""
    builder = data.builder
    targets, group_of, lengths = np.unique(tuples, axis=0, return_inverse=True, return_counts=True)
    members = np.append(np.argsort(group_of.ravel(), kind="stable"), len(tuples))
    starts, classes = np.cumsum(lengths) - lengths, np.ceil(np.log2(lengths))
    padded, totals = reduction.padded(updates), []
    for size_class in np.unique(classes):
        chosen = classes == size_class
        slots = np.arange(lengths[chosen].max())
        table = np.where(slots < lengths[chosen, None], starts[chosen, None] + slots, -1)
        source = padded if (table < 0).any() else updates
        groups = source.gather(builder.constant(members[table]), 0)
        totals.append(reduction.along(groups, 1) if size_class else groups.squeeze(1))
    joined, order = builder.concat(totals, 0), np.argsort(classes, kind="stable")
    sizes = data.dims[: tuples.shape[1]]
    if len(targets) == volume(sizes) and ((targets >= 0) & (targets < sizes)).all():
        # Every row has an update, as in the gradient of a padding or a permutation.
        rows = joined.gather(builder.constant(np.argsort(order)), 0) if totals[1:] else joined
        return reduction.combine(data, rows.reshape(data.dims))
    places = builder.constant(targets[order])
    present = data.apply(GatherNDOp, places)
    return data.apply(ScatterNDOp, places, reduction.combine(present, joined.reshape(present.dims)))


def _masked_totals(reduction: _Reduction, belongs: Tensor, updates: Tensor) -> Tensor:
    return reduction.along(belongs.unsqueeze(2).where(updates, reduction.identity(updates)), 1)


def _masked_by_row(reduction: _Reduction, keys: Tensor, updates: Tensor, rows: Dim) -> Tensor:
    """Each row picks its own from all the updates."""
    return _masked_totals(reduction, keys.builder.iota(rows).unsqueeze(1).equals(keys), updates)


def _masked_by_update(reduction: _Reduction, keys: Tensor, updates: Tensor, rows: Dim) -> Tensor:
    """Each update picks those that share its row, and the last of them stands for the row."""
    positions, shares_row = keys.builder.iota(keys.dims[0]), keys.unsqueeze(1).equals(keys)
    is_last = shares_row.where(positions, 0).reduce("max", [1]).equals(positions)
    totals = reduction.padded(_masked_totals(reduction, shares_row, updates))
    return totals.gather(_marked_positions(keys, is_last, rows, keys.dims[0]), 0)


def _sorted(
    reduction: _Reduction, keys: Tensor, updates: Tensor, rows: Dim, at_most: _Bound
) -> Tensor:
    """Sorts the updates by row, and totals each run of them.

    No step depends on the values, so the host never waits for the GPU.
    """
    builder, count = keys.builder, keys.dims[0]
    # The padding sorts last, as a run of its own. A row with no update reads that.
    keys = keys.pad(0, 0, 1, builder.scalar(rows, I64))
    order = sorting_order(keys, rows + 1, at_most)
    keys = keys.gather(order, 0)
    is_last = (keys.slice(0, 0, count) < keys.slice(0, 1, count)).pad(0, 0, 1, True)
    ends = _marked_positions(keys, is_last, rows + 1, count).slice(0, 0, rows)
    sizes = [
        s for i, s in enumerate(_BLOCK_SIZES, 1) if not at_most(count + 1, volume(_BLOCK_SIZES[:i]))
    ]
    return _run_totals(reduction, keys, reduction.padded(updates), order, ends, sizes)


def _run_totals(
    reduction: _Reduction,
    keys: Tensor,
    items: Tensor,
    order: Tensor,
    ends: Tensor,
    block_sizes: Sequence[int],
) -> Tensor:
    """For each of `ends`, the total of its key's items up to it. Key `i` is of item `order[i]`.

    That is the total within its block, and a total of the blocks before, found in the same way.
    """
    builder, (length,) = keys.builder, keys.dims
    blocks, size = (
        (ceil_div(length, block_sizes[0]), block_sizes[0]) if block_sizes else (1, length)
    )
    # The last block is filled with repeats, which come after all that is read.
    places = builder.iota(blocks * size).minimum(length - 1)
    keys, items = keys.gather(places, 0), items.gather(order.gather(places, 0), 0)
    totals = _totals_in_blocks(reduction, keys.reshape([blocks, size]), items)
    if not block_sizes:
        return totals.gather(ends, 0)
    last_keys, last_totals = (tensor.slice(0, size - 1, blocks, size) for tensor in (keys, totals))
    each = builder.iota(blocks)
    carried = _run_totals(reduction, last_keys, last_totals, each, each, block_sizes[1:])
    before = (ends / size - 1).maximum(0)
    goes_on = (ends > size - 1) & last_keys.gather(before, 0).equals(keys.gather(ends, 0))
    carry = goes_on.unsqueeze(1).where(carried.gather(before, 0), reduction.identity(items))
    return reduction.combine(carry, totals.gather(ends, 0))


def _totals_in_blocks(reduction: _Reduction, keys: Tensor, items: Tensor) -> Tensor:
    """Each item with those of its key before it. TensorRT never stores the masked tensor."""
    (blocks, size), width = keys.dims, items.dims[1]
    positions = keys.builder.iota(size)
    belongs = keys.unsqueeze(2).equals(keys.unsqueeze(1)) & (positions < positions.unsqueeze(1) + 1)
    members = items.reshape([blocks, 1, size, width])
    terms = belongs.unsqueeze(3).where(members, reduction.identity(items))
    return reduction.along(terms, 2).reshape(items.dims)


def _marked_positions(keys: Tensor, is_marked: Tensor, rows: Dim, otherwise: Dim) -> Tensor:
    """For each row, the position of the one marked key that names it, if there is one."""
    builder, (count,) = keys.builder, keys.dims
    positions = builder.iota(count)
    # Each other key writes to a spare slot of its own, since a scatter must not repeat an index.
    slots = is_marked.where(keys, positions + rows).unsqueeze(1)
    table = builder.full([rows + count], otherwise, I64).apply(ScatterNDOp, slots, positions)
    return table.slice(0, 0, rows)
