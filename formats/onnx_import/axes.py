"""Axes as dims, so that one code path serves those that are given and those known at run time."""

from collections.abc import Sequence

from tenon.dialects import dims
from tenon.dialects.dims import Dim, Shape
from tenon.dialects.errors import TenonError
from tenon.dialects.types import volume


def fixed_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise TenonError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def wrapped_axis(axis: Dim, rank: int) -> Dim:
    if isinstance(axis, int):
        return fixed_axis(axis, rank)
    return dims.if_less(axis, 0, axis + rank, axis)


def by_axis(axes: Sequence[Dim], values: Sequence[Dim], defaults: Sequence[Dim]) -> Shape:
    """`defaults`, with each value in the place of its axis."""
    if len(axes) != len(values):
        raise TenonError(f"{len(values)} values do not match {len(axes)} axes")
    result, wrapped = list(defaults), [wrapped_axis(axis, len(defaults)) for axis in axes]
    if len(set(wrapped)) < len(wrapped):
        raise TenonError(f"the axes {list(axes)} repeat")
    for axis, value in zip(wrapped, values, strict=True):
        result = [dims.if_equal(axis, i, value, other) for i, other in enumerate(result)]
    return tuple(result)


def axis_flags(axes: Sequence[Dim], rank: int) -> Shape:
    """For each axis of the tensor, 1 if it is among `axes` and else 0."""
    return by_axis(axes, [1] * len(axes), [0] * rank)


def pick(sizes: Sequence[Dim], index: Dim) -> Dim:
    """`sizes[index]`, or 1 where there is no size."""
    result = sizes[-1] if sizes else 1
    for position in reversed(range(len(sizes) - 1)):
        result = dims.if_less(position, index, result, sizes[position])
    return result


def without_axes(sizes: Sequence[Dim], axes: Sequence[Dim]) -> Shape:
    flags = axis_flags(axes, len(sizes))
    kept: list[Dim] = []
    for position in range(len(sizes) - len(axes)):
        # The size at `position` is the last that has no more than that many kept axes before it.
        size = sizes[position]
        for axis in range(position + 1, position + len(axes) + 1):
            size = dims.if_less(position, axis - sum(flags[:axis]), size, sizes[axis])
        kept.append(size)
    return tuple(kept)


def with_unit_axes(sizes: Sequence[Dim], axes: Sequence[Dim]) -> Shape:
    flags = axis_flags(axes, len(sizes) + len(axes))
    return tuple(
        dims.if_less(0, flag, 1, pick(sizes, position - sum(flags[:position])))
        for position, flag in enumerate(flags)
    )


def around_axis(sizes: Sequence[Dim], axis: Dim) -> tuple[Dim, Dim, Dim]:
    """The volume before an axis, its size, and the volume after it."""
    axis = wrapped_axis(axis, len(sizes))
    before = [volume(sizes[:i]) for i in range(len(sizes))]
    after = [volume(sizes[i + 1 :]) for i in range(len(sizes))]
    return pick(before, axis), pick(sizes, axis), pick(after, axis)
