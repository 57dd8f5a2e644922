"""Broadcasts happen as late as they can, and the sums that undo them name their axes."""

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import Dim, can_equal, if_equal
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.registry import tensor_ops
from tenon.dialects.tenon.broadcasts import (
    BroadcastToLikeOp,
    BroadcastToOp,
    CollapseSumLikeOp,
    CollapseSumToOp,
)
from tenon.dialects.tenon.movement import TransposeOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeOp
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import with_axis
from tenon.transforms.matching import (
    before_broadcast,
    is_single,
    operand_of,
    settled_dims,
    stretched_to_result,
)
from tenon.transforms.patterns import CANONICAL, result_dims

ELEMENTWISE_OPS = [op for op in tensor_ops("tenon") if issubclass(op, ElementwiseOp)]


@CANONICAL.on(BroadcastToLikeOp)
def resolve_broadcast_like(op: BroadcastToLikeOp, data: Tensor, like: Tensor) -> Tensor:
    return data.broadcast_to(like.dims)


@CANONICAL.on(BroadcastToOp)
def drop_broadcast(op: BroadcastToOp, data: Tensor, shape: Tensor) -> Tensor | None:
    """A broadcast that stretches no axis is at most a reshape."""
    dims = result_dims(op)
    if dims is None or dims != (1,) * (len(dims) - data.rank) + data.dims:
        return None
    return data.reshape(dims)


@CANONICAL.on(BroadcastToOp)
def merge_broadcasts(op: BroadcastToOp, data: Tensor, shape: Tensor) -> Tensor | None:
    source = operand_of(data, BroadcastToOp)
    return source and stretched_to_result(op, source)


@CANONICAL.on(*ELEMENTWISE_OPS)
def broadcast_after_computing(op: ElementwiseOp, *operands: Tensor) -> Tensor | None:
    """The op broadcasts by itself, and may then have fewer elements to compute."""
    sources = list(map(before_broadcast, operands))
    if all(source is operand for source, operand in zip(sources, operands, strict=True)):
        return None
    return stretched_to_result(
        op, sources[0].apply(type(op), *sources[1:], **op.plain_properties())
    )


@CANONICAL.on(ReshapeOp, DynamicReshapeOp, TransposeOp)
def move_filled_tensor(op: TensorOp, data: Tensor, *_: Tensor) -> Tensor | None:
    """Moving the elements of a tensor that repeats one value only changes its shape."""
    value = operand_of(data, BroadcastToOp)
    if value is None or not is_single(value) or (dims := settled_dims(op, data)) is None:
        return None
    return value.reshape(()).broadcast_to(dims)


@CANONICAL.on(CollapseSumLikeOp, CollapseSumToOp)
def collapse_to_sums(
    op: CollapseSumLikeOp | CollapseSumToOp, data: Tensor, target: Tensor
) -> Tensor | None:
    if (dims := result_dims(op)) is None:
        return None
    added = data.rank - len(dims)
    wanted = dict(enumerate(dims, added))
    stretched = [axis for axis, size in wanted.items() if size == 1 and data.dims[axis] != 1]
    summed = data.sum([*range(added), *stretched], keepdims=bool(stretched))
    summed = summed.squeeze(*range(summed.rank - len(dims)))
    for axis, size in enumerate(dims):
        if _may_be_stretched(size, full := summed.dims[axis]):
            # Only run time knows. Split the axis into (copies, size), and sum the copies.
            copies = if_equal(size, 1, full, 1)
            summed = summed.reshape(with_axis(summed.dims, axis, copies, size)).sum([axis])
    return summed.reshape(dims)


def _may_be_stretched(size: Dim, full: Dim) -> bool:
    if size == full or not can_equal(size, 1):
        return False
    condition = Condition(size, Relation.STRETCHES_TO, full)
    return condition.simplified().relation in (Relation.STRETCHES_TO, Relation.BROADCASTS_WITH)
