"""Ops that move nothing go, and transposes merge with their neighbours."""

from collections.abc import Sequence

from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.movement import IdentityOp, TransposeOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.editing import has_fixed_type
from tenon.transforms.matching import sole_producer
from tenon.transforms.patterns import CANONICAL


@CANONICAL.on(IdentityOp)
def drop_identity(op: IdentityOp, data: Tensor) -> Tensor | None:
    converts_type = op.result.type != data.value.type and has_fixed_type(op.result)
    return None if op.label or converts_type else data


@CANONICAL.on(TransposeOp)
def merge_transposes(op: TransposeOp, data: Tensor) -> Tensor | None:
    if inner := data.producer(TransposeOp):
        return data.builder[inner.data].transpose(inner.permutation[i] for i in op.permutation)
    return None


@CANONICAL.on(TransposeOp)
def transpose_to_reshape(op: TransposeOp, data: Tensor) -> Tensor | None:
    """Where only axes of size 1 change places, the elements keep their order."""
    dims = data.dims
    moved = [axis for axis in op.permutation if dims[axis] != 1]
    return data.reshape([dims[axis] for axis in op.permutation]) if moved == sorted(moved) else None


def _swaps_last_axes(permutation: Sequence[int]) -> bool:
    rank = len(permutation)
    return tuple(permutation) == (*range(rank - 2), rank - 1, rank - 2)


@CANONICAL.on(MatMulOp)
def read_operand_transposed(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    def source(operand: Tensor, is_transposed: bool) -> tuple[Tensor, bool]:
        inner = operand.producer(TransposeOp)
        if inner and _swaps_last_axes(inner.permutation):
            return operand.builder[inner.data], not is_transposed
        return operand, is_transposed

    left, flip_left = source(lhs, op.transpose_lhs)
    right, flip_right = source(rhs, op.transpose_rhs)
    if left is lhs and right is rhs:
        return None
    return left.apply(MatMulOp, right, transpose_lhs=flip_left, transpose_rhs=flip_right)


@CANONICAL.on(TransposeOp)
def transpose_product(op: TransposeOp, data: Tensor) -> Tensor | None:
    """`(a @ b).T` is `b.T @ a.T`."""
    product = sole_producer(data, MatMulOp)
    if product is None or not _swaps_last_axes(op.permutation):
        return None
    lhs, rhs = data.builder[product.lhs], data.builder[product.rhs]
    flags = {"transpose_lhs": not product.transpose_rhs, "transpose_rhs": not product.transpose_lhs}
    return rhs.apply(MatMulOp, lhs, **flags)
