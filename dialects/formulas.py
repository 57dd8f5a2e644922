"""Formulas on tensors that stay accurate in both value and gradient."""

from tenon.dialects.tenon.trigonometry import AtanhOp
from tenon.dialects.tenon.unary import AbsOp, TanhOp
from tenon.dialects.tensor import Tensor


def expm1(x: Tensor) -> Tensor:
    is_small = x.apply(AbsOp) < 0.5
    return is_small.where(expm1_below_zero(is_small.where(x, 0)), x.exp() - 1)


def expm1_below_zero(x: Tensor) -> Tensor:
    """With no select. Far from 0 its value stays accurate, but its gradient does not."""
    return (x * 0.5).apply(TanhOp) * (x.exp() + 1)


def log1p(x: Tensor) -> Tensor:
    is_small = x.apply(AbsOp) < 0.5
    small = is_small.where(x, 0)
    return is_small.where((small / (small + 2)).apply(AtanhOp) * 2, (x + 1).log())
