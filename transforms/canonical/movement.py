"""Ops that move nothing go, and chains of moves merge."""

from tenon.dialects.tenon.movement import IdentityOp, TransposeOp
from tenon.dialects.tenon.unary import CastOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.editing import has_fixed_type
from tenon.transforms.patterns import CANONICAL


@CANONICAL.on(IdentityOp)
def drop_identity(op: IdentityOp, data: Tensor) -> Tensor | None:
    converts_type = op.result.type != data.value.type and has_fixed_type(op.result)
    return None if op.label or converts_type else data


@CANONICAL.on(CastOp)
def drop_cast(op: CastOp, data: Tensor) -> Tensor | None:
    return data if op.dtype == data.dtype else None


@CANONICAL.on(TransposeOp)
def merge_transposes(op: TransposeOp, data: Tensor) -> Tensor | None:
    if inner := data.producer(TransposeOp):
        return data.builder[inner.data].transpose(inner.permutation[i] for i in op.permutation)
    return data if op.permutation == tuple(range(data.rank)) else None
