"""The default pipelines."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tenon.dialects.functions import functions_in
from tenon.dialects.garbage import collector_paused
from tenon.transforms.canonicalize import FreezeWeightsPass, canonicalize, simplify
from tenon.transforms.grad import ExpandGradPass
from tenon.transforms.speed.siblings import merge_siblings
from tenon.transforms.speed.weights import SPEED
from tenon.transforms.speed.widths import ALIGNMENT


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
    """Rearranges the dense layers of an optimized module for TensorRT. It comes after `grad`."""

    name = "tenon-speed"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            if len(function.body.blocks) == 1:
                canonicalize(function, SPEED)
                merge_siblings(function)
                canonicalize(function, ALIGNMENT)
