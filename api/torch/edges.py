"""Ops whose translations lose their value or their gradient at zeros, infinities or in a tail."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from tenon.torch.detaching import always_stopped
from tenon.torch.lacking import onnx_op
from tenon.torch.rounding import at_least_f32

_ATEN = torch.ops.aten
_LEAST_LOG = -100
_LEAST_VARIANCE = 1e-12
"""These two bound PyTorch's binary cross-entropy and its slope."""
_TAIL = 2
_FRACTION_DEPTH = 24
"""From `_TAIL` on, erfc's continued fraction then has a relative error below 1e-11."""


def is_steep_at_zero(order: object) -> bool:
    return isinstance(order, int | float) and -math.inf < order < 1 and order != 0


def steep_norm(x: Tensor, order: float, axes: Sequence[int] | None, keep: bool) -> Tensor:
    is_zero = x == 0
    powers = x.abs().masked_fill(is_zero, 1) ** order
    terms = powers.masked_fill(is_zero, math.inf if order < 0 else 0)
    return terms.sum(axes or list(range(x.ndim)), keep) ** (1 / order)


def _distance(lhs: Tensor, rhs: Tensor, order: float = 2) -> Any:
    return steep_norm(lhs - rhs, order, None, False) if is_steep_at_zero(order) else NotImplemented


def _pairwise_distance(
    lhs: Tensor, rhs: Tensor, order: float = 2, eps: float = 1e-6, keep: bool = False
) -> Any:
    if not is_steep_at_zero(order):
        return NotImplemented
    return steep_norm(lhs - rhs + eps, order, [-1], keep)


def _sinc(x: Tensor) -> Tensor:
    angle = x * torch.pi
    away = angle.masked_fill(x == 0, 1)
    return torch.where(x == 0, 1 - angle.square() / 6, away.sin() / away)


def _has_minus_sign(x: Tensor) -> Tensor:
    return (x < 0) | (1 / x < 0)


def _atan2(y: Tensor, x: Tensor) -> Tensor:
    """The translation gives -pi on the negative axis, and 0 for NaN."""
    is_origin, is_far = (x == 0) & (y == 0), x.isinf() & y.isinf()
    rise = torch.where(is_far, y.sign(), y).masked_fill(is_origin, 0)
    angle = (rise / torch.where(is_far, x.sign(), x).masked_fill(is_origin, 1)).atan()
    opposite = torch.where(_has_minus_sign(y), angle - math.pi, angle + math.pi)
    return torch.where(_has_minus_sign(x), opposite, angle)


def _angle(x: Tensor) -> Any:
    return _atan2(x.imag, x.real) if x.is_complex() else NotImplemented


def _log_cumulative_sum_exp(x: Tensor, axis: int) -> Any:
    """The translation takes off the maximum of the whole axis, so the first sums may underflow."""
    if x.is_complex() or not x.ndim:
        return NotImplemented
    return onnx_op("LogCumSumExp", [x], x.shape, axis=axis % x.ndim)


def _log_add_exp(lhs: Tensor, rhs: Tensor) -> Tensor:
    return torch.stack(torch.broadcast_tensors(lhs, rhs)).logsumexp(0)


