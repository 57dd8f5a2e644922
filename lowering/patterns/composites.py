"""Attention, RMS norm and SiLU become the chains of layers that TensorRT fuses.

Attention does not use `IAttention`. The builders of TensorRT-RTX 1.4 and 1.7 fail on it when the
scaled query has a second reader, as it has in a gradient, and its fully masked rows are undefined.
"""

from tenon.dialects.decompositions import DECOMPOSITIONS
from tenon.dialects.dtypes import BF16, F16
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.unary import IsNanOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.legalize import LOWERING


@LOWERING.on(AttentionOp)
def guard_after_fused_attention(
    op: AttentionOp, query: Tensor, key: Tensor, value: Tensor, *masks: Tensor
) -> Tensor | None:
    """16-bit floats have a fused kernel, which a select on the weights would rule out."""
    if not op.nan_to_zero or query.dtype not in (F16, BF16):
        return None
    attended = query.apply(AttentionOp, key, value, *masks, scale=op.scale, fill=op.fill)
    # Weights of 0 give 0, or NaN in a column of values that are not all finite.
    return attended.apply(IsNanOp).where((value * 0).sum([-2], keepdims=True), attended)


for op_type, decomposition in DECOMPOSITIONS.items():
    LOWERING.on(op_type)(decomposition)
