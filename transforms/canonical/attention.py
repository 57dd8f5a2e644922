"""Recognizes attention: two matrix products with a scale, masks and a softmax between them."""

import math
from dataclasses import dataclass, replace

from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import BOOL
from tenon.dialects.tenon import binary
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.tenon.unary import IsNanOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.matching import (
    before_broadcast,
    either_way,
    operand_of,
    operands_of,
    settled_dims,
    uniform_value,
)
from tenon.transforms.patterns import CANONICAL
from tenon.transforms.recognition import Factor, claim, is_close, number, split_scale, times

_MOST_MASKS = 4


@dataclass(frozen=True)
class _Mask:
    tensor: Tensor
    fill: float | None = None
    """None for a mask that is added."""
    hides_where: bool = False


@dataclass(frozen=True)
class _Scores:
    product: MatMulOp
    scales: tuple[Factor, ...] = ()
    masks: tuple[_Mask, ...] = ()


def _scores(tensor: Tensor, depth: int) -> _Scores | None:
    if depth < 0 or not tensor.value.has_one_use():
        return None
    if product := tensor.producer(MatMulOp):
        return _Scores(product)
    if split := split_scale(tensor):
        inner = _scores(split[0], depth - 1)
        return (
            replace(inner, scales=(*inner.scales, split[1])) if inner and not inner.masks else None
        )
    options = [(a, _Mask(b)) for a, b in either_way(operands_of(tensor, binary.AddOp))]
    if choices := operands_of(tensor, binary.SelectOp):
        condition, *sides = choices
        for hides_where, (kept, other) in enumerate(either_way(sides)):
            if (fill := number(other)) is not None and other.rank <= kept.rank:
                options.append((kept, _Mask(condition, fill, bool(hides_where))))
    for unmasked, mask in options:
        if inner := _scores(unmasked, depth - 1):
            return replace(inner, masks=(*inner.masks, mask))
    return None


def _unguarded(weights: Tensor) -> Tensor | None:
    """`w`, for PyTorch's `where(isnan(w), 0, w)`."""
    if not (choices := operands_of(weights, binary.SelectOp)):
        return None
    condition, zero, kept = choices
    tested = operand_of(condition, IsNanOp)
    is_guard = tested and tested.value is kept.value and number(zero) == 0
    return kept if is_guard and zero.rank <= kept.rank else None


def _multiplier(scale: Factor, width: Dim) -> float | None:
    """A weight counts only if it holds the usual scale, or its root. Any other may be learned."""
    value = number(scale.tensor)
    if scale.multiplier or not value or not isinstance(width, int) or width < 2:
        return scale.multiplier
    value = 1 / value if scale.divides else value
    is_usual = any(is_close(value, width**power, scale.tensor.dtype) for power in (-0.5, -0.25))
    return value if is_usual else None


def _unscaled(tensor: Tensor, width: Dim) -> tuple[Tensor, float]:
    split = split_scale(tensor) if tensor.value.has_one_use() else None
    multiplier = split and _multiplier(split[1], width)
    return (split[0], multiplier) if split and multiplier else (tensor, 1)


@CANONICAL.on(MatMulOp)
def recognize_attention(op: MatMulOp, weights: Tensor, value: Tensor) -> Tensor | None:
    unguarded = _unguarded(weights)
    softmax = (unguarded or weights).producer(SoftmaxOp)
    if softmax is None or softmax.axis != weights.rank - 1 or op.transpose_lhs:
        return None
    builder = value.builder
    if (scores := _scores(builder[softmax.data], _MOST_MASKS)) is None or op in builder.unsettled:
        return None
    product, masks = scores.product, scores.masks
    fills = {mask.fill for mask in masks if mask.fill is not None}
    rows, columns = builder[product.result].dims[-2:]
    keys = weights.dims[-1], op.summed_sizes[1]
    if len(fills) > 1 or weights.dims[-2] != rows or columns not in keys:
        return None
    width = product.summed_sizes[0]
    query, query_scale = _unscaled(builder[product.lhs], width)
    key, key_scale = _unscaled(builder[product.rhs], width)
    learned = [scale for scale in scores.scales if not _multiplier(scale, width)]
    fixed = (_multiplier(scale, width) or 1 for scale in scores.scales)
    kept = [*(scale.tensor for scale in learned), *(mask.tensor for mask in masks)]
    if not claim(op, [query, key, value, *kept]):
        return None
    query = times(query, learned)
    return builder.emit(
        AttentionOp,
        query.move_axis(-1, -2) if product.transpose_lhs else query,
        key if product.transpose_rhs else key.move_axis(-1, -2),
        value.move_axis(-1, -2) if op.transpose_rhs else value,
        *(~mask.tensor if mask.hides_where else mask.tensor for mask in masks),
        scale=math.prod(fixed) * query_scale * key_scale,
        fill=fills.pop() if fills else -math.inf,
        nan_to_zero=unguarded is not None,
    )


@CANONICAL.on(AttentionOp)
def simplify_masks(
    op: AttentionOp, query: Tensor, key: Tensor, value: Tensor, *masks: Tensor
) -> Tensor | None:
    """A mask broadcasts by itself, and one that hides nothing goes."""
    kept = [before_broadcast(m) for m in masks if uniform_value(m) != int(m.dtype == BOOL)]
    if [mask.value for mask in kept] == list(op.masks):
        return None
    if (dims := settled_dims(op, query)) is None:
        return None
    return query.apply(AttentionOp, key, value, *kept, **op.plain_properties()).broadcast_to(dims)
