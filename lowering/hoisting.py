"""Moves ops out of a branch or a loop."""

from collections.abc import Callable

from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter


def hoist(is_chosen: Callable[[Operation], bool], outer: Operation) -> list[Operation]:
    """Moves the chosen ops that read only outer values, and gives those that must stay."""
    staying = []
    for op in list(filter(is_chosen, outer.walk())):
        if op.parent is None or any(outer.is_ancestor(value.owner) for value in op.operands):
            staying.append(op)
        else:
            Rewriter.insert_op(op.parent.detach_op(op), InsertPoint.before(outer))
    return staying
