"""Compares a gradient with finite differences along one random direction."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tenon.dialects.dtypes import Array

STEP = 1e-6
TOLERANCE = 1e-4

Map = Callable[[Sequence[Array]], Sequence[Array]]


class Comparison(NamedTuple):
    error: float
    """Relative, over the outputs that are smooth and finite. NaN if the gradient is not finite."""
    is_smooth: bool
    """Whether those are all the outputs."""

    @property
    def agrees(self) -> bool:
        return self.error <= TOLERANCE


def compare(function: Map, pull_back: Map, point: Sequence[Array]) -> Comparison:
    """`pull_back` takes cotangents of the results at `point`, and gives those of the arguments."""
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        steps = [_step(x, rng) for x in point]
        probes = (
            function([x + multiple * step for x, step in zip(point, steps, strict=True)])
            for multiple in (-2, 0, 1, 2)
        )
        slopes = [_slope(values, rng) for values in zip(*probes, strict=True)]
        gradients = pull_back([slope.cotangent for slope in slopes])
        analytic = sum(np.sum(g * d, where=d != 0) for g, d in zip(gradients, steps, strict=True))
    numeric = sum(np.vdot(slope.cotangent, slope.change) for slope in slopes)
    count = sum(np.count_nonzero(slope.cotangent) for slope in slopes)
    error = float(abs(analytic - numeric) / np.sqrt(count or 1))
    return Comparison(error, all(slope.is_smooth for slope in slopes))


def _step(x: Array, rng: np.random.Generator) -> Array:
    """Small elements take small steps, and so keep their sign. The sum `x + step` is exact."""
    reach = np.where(x == 0, 1, np.minimum(np.abs(x), 1))
    return np.nan_to_num((x + STEP * reach * rng.uniform(-1, 1, x.shape)) - x)


class _Slope(NamedTuple):
    change: Array
    """In one step."""
    cotangent: Array
    """Random, gives each element a like weight, and is 0 for one that cannot be judged."""
    is_smooth: bool


def _slope(probes: Sequence[Array], rng: np.random.Generator) -> _Slope:
    below, at, half, above = probes
    change = np.nan_to_num((above - below) / 4, posinf=0, neginf=0)
    rounding = STEP * (1e-3 * np.abs(at) + 1e-4)
    size = np.abs(change) + np.abs(change).sum() / (change.size or 1) + rounding
    # A kink bends the line through the probes, and a jump makes short steps steeper.
    bend = np.abs(above - 2 * at + below) + np.abs(above - 2 * half + at)
    is_straight = np.isfinite(at) & (bend <= 4 * TOLERANCE * size)
    is_masked = ~np.isfinite(at) & (above == below)
    cotangent = np.where(is_straight, rng.standard_normal(at.shape) / size, 0)
    return _Slope(change, cotangent, bool((is_straight | is_masked).all()))
