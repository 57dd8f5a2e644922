"""Rewrites a function to a fixed point.

Each sweep visits the ops once, in order, and for each refines its types, folds it, applies a
pattern or merges it with its twin. So a fact about shapes reaches the end of the function in one
sweep, where xDSL's worklist would visit an op again for each path that leads to it.
"""

import math
from collections import ChainMap
from collections.abc import Callable, Hashable, MutableMapping, Sequence
from typing import TypeAlias

from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation
from xdsl.rewriter import InsertPoint

from tenon.dialects.base import TensorOp
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.checks import Check
from tenon.dialects.folding import FOLD_LIMIT
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tenon import binary
from tenon.dialects.tenon.constants import ConstantOp, DataOp
from tenon.dialects.tenon.control import AnyLoopOp, ControlOp
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.conditions import Ledger
from tenon.transforms.editing import (
    erase_dead,
    redirect,
    refine_carried_types,
    refine_types,
    replace_op,
    settle_signature,
)
from tenon.transforms.tensor_names import forget_name
from tenon.transforms.wide_ops import parked_operands

Rewrite: TypeAlias = Callable[[Operation, TensorBuilder], Sequence[Tensor] | None]
_Twins: TypeAlias = MutableMapping[Hashable, TensorOp]

_COMMUTATIVE = {binary.AddOp, binary.MulOp, binary.AndOp, binary.OrOp, binary.EqualOp}


@collector_paused()
def rewrite_function(
    function: FuncOp, rewrite: Rewrite, infer_types: bool = True, ledger: Ledger | None = None
) -> None:
    """Without `infer_types`, the ops that stay keep their types and are not folded.

    A `ledger` takes the ops' conditions. Patterns cannot see past an op that has any other.
    """
    for block in function.body.blocks:
        erase_dead(list(block.walk()))
        sweeper = _Sweeper(TensorBuilder(InsertPoint.at_end(block)), rewrite, infer_types, ledger)
        while sweeper.sweep(block, {}):
            pass
    if len(function.body.blocks) == 1 and isinstance(function.body.block.last_op, ReturnOp):
        settle_signature(function)


class _Sweeper:
    def __init__(
        self, builder: TensorBuilder, rewrite: Rewrite, infer_types: bool, ledger: Ledger | None
    ) -> None:
        self.builder, self.rewrite = builder, rewrite
        self.infer_types, self.ledger = infer_types, ledger

    def sweep(self, block: Block, twins: _Twins) -> bool:
        changed = False
        pending = list(block.ops)[::-1]
        with parked_operands(pending) as restore:
            while pending:
                op = pending.pop()
                if op.parent is not block:
                    continue
                restore(op)
                if self.infer_types and isinstance(op, AnyLoopOp):
                    changed |= refine_carried_types(op, self.builder)
                for region in op.live_regions() if isinstance(op, ControlOp) else op.regions:
                    for inner in region.blocks:
                        # The region of a foreign op may be isolated from the values around it.
                        visible = ChainMap({}, twins if isinstance(op, TensorOp) else {})
                        changed |= self.sweep(inner, visible)
                self.builder.move_before(op)
                changed |= self._visit(op, twins)
                pending += reversed(self.builder.created)
        return changed

    def _visit(self, op: Operation, twins: _Twins) -> bool:
        builder, replacement, changed = self.builder, None, False
        if self.infer_types and isinstance(op, TensorOp) and not isinstance(op, DataOp):
            specs = op.infer(check := Check(op))
            changed = self._settle(op, check) | refine_types(op, specs, builder)
            if not (isinstance(op, IdentityOp) and op.label):
                replacement = builder.fold(op, specs)
        if new := replacement or self.rewrite(op, builder):
            replace_op(op, [tensor.value for tensor in new], builder)
            return True
        return self._merge(op, twins) or changed

    def _settle(self, op: TensorOp, check: Check) -> bool:
        """Tells whether a condition is new, and so may simplify the ops that came before."""
        if self.ledger is None:
            return False
        count, requirements = len(self.ledger), check.requirements()
        if not requirements or self.ledger.settle(op, requirements):
            self.builder.unsettled.discard(op)
        else:
            self.builder.unsettled.add(op)
        return len(self.ledger) > count

    def _merge(self, op: Operation, twins: _Twins) -> bool:
        if not isinstance(op, TensorOp) or op.regions or not op.results or not op.REPEATS:
            return False
        twin = twins.get(key := _twin_key(op))
        if twin is None or twin.parent is None or twin is op:
            twins[key] = op
            return False
        if isinstance(op, IdentityOp) and op.result_types != twin.result_types:
            return False
        for result in twin.results:
            forget_name(result)
        redirect(op, twin.results, self.builder)
        return True


def _twin_key(op: TensorOp) -> Hashable:
    # An exporter repeats a table in each layer that reads it, and each fold makes a new array.
    if isinstance(op, ConstantOp) and op.data.key is not None:
        data = op.data
        if math.prod(data.shape) <= FOLD_LIMIT and data.loaded is not None:
            return data.contents
    operands = frozenset(op.operands) if type(op) in _COMMUTATIVE else tuple(op.operands)
    return type(op), operands, *map(op.properties.get, op.PLAIN_PROPERTIES)
