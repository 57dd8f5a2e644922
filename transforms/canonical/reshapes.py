"""Reshapes merge, and take their most static form."""

from tenon.dialects.tenon.reshapes import AnyReshapeOp, DynamicReshapeOp, ReshapeLikeOp, ReshapeOp
from tenon.dialects.tensor import Tensor, static_target
from tenon.transforms.matching import operand_of
from tenon.transforms.patterns import CANONICAL, result_dims

_RESHAPES = (ReshapeOp, DynamicReshapeOp, ReshapeLikeOp)


@CANONICAL.on(*_RESHAPES)
def merge_reshapes(op: AnyReshapeOp, data: Tensor, *_: Tensor) -> Tensor | None:
    source = operand_of(data, AnyReshapeOp)
    if source is None or (dims := result_dims(op)) is None:
        return None
    return source.reshape(dims)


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
