"""The gradient of log-softmax."""

from tenon.dialects.tenon.normalization import LogSoftmaxOp, SoftmaxOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.backward import GRADIENTS, Step


@GRADIENTS.on(LogSoftmaxOp)
def log_softmax(step: Step[LogSoftmaxOp], data: Tensor) -> Tensor:
    total = step.cotangent.sum([step.op.axis], keepdims=True)
    return step.cotangent - data.apply(SoftmaxOp, axis=step.op.axis) * total
