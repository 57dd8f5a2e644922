"""Reshapes and broadcasts take their most static form."""

from tenon.dialects.dims import Dim, can_equal, if_equal
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.tenon.broadcasts import (
    BroadcastToLikeOp,
    BroadcastToOp,
    CollapseSumLikeOp,
    CollapseSumToOp,
)
from tenon.dialects.tenon.reshapes import AnyReshapeOp, DynamicReshapeOp, ReshapeLikeOp, ReshapeOp
from tenon.dialects.tensor import Tensor, static_target
from tenon.dialects.types import with_axis
from tenon.transforms.patterns import CANONICAL, result_dims

_RESHAPES = (ReshapeOp, DynamicReshapeOp, ReshapeLikeOp)


@CANONICAL.on(*_RESHAPES)
def merge_reshapes(op: AnyReshapeOp, data: Tensor, *_: Tensor) -> Tensor | None:
    inner = data.producer(AnyReshapeOp)
    if inner is None or (dims := result_dims(op)) is None:
        return None
    return data.builder[inner.operands[0]].reshape(dims)


@CANONICAL.on(*_RESHAPES)
def resolve_reshape(op: AnyReshapeOp, data: Tensor, *others: Tensor) -> Tensor | None:
    """Drops a reshape that changes nothing, and states the target of any other in sizes."""
    if (dims := result_dims(op)) is None:
        return None
    target = static_target(data.dims, dims)
    if isinstance(op, ReshapeOp):
        is_resolved = op.target == target and op.allowzero == (0 in dims) and not op.reverse
    elif isinstance(op, DynamicReshapeOp):
        is_resolved = target is None and op.allowzero and others[0].elements == dims
    else:
        is_resolved = False
    return None if is_resolved and dims != data.dims else data.reshape(dims)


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
    return condition.simplified().relation is Relation.STRETCHES_TO
