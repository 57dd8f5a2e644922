"""The sizes that an engine is built for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tenon.dialects.dims import MAX_DIM
from tenon.dialects.dtypes import I64, Array

Span: TypeAlias = tuple[int, int, int]
"""The least, the usual and the greatest size."""


@dataclass(frozen=True)
class InputRange:
    """One engine input at the least, the usual and the greatest point of a profile.

    TensorRT needs only the usual point to be a valid call; the others just bound each axis.
    """

    shapes: Sequence[tuple[int, ...]]
    values: Sequence[Array] | None = None
    """For an input from whose elements TensorRT may compute a shape."""


Profile: TypeAlias = Mapping[str, InputRange]
Shapes: TypeAlias = Mapping[str, Sequence[int]]
Values: TypeAlias = Mapping[str, Array]


def covers(profile: Profile, shapes: Shapes, values: Values) -> bool:
    """Whether the engine takes a call. `values` holds the inputs whose values have a range."""

    def is_within(points: Sequence[ArrayLike], given: ArrayLike) -> bool:
        least, _, greatest, actual = map(np.asarray, (*points, given))
        return bool(((least <= actual) & (actual <= greatest)).all())

    return all(
        is_within(span.shapes, shapes[name])
        and (span.values is None or is_within(span.values, values[name]))
        for name, span in profile.items()
    )


def exact(profile: Profile, shapes: Shapes, values: Values) -> Profile:
    """The profile of this one call."""
    return _around(profile, shapes, values, lambda low, given, high: (given, given))


def widened(profile: Profile, shapes: Shapes, values: Values) -> Profile:
    """A profile that also covers this call, with room to spare so that few rebuilds follow."""

    def grow(low: Array, given: Array, high: Array) -> tuple[Array, Array]:
        doubled = np.where(np.abs(given) <= MAX_DIM // 2, 2 * given, given)
        below, above = np.minimum(doubled, 1), np.maximum(doubled, given)
        return np.where(given < low, below, low), np.where(given > high, above, high)

    return _around(profile, shapes, values, grow)


def _around(
    profile: Profile,
    shapes: Shapes,
    values: Values,
    limits: Callable[[Array, Array, Array], tuple[Array, Array]],
) -> Profile:
    def points(old: Sequence[ArrayLike], new: ArrayLike) -> list[Array]:
        given = np.array(new, I64)
        low, high = limits(np.asarray(old[0], I64), given, np.asarray(old[2], I64))
        return [low, given, high]

    return {
        name: InputRange(
            [tuple(point.tolist()) for point in points(span.shapes, shapes[name])],
            span.values and points(span.values, values[name]),
        )
        for name, span in profile.items()
    }