def _log_add_exp2(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _log_add_exp(lhs * math.log(2), rhs * math.log(2)) / math.log(2)


def masked_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    """A query that the mask leaves no key gives zeros, where the translation has NaN or a mean."""
    if attn_mask is None or is_causal:
        return NotImplemented
    if enable_gqa:
        key, value = (x.repeat_interleave(query.shape[-3] // x.shape[-3], -3) for x in (key, value))
    if attn_mask.dtype == torch.bool:
        attn_mask = query.new_zeros(attn_mask.shape).masked_fill(~attn_mask, -math.inf)
    is_blocked = (attn_mask == -math.inf).all(-1, keepdim=True)
    scores = query * (query.shape[-1] ** -0.5 if scale is None else scale) @ key.mT
    weights = (scores + attn_mask.masked_fill(is_blocked, 0).to(scores.dtype)).softmax(-1)
    weights = torch.dropout(weights, dropout_p, train=True) if dropout_p else weights
    return (weights @ value).masked_fill(is_blocked, 0)


def _diagonal(x: Tensor, offset: int = 0, first: int = 0, second: int = 1) -> Tensor:
    """The translation multiplies by a mask, so an infinity off the diagonal gives NaN."""
    matrices = x.movedim((first, second), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    rows, columns = matrices.shape[-2:]
    steps = torch.arange(torch.sym_min(rows, columns), device=x.device)
    return matrices.flatten(-2).index_select(-1, steps * (columns + 1))


def _times_log(offset: int, x: Tensor, y: Tensor) -> Tensor:
    """`x * log(offset + y)`, which is 0 for an `x` of 0 unless `y` is NaN."""
    is_void = (x == 0) & ((y <= -offset) | (y == math.inf))
    y = y.masked_fill(is_void, 1 - offset)
    return x * (y.log1p() if offset else y.log())


def _binary_cross_entropy(
    x: Tensor, target: Tensor, weight: Tensor | None = None, reduction: int = 1
) -> Tensor:
    """Next to 0 and 1 the logarithms give only the value, and a line gives the slope."""
    wide = at_least_f32(x)
    is_certain = wide * (1 - wide) < _LEAST_VARIANCE
    chance = torch.where(is_certain, always_stopped(wide), wide)
    line = torch.where(is_certain, wide - chance, 0) * (chance - target) / _LEAST_VARIANCE
    yes, no = (log.clamp(min=_LEAST_LOG) for log in (chance.log(), (-chance).log1p()))
    losses = line - target * yes - (1 - target) * no
    losses = losses if weight is None else losses * weight
    return (losses.sum() if reduction == 2 else losses.mean() if reduction else losses).to(x.dtype)


def _scaled_tail(x: Tensor) -> Tensor:
    """`erfc(x) * exp(x * x)`, from `_TAIL` on."""
    denominator = x
    for level in range(_FRACTION_DEPTH, 0, -1):
        denominator = x + level / 2 / denominator
    return 1 / math.sqrt(math.pi) / denominator


def _by_parts(near: Callable[[Tensor], Tensor], far: Callable[[Tensor], Tensor], x: Tensor) -> Any:
    """Neither formula sees the other's numbers, for which its gradient may be NaN."""
    if not x.is_floating_point():
        return NotImplemented
    wide = at_least_f32(x)
    is_far = wide > _TAIL
    sides = far(wide.masked_fill(~is_far, _TAIL)), near(wide.masked_fill(is_far, 0))
    return torch.where(is_far, *sides).to(x.dtype)


def _erfc(x: Tensor) -> Any:
    return _by_parts(lambda x: 1 - x.erf(), lambda x: _scaled_tail(x) * (-x * x).exp(), x)


def _erfcx(x: Tensor) -> Any:
    return _by_parts(lambda x: (1 - x.erf()) * (x * x).exp(), _scaled_tail, x)


def _log_ndtr(x: Tensor) -> Any:
    return _by_parts(
        lambda x: ((1 - x.erf()) / 2).log(),
        lambda x: (_scaled_tail(x) / 2).log() - x * x,
        x * -math.sqrt(0.5),
    )


AT_THE_EDGES: dict[str, dict[Any, Callable[..., Any]]] = {
    "angle": {_ATEN.angle.default: _angle},
    "arctan2": {_ATEN.arctan2.default: _atan2},
    "atan2": {_ATEN.atan2.default: _atan2},
    "binary_cross_entropy": {_ATEN.binary_cross_entropy.default: _binary_cross_entropy},
    "diag": {_ATEN.diag.default: lambda x, k=0: _diagonal(x, k) if x.ndim == 2 else NotImplemented},
    "diagonal": {_ATEN.diagonal.default: _diagonal},
    "diagonal_copy": {_ATEN.diagonal_copy.default: _diagonal},
    "dist": {_ATEN.dist.default: _distance},
    "erfc": {_ATEN.erfc.default: _erfc},
    "linalg_diagonal": {_ATEN.diagonal.default: _diagonal},
    "logaddexp": {_ATEN.logaddexp.default: _log_add_exp},
    "logaddexp2": {_ATEN.logaddexp2.default: _log_add_exp2},
    "logcumsumexp": {_ATEN.logcumsumexp.default: _log_cumulative_sum_exp},
    "pairwise_distance": {_ATEN.pairwise_distance.default: _pairwise_distance},
    "signbit": {_ATEN.signbit.default: _has_minus_sign},
    "sinc": {_ATEN.sinc.default: _sinc},
    "special_erfc": {_ATEN.special_erfc.default: _erfc},
    "special_erfcx": {_ATEN.special_erfcx.default: _erfcx},
    "special_log_ndtr": {_ATEN.special_log_ndtr.default: _log_ndtr},
    "special_sinc": {_ATEN.special_sinc.default: _sinc},
    "special_xlog1py": {_ATEN.special_xlog1py.default: partial(_times_log, 1)},
    "special_xlogy": {_ATEN.special_xlogy.default: partial(_times_log, 0)},
    "trace": {_ATEN.trace.default: lambda x: _diagonal(x).sum()},
    "xlogy": {_ATEN.xlogy.Tensor: partial(_times_log, 0)},
}
"""By the name of the op that needs them."""
