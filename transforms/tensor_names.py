"""Keeps the model's names for inner tensors true through rewrites, so that `wrt` can trust them."""

from collections.abc import Sequence

from xdsl.ir import Operation, OpResult, SSAValue

from tenon.dialects.base import TensorOp, inputs_of
from tenon.dialects.dtypes import FLOATS
from tenon.dialects.functions import RESULT_NAMES, set_tensor_name, tensor_name
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.constants import constant_of
from tenon.dialects.types import dtype_of

_DEEPEST_MATCH = 16


def update_tensor_names(op: Operation, values: Sequence[SSAValue], new: set[Operation]) -> None:
    """A name stays only on a tensor through which exactly its old readers are still computed.

    The gradient at a tensor that a rewrite has bypassed would silently lack a part.
    """
    read = (operand for new_op in new for operand in inputs_of(new_op))
    reused = {value for value in (*read, *values) if value.owner not in new}
    reached: set[SSAValue] = set()
    bypassed: dict[SSAValue, bool] = {}

    def leads_to_reused(value: SSAValue, depth: int) -> bool:
        if value in reused:
            reached.add(value)
            return True
        if value not in bypassed:
            owner = value.owner
            goes_on = isinstance(owner, TensorOp) and depth > 0 and dtype_of(value) in FLOATS
            operands = owner.operands if goes_on and isinstance(owner, Operation) else ()
            bypassed[value] = sum(leads_to_reused(operand, depth - 1) for operand in operands) > 0
        return bypassed[value]

    for operand in op.operands:
        if not leads_to_reused(operand, _DEEPEST_MATCH) and _is_literal(operand):
            forget_name(operand)
    for value in (*(v for v, is_bypassed in bypassed.items() if is_bypassed), *reused - reached):
        forget_name(value)
    for result, value in zip(op.results, values, strict=True):
        if RESULT_NAMES in op.attributes and isinstance(value, OpResult) and value.op in new:
            set_tensor_name(value, tensor_name(result))


def _is_literal(value: SSAValue) -> bool:
    """Whether a rewrite can use its value without reading it."""
    owner = value.owner
    return constant_of(owner.data if isinstance(owner, BroadcastToOp) else value) is not None


def forget_name(value: SSAValue) -> None:
    if isinstance(value, OpResult) and RESULT_NAMES in value.op.attributes:
        set_tensor_name(value, None)
