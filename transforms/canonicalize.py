"""The passes that simplify a module."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tenon.dialects.functions import functions_in
from tenon.dialects.requirements import record_requirements
from tenon.dialects.tenon.constants import ConstantOp, WeightOp
from tenon.transforms.driver import rewrite_function
from tenon.transforms.editing import erase_dead
from tenon.transforms.patterns import CANONICAL


def canonicalize(function: FuncOp) -> None:
    erase_dead(list(function.walk()))
    if len(function.body.blocks) == 1:
        record_requirements(function)
    rewrite_function(function, CANONICAL.rewrite)


def freeze(weight: WeightOp) -> ConstantOp:
    """Makes the weight a constant for all its readers at once. It loses its name."""
    constant = ConstantOp.create(
        result_types=weight.result_types,
        properties={"data": weight.properties["data"]},
        location=weight.location,
    )
    Rewriter.replace_op(weight, constant)
    return constant


@dataclass(frozen=True)
class CanonicalizePass(ModulePass):
    """Refines types, folds, applies the canonical patterns, and removes twins and dead ops."""

    name = "tenon-canonicalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            canonicalize(function)


@dataclass(frozen=True)
class FreezeWeightsPass(ModulePass):
    """Turns weights into constants, which may fold but can no longer be named in `wrt`."""

    name = "tenon-freeze-weights"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for weight in [inner for inner in op.walk() if isinstance(inner, WeightOp)]:
            freeze(weight)
