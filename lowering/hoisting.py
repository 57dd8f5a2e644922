"""Moves ops out of a branch or a loop."""

from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter


def hoist(op_type: type[Operation], outer: Operation) -> list[Operation]:
    """Moves the ops of a type that read only outer values, and gives those that must stay."""
    staying = []
    for op in [inner for inner in outer.walk() if isinstance(inner, op_type)]:
        if op.parent is None or any(outer.is_ancestor(value.owner) for value in op.operands):
            staying.append(op)
        else:
            Rewriter.insert_op(op.parent.detach_op(op), InsertPoint.before(outer))
    return staying
