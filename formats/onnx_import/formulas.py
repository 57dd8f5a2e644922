"""Formulas that several converters share, accurate in both value and gradient."""

from __future__ import annotations

from collections.abc import Sequence

from tenon.dialects.decompositions import at_least_f32
from tenon.dialects.dtypes import F32, F64, FLOATS
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.unary import IsInfOp, IsNanOp
from tenon.dialects.tensor import Operand, Tensor


def wide_float(x: Tensor) -> Tensor:
    """Narrow floats as f32, and integers as the float type that holds them best."""
    if x.dtype in FLOATS:
        return at_least_f32(x)
    return x.cast(F32 if x.dtype.itemsize < 4 else F64)


def clip(x: Tensor, low: Operand | None, high: Operand | None) -> Tensor:
    """At a bound, the whole gradient goes to `x`. Where the bounds cross, `high` wins."""
    if x.dtype not in FLOATS:
        x = x if low is None else x.maximum(low)
        return x if high is None else x.minimum(high)
    x = x if low is None else (x < low).where(low, x)
    return x if high is None else (x > high).where(high, x)


def root(x: Tensor) -> Tensor:
    """The square root, with a gradient of 0 at 0, as a norm has."""
    is_zero = x.equals(0)
    return is_zero.where(x, is_zero.where(1, x).sqrt())


def peak(x: Tensor, axes: Sequence[int]) -> Tensor:
    """What to subtract from `x` so that its exponentials cannot overflow."""
    largest = x.apply(StopGradientOp).reduce("max", axes, keepdims=True)
    return largest.apply(IsInfOp).where(0, largest)


def first_maximum(x: Tensor, axis: int) -> Tensor:
    """A mask that is true once along `axis`: at the first NaN, or else at the first maximum."""
    positions = x.builder.positions(x.dims, axis)
    is_largest = x.equals(x.reduce("max", [axis], keepdims=True)) | x.apply(IsNanOp)
    candidates = is_largest.where(positions, x.dims[axis])
    return positions.equals(candidates.reduce("min", [axis], keepdims=True))
