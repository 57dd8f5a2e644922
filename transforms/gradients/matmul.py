"""The gradient of a matrix product."""

from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.transforms.backward import GRADIENTS, Step

_Factor = tuple[Tensor, bool]
"""A matrix, and whether it is read transposed."""


@GRADIENTS.on(MatMulOp)
def matmul(step: Step[MatMulOp], lhs: Tensor, rhs: Tensor) -> list[Tensor | None]:
    flip_lhs, flip_rhs, cotangent = step.op.transpose_lhs, step.op.transpose_rhs, step.cotangent
    of_lhs = of_rhs = None
    if step.needs(lhs):
        of_lhs = _product((cotangent, False), (rhs, not flip_rhs), transposed=flip_lhs)
    if step.needs(rhs):
        if rhs.rank == 2 and not flip_lhs:
            # The batch joins the contraction, and no matrix is made for each of its members.
            lhs, cotangent = (
                t.reshape([volume(t.dims[:-1]), t.dims[-1]]) for t in (lhs, cotangent)
            )
        of_rhs = _product((lhs, not flip_lhs), (cotangent, False), transposed=flip_rhs)
    return [of_lhs, of_rhs]


def _product(first: _Factor, second: _Factor, transposed: bool) -> Tensor:
    if transposed:
        first, second = (second[0], not second[1]), (first[0], not first[1])
    return first[0].apply(MatMulOp, second[0], transpose_lhs=first[1], transpose_rhs=second[1])
