"""Where interpolation reads and how it weighs what it finds, for arrays and tensors alike."""

from __future__ import annotations

from typing import Any, NamedTuple

from tenon.dialects.dims import Dim, floor_div, if_less, maximum
from tenon.dialects.dims.arithmetic import cancel

RADII = {"linear": 1, "cubic": 2}
"""How far from a position each filter reaches."""
CUBIC_COEFFICIENT = -0.75
FARTHEST = 2.0**31
"""A position that is farther out, or NaN, counts as this far out, so that an index can hold it."""
TRANSFORMS = ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
PADDINGS = ("zeros", "border", "reflection")
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")


def cubic_near(distance: Any, a: float) -> Any:
    """Keys' filter, for a distance of up to 1."""
    return (distance * (a + 2) - (a + 3)) * distance * distance + 1


def cubic_far(distance: Any, a: float) -> Any:
    """Keys' filter, for a distance from 1 to 2."""
    return (((distance - 5) * distance + 8) * distance - 4) * a


def tap_weights(fraction: Any, mode: str, a: float = CUBIC_COEFFICIENT) -> list[Any]:
    """Of the elements in reach of a position that lies `fraction` past an element."""
    rest = 1 - fraction
    if mode == "linear":
        return [rest, fraction]
    near = [cubic_near(fraction, a), cubic_near(rest, a)]
    return [cubic_far(fraction + 1, a), *near, cubic_far(rest + 1, a)]


def grid_position(coordinate: Any, size: Any, align_corners: bool) -> Any:
    """-1 and 1 are the centres of the corner elements if `align_corners`, and else their edges."""
    if align_corners:
        return (coordinate + 1) * 0.5 * (size - 1)
    return ((coordinate + 1) * size - 1) * 0.5


class Line(NamedTuple):
    """Element `i` of a resized axis lies at `(i * step + start) / unit` on the original one.

    Integers keep a position exact, so that every back end rounds it to the same element.
    """

    step: Dim
    start: Dim
    unit: Dim
    """Positive and even."""

    @staticmethod
    def of(transform: str, size: Dim, new_size: Dim, scale: tuple[Dim, Dim] | None = None) -> Line:
        """`scale` is a numerator and a denominator, by default those of the two sizes."""
        new, old = scale or (new_size, size)
        if transform == "align_corners":
            new, old = new_size - 1, size - 1
        new, old = cancel(new, old)
        starts = {
            "half_pixel": old - new,
            "pytorch_half_pixel": if_less(1, new_size, old - new, 0),
            "tf_half_pixel_for_nn": old,
            "half_pixel_symmetric": (size - 1) * new - (new_size - 1) * old,
        }
        return Line(2 * old, starts.get(transform, 0), 2 * maximum(new, 1))

    def rounding(self, rounding: str) -> Line:
        """The line whose positions round down to where this one's round in the given way."""
        half = floor_div(self.unit, 2)
        shifts = dict(zip(ROUNDINGS, (half - 1, half, 0, self.unit - 1), strict=True))
        return self._replace(start=self.start + shifts[rounding])
