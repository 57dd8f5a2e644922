"""A stable sort from TensorRT's layers, which have none. Keys lie along the last of two axes."""

import numpy as np

from tenon.dialects.control_flow import loop
from tenon.dialects.dims import MAX_DIM, Dim, at_most, bounds, maximum
from tenon.dialects.dtypes import I32, I64, extremes
from tenon.dialects.selecting import inverse_permutation, take_along
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.selection import MAX_TOP_K, TopKLayer

MAX_COMPARED = 512
"""Up to this length, comparing all pairs in one kernel beats the many trips of a sorting loop."""


def smallest_index(keys: Tensor, axis: int) -> Tensor:
    """Along any axis, which stays with the size 1. No key may be NaN."""
    is_least = keys.equals(keys.reduce("min", [axis], keepdims=True))
    positions, last = keys.builder.positions(keys.dims, axis), keys.dims[axis] - 1
    return is_least.where(positions, last).reduce("min", [axis], keepdims=True)


def smallest_indices(keys: Tensor, count: Dim) -> Tensor:
    """The indices of the `count` smallest keys, in order. No key may be NaN."""
    length, most = keys.dims[1], bounds(count)[1]
    if not 0 < most <= MAX_TOP_K or at_most(length, maximum(count, MAX_COMPARED // 4)):
        return _sorted_order(keys).slice(1, 0, count)
    keys = keys.pad(1, 0, maximum(most - length, 0), extremes(keys.dtype)[1])
    chosen = _unordered_smallest(keys, most)
    return take_along(chosen, _sorted_order(take_along(keys, chosen, 1)), 1).slice(1, 0, count)


def _unordered_smallest(keys: Tensor, count: int) -> Tensor:
    """One top-k finds the limit, and a second, which has no ties, picks equal keys by index."""
    builder, length = keys.builder, keys.dims[1]
    limit = builder.emit_all(TopKLayer, keys, k=count)[0].slice(1, count - 1, 1)
    positions = builder.iota(length).cast(I32)
    at_limit = keys.equals(limit).where(positions, MAX_DIM)
    priorities = (keys < limit).where(positions - length, at_limit)
    return builder.emit_all(TopKLayer, priorities, k=count)[1].cast(I64)


def _sorted_order(keys: Tensor) -> Tensor:
    return (_by_comparing_pairs if at_most(keys.dims[1], MAX_COMPARED) else _by_merging)(keys)


def _precedes(key: Tensor, index: Tensor, other_key: Tensor, other_index: Tensor) -> Tensor:
    return (key < other_key) | (key.equals(other_key) & (index < other_index))


def _by_comparing_pairs(keys: Tensor) -> Tensor:
    positions = keys.builder.iota(keys.dims[1])
    before = _precedes(keys.unsqueeze(1), positions, keys.unsqueeze(2), positions.unsqueeze(1))
    return inverse_permutation(before.cast(I32).sum([2]).cast(I64))


def _by_merging(keys: Tensor) -> Tensor:
    """A bitonic network in which every exchange sorts upward, so that any length will do.

    Each level doubles the sorted blocks: its first trip pairs the elements of a block from both
    ends, and each later one pairs the halves of a block half as long.
    """
    builder, length = keys.builder, keys.dims[1]
    levels = np.arange(1, max(bounds(length)[1] - 1, 1).bit_length() + 1)
    schedule = [(2**size, size == level) for level in levels for size in range(level, 0, -1)]
    blocks, mirrors = (builder.constant(column, I64) for column in zip(*schedule, strict=True))
    is_needed = builder.constant(2 ** (levels - 1)) < length
    trips = is_needed.where(builder.constant(levels), 0).sum()
    positions = builder.iota(length)

    def exchange(trip: Tensor, keys: Tensor, order: Tensor) -> list[Tensor]:
        block = blocks.gather(trip, 0)
        offset = positions.apply(ModOp, block)
        across = (offset + block / 2).apply(ModOp, block)
        partner = (
            positions - offset + (mirrors.gather(trip, 0) > 0).where(block - 1 - offset, across)
        )
        partner = (partner < length).where(partner, positions)
        other_keys, other_order = keys.gather(partner, 1), order.gather(partner, 1)
        stays = _precedes(keys, order, other_keys, other_order).equals(positions < partner)
        return [stays.where(keys, other_keys), stays.where(order, other_order)]

    return loop(trips, [keys, positions.broadcast_to(keys.dims)], exchange, same_shapes=True)[1]
