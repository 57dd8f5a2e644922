"""Whole ops in terms of simpler ones, for a target that lacks them and for their gradients."""

from collections.abc import Callable, Sequence

import numpy as np

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import BOOL, F32
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.composites import RmsNormOp, SiluOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.tenon.unary import IsNanOp, SigmoidOp
from tenon.dialects.tensor import Tensor


def scaled(tensor: Tensor, factor: float) -> Tensor:
    return tensor if factor == 1 else tensor * factor


def plain_factors(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> tuple[Tensor, Tensor]:
    """With the op's transposes applied."""
    return (
        lhs.move_axis(-1, -2) if op.transpose_lhs else lhs,
        rhs.move_axis(-1, -2) if op.transpose_rhs else rhs,
    )


def attention_weights(op: AttentionOp, query: Tensor, key: Tensor, *masks: Tensor) -> Tensor:
    # TensorRT fuses attention only if the scale comes before the product.
    scores = scaled(query, op.scale).apply(MatMulOp, key, transpose_rhs=True)
    for mask in masks:
        scores = mask.where(scores, op.fill) if mask.dtype == BOOL else scores + mask
    weights = scores.apply(SoftmaxOp, axis=scores.rank - 1)
    return weights.apply(IsNanOp).where(0, weights) if op.nan_to_zero else weights


def attention(op: AttentionOp, query: Tensor, key: Tensor, value: Tensor, *masks: Tensor) -> Tensor:
    return attention_weights(op, query, key, *masks) @ value


def masked_attention(
    query: Tensor, key: Tensor, value: Tensor, masks: Sequence[Tensor], scale: float
) -> Tensor:
    """Attention as ONNX and PyTorch define it: a query that the masks leave no key gives zeros."""
    if not masks:
        return query.apply(AttentionOp, key, value, scale=scale)
    zero = query.builder.scalar(0, query.dtype)
    first, *others = (mask.where(zero, -np.inf) if mask.dtype == BOOL else mask for mask in masks)
    bias = sum(others, first.with_rank(query.rank))
    is_blocked = bias.reduce("max", [-1], keepdims=True).equals(-np.inf)
    attended = query.apply(AttentionOp, key, value, is_blocked.where(0, bias), scale=scale)
    return is_blocked.where(0, attended)


def at_least_f32(tensor: Tensor) -> Tensor:
    return tensor.cast(F32) if tensor.dtype.itemsize < F32.itemsize else tensor


def root_mean_square(op: RmsNormOp, wide: Tensor) -> Tensor:
    return ((wide * wide).mean(op.axes, keepdims=True) + op.epsilon).sqrt()


def rms_norm(op: RmsNormOp, data: Tensor) -> Tensor:
    wide = at_least_f32(data)
    return (wide / root_mean_square(op, wide)).cast(data.dtype)


def silu(op: SiluOp, x: Tensor) -> Tensor:
    return x * x.apply(SigmoidOp)


DECOMPOSITIONS: dict[type[TensorOp], Callable[..., Tensor]] = {
    AttentionOp: attention,
    RmsNormOp: rms_norm,
    SiluOp: silu,
}
"""Each takes the op, then its operands."""
