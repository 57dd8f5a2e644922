"""A selected element passes its cotangent back to where it came from."""

from tenon.dialects.selecting import put_along
from tenon.dialects.tenon.selection import NonZeroOp, TopKOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.backward import GRADIENTS, Step, inactive

inactive(NonZeroOp)


@GRADIENTS.on(TopKOp)
def top_k(step: Step[TopKOp], data: Tensor, count: Tensor) -> Tensor:
    indices = step.builder[step.op.indices]
    return put_along(data.full_like(0), indices, step.cotangent, step.op.axis)
