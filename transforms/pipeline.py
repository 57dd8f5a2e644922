"""The default pipelines."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from tenon.dialects.functions import functions_in
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tenon.control import LoopOp
from tenon.transforms.canonicalize import FreezeWeightsPass, canonicalize, simplify
from tenon.transforms.driver import rewrite_function
from tenon.transforms.grad import ExpandGradPass
from tenon.transforms.speed.heads import split_heads_once
from tenon.transforms.speed.lengths import pad_odd_lengths
from tenon.transforms.speed.loops import batch_loop_products
from tenon.transforms.speed.siblings import merge_siblings
from tenon.transforms.speed.sums import PADDED_SUMS
from tenon.transforms.speed.weights import LATE, SPEED


@dataclass(frozen=True)
class OptimizePass(ModulePass):
    """The default pipeline. With `freeze`, the weights become constants first."""

    name = "tenon-optimize"

    freeze: bool = False

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        ExpandGradPass().apply(ctx, op)
        if self.freeze:
            FreezeWeightsPass().apply(ctx, op)
        for function in functions_in(op):
            simplify(function)


@dataclass(frozen=True)
class SpeedPass(ModulePass):
    """Rearranges an optimized module's products and sums for TensorRT. It comes after `grad`."""

    name = "tenon-speed"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            if len(function.body.blocks) == 1:
                batch_loop_products(function)
                canonicalize(function, SPEED)
                merge_siblings(function)
                split_heads_once(function)
                canonicalize(function, LATE)
                pad_odd_lengths(function)


def speed_up_for_numpy(function: FuncOp) -> None:
    """The speed rewrites that need no builder to fold new weights."""
    if any(isinstance(op, LoopOp) for op in function.body.ops):
        batch_loop_products(function)
        canonicalize(function)
    rewrite_function(function, PADDED_SUMS.rewrite, infer_types=False)
