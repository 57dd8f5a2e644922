"""Log-softmax, for which TensorRT has no layer."""

from tenon.dialects.decompositions import at_least_f32
from tenon.dialects.formulas import log1p
from tenon.dialects.tenon.normalization import LogSoftmaxOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.legalize import LOWERING


@LOWERING.on(LogSoftmaxOp)
def log_softmax(op: LogSoftmaxOp, data: Tensor) -> Tensor:
    wide, axes = at_least_f32(data), [op.axis]
    shifted = wide - wide.reduce("max", axes, keepdims=True)
    # The peak's own 1 stays out of the sum, where it would round the other terms away.
    peaks = shifted.equals(0).cast(wide.dtype)
    ties = peaks.sum(axes, keepdims=True) - 1
    others = (shifted.exp() - peaks).sum(axes, keepdims=True) + ties
    return (shifted - log1p(others)).cast(data.dtype)
