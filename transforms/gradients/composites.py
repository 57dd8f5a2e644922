"""Gradients of attention, RMS norm and SiLU."""

from tenon.dialects.decompositions import at_least_f32, attention_weights, root_mean_square, scaled
from tenon.dialects.dtypes import BOOL
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.composites import RmsNormOp, SiluOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.unary import SigmoidOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.backward import GRADIENTS, Step


@GRADIENTS.on(AttentionOp)
def attention(
    step: Step[AttentionOp], query: Tensor, key: Tensor, value: Tensor, *masks: Tensor
) -> list[Tensor | None]:
    op, cotangent = step.op, step.cotangent
    weights = attention_weights(op, query, key, *masks)
    # Softmax's rule sums over the keys. The same sum over the result's width reads far less.
    expectation = (cotangent * step.result).sum([-1], keepdims=True)
    of_scores = weights * (cotangent.apply(MatMulOp, value, transpose_rhs=True) - expectation)
    of_masks: list[Tensor | None] = []
    for mask in reversed(masks):
        of_masks.append(None if mask.dtype == BOOL else of_scores)
        if mask.dtype == BOOL:
            of_scores = mask.where(of_scores, 0)
    return [
        scaled(of_scores @ key, op.scale),
        of_scores.apply(MatMulOp, scaled(query, op.scale), transpose_lhs=True),
        weights.apply(MatMulOp, cotangent, transpose_lhs=True),
        *reversed(of_masks),
    ]


@GRADIENTS.on(RmsNormOp)
def rms_norm(step: Step[RmsNormOp], data: Tensor) -> Tensor:
    cotangent, normalized = at_least_f32(step.cotangent), at_least_f32(step.result)
    along = (cotangent * normalized).mean(step.op.axes, keepdims=True)
    magnitude = root_mean_square(step.op, at_least_f32(data))
    return ((cotangent - normalized * along) / magnitude).cast(data.dtype)


@GRADIENTS.on(SiluOp)
def silu(step: Step[SiluOp], x: Tensor) -> Tensor:
    gate = x.apply(SigmoidOp)
    return step.cotangent * (gate * (1 + x * (1 - gate)))
