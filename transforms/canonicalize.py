"""The passes that simplify a module."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.functions import functions_in
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tenon.constants import DimsOp, WeightOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.canonical.shapes import narrow_dims
from tenon.transforms.conditions import Ledger
from tenon.transforms.driver import rewrite_function
from tenon.transforms.editing import freeze, name_input_dims
from tenon.transforms.patterns import CANONICAL, PatternSet
from tenon.transforms.unread_rows import drop_unread_rows
from tenon.transforms.wide_ops import parked_readers


@collector_paused()
def canonicalize(function: FuncOp, more: PatternSet | None = None) -> None:
    """Applies the canonical patterns, and where none matches those in `more`."""
    if len(function.body.blocks) != 1:
        rewrite_function(function, CANONICAL.rewrite)
        return
    name_input_dims(function)
    ledger = Ledger(function)
    ledger.settle_dead_ops()

    def rewrite(op: Operation, builder: TensorBuilder) -> Sequence[Tensor] | None:
        narrowed = isinstance(op, DimsOp) and narrow_dims(op, builder, ledger.ranges)
        if narrowed:
            return [narrowed]
        return CANONICAL.rewrite(op, builder) or (more.rewrite(op, builder) if more else None)

    rewrite_function(function, rewrite, ledger=ledger)
    ledger.save()


@collector_paused()
def simplify(function: FuncOp) -> None:
    """The canonical form, without the rows that nothing reads."""
    canonicalize(function)
    while len(function.body.blocks) == 1 and drop_unread_rows(function):
        canonicalize(function)


@dataclass(frozen=True)
class CanonicalizePass(ModulePass):
    """Refines types, folds, applies the canonical patterns, and removes twins and dead ops."""

    name = "tenon-canonicalize"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            canonicalize(function)


@dataclass(frozen=True)
class FreezeWeightsPass(ModulePass):
    """Turns weights into constants, which may fold but can no longer be named in `wrt`."""

    name = "tenon-freeze-weights"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        weights = [inner for inner in op.walk() if isinstance(inner, WeightOp)]
        with parked_readers(weight.result for weight in weights):
            for weight in weights:
                freeze(weight)
