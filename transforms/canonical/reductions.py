"""Reductions that combine nothing go, and the others take the shape that their readers want."""

from tenon.dialects.tenon.reductions import ReduceOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp, DynamicReshapeOp, ReshapeOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.matching import settled_dims, sole_producer
from tenon.transforms.patterns import CANONICAL


@CANONICAL.on(ReduceOp)
def drop_reduction_of_one(op: ReduceOp, data: Tensor) -> Tensor | None:
    if any(data.dims[axis] != 1 for axis in op.axes):
        return None
    return data if op.keepdims else data.squeeze(*op.axes)


@CANONICAL.on(ReshapeOp, DynamicReshapeOp)
def reshape_by_keepdims(op: AnyReshapeOp, data: Tensor, *_: Tensor) -> Tensor | None:
    if (inner := sole_producer(data, ReduceOp)) is None:
        return None
    dims = settled_dims(op, data)
    toggled = data.builder[inner.data].reduce(inner.kind, inner.axes, not inner.keepdims)
    return toggled if toggled.dims == dims else None
