"""Recognizes log-softmax, whose spelt-out form rounds the logarithm of a likely class to 0."""

from tenon.dialects.tenon.binary import SubOp
from tenon.dialects.tenon.normalization import LogSoftmaxOp
from tenon.dialects.tenon.reductions import ReduceOp
from tenon.dialects.tenon.unary import ExpOp, LogOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.patterns import CANONICAL


@CANONICAL.on(SubOp)
def recognize_log_softmax(op: SubOp, shifted: Tensor, logarithm: Tensor) -> Tensor | None:
    """`s - log(sum(exp(s)))`, where `s = x - max(x)`."""
    shift, log = shifted.producer(SubOp), logarithm.producer(LogOp)
    if shift is None or log is None:
        return None
    peak, total = shift.rhs.owner, log.data.owner
    if not isinstance(peak, ReduceOp) or not isinstance(total, ReduceOp):
        return None
    if (peak.kind, total.kind) != ("max", "sum") or not (peak.keepdims and total.keepdims):
        return None
    exp = total.data.owner
    if not isinstance(exp, ExpOp) or exp.data is not shifted.value or peak.data is not shift.lhs:
        return None
    if len(peak.axes) != 1 or peak.axes != total.axes:
        return None
    return shifted.builder[shift.lhs].apply(LogSoftmaxOp, axis=peak.axes[0])
