"""The default pipelines."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tenon.transforms.canonicalize import CanonicalizePass, FreezeWeightsPass
from tenon.transforms.grad import ExpandGradPass


@dataclass(frozen=True)
class OptimizePass(ModulePass):
    """The default pipeline. With `freeze`, the weights become constants first."""

    name = "tenon-optimize"

    freeze: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        ExpandGradPass().apply(ctx, op)
        if self.freeze:
            FreezeWeightsPass().apply(ctx, op)
        CanonicalizePass().apply(ctx, op)
