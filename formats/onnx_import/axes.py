"""Axes as dims, so that one code path serves those that are given and those known at run time."""

from collections.abc import Sequence

import numpy as np

from tenon.dialects import dims
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, Shape
from tenon.dialects.dtypes import I64
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape, volume
from tenon.formats.limits import MAX_RANK


def fixed_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise TenonError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def wrapped_axis(axis: Dim, rank: int) -> Dim:
    if isinstance(axis, int):
        return fixed_axis(axis, rank)
    return dims.if_less(axis, 0, axis + rank, axis)


def by_axis(
    builder: TensorBuilder, axes: Sequence[Dim], values: Sequence[Dim], defaults: Sequence[Dim]
) -> Shape:
    """`defaults`, with each value in the place of its axis."""
    if len(axes) != len(values):
        raise TenonError(f"{len(values)} values do not match {len(axes)} axes")
    if (fixed := _fixed_axes(axes, len(defaults))) is not None:
        given = dict(zip(fixed, values, strict=True))
        return tuple(given.get(axis, default) for axis, default in enumerate(defaults))
    if len({*values, *defaults}) == 1:
        return tuple(defaults)
    hits, standing = _hits(builder, axes, len(defaults)), builder.dims(defaults)
    return _elements((hits * (builder.dims(values).unsqueeze(1) - standing)).sum([0]) + standing)


def without_axes(builder: TensorBuilder, sizes: Sequence[Dim], axes: Sequence[Dim]) -> Shape:
    if (fixed := _fixed_axes(axes, len(sizes))) is not None:
        return tuple(size for axis, size in enumerate(sizes) if axis not in fixed)
    kept, places = _other_axes(builder, axes, len(sizes))
    is_placed = places.equals(builder.iota(len(sizes) - len(axes)).unsqueeze(1))
    return _elements(is_placed.where(kept * builder.dims(sizes), 0).sum([1]))


def with_unit_axes(builder: TensorBuilder, sizes: Sequence[Dim], axes: Sequence[Dim]) -> Shape:
    rank, remaining = len(sizes) + len(axes), iter(sizes)
    if (fixed := _fixed_axes(axes, rank)) is not None:
        return tuple(1 if axis in fixed else next(remaining) for axis in range(rank))
    kept, places = _other_axes(builder, axes, rank)
    return _elements(kept.equals(1).where(builder.dims([*sizes, 1]).gather(places, 0), 1))


def _fixed_axes(axes: Sequence[Dim], rank: int) -> list[int] | None:
    if rank > MAX_RANK:
        raise UnsupportedError(f"a tensor may have at most {MAX_RANK} axes")
    if len(axes) > rank:
        raise TenonError(f"{len(axes)} axes are too many for rank {rank}")
    if (numbers := static_shape(axes)) is None:
        return None
    fixed = [fixed_axis(axis, rank) for axis in numbers]
    if len(set(fixed)) < len(fixed):
        raise TenonError(f"the axes {list(axes)} repeat")
    return fixed


def _hits(builder: TensorBuilder, axes: Sequence[Dim], rank: int) -> Tensor:
    """A one-hot row for each axis. As dims, such choices would nest and grow exponentially."""
    return builder.constant(np.eye(rank, dtype=I64)).gather(builder.dims(axes), 0)


def _other_axes(builder: TensorBuilder, axes: Sequence[Dim], rank: int) -> tuple[Tensor, Tensor]:
    """For each axis, 1 unless it is among `axes`, and how many such axes come before it."""
    kept = 1 - _hits(builder, axes, rank).sum([0])
    return kept, (builder.constant(np.tri(rank, k=-1, dtype=I64)) * kept).sum([1])


def _elements(vector: Tensor) -> Shape:
    assert vector.elements is not None
    return vector.elements


def pick(sizes: Sequence[Dim], index: Dim) -> Dim:
    """`sizes[index]`, or 1 where there is no size."""
    result = sizes[-1] if sizes else 1
    for position in reversed(range(len(sizes) - 1)):
        result = dims.if_less(position, index, result, sizes[position])
    return result


def around_axis(sizes: Sequence[Dim], axis: Dim) -> tuple[Dim, Dim, Dim]:
    """The volume before an axis, its size, and the volume after it."""
    axis = wrapped_axis(axis, len(sizes))
    before = [volume(sizes[:i]) for i in range(len(sizes))]
    after = [volume(sizes[i + 1 :]) for i in range(len(sizes))]
    return pick(before, axis), pick(sizes, axis), pick(after, axis)
