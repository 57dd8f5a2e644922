"""The lowering passes."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tenon.dialects.functions import entry_function, functions_in
from tenon.dialects.requirements import record_requirements
from tenon.lowering.legalize import legalize
from tenon.lowering.partition import engines_in, partition
from tenon.lowering.shape_layers import lower_shapes_and_constants
from tenon.transforms.canonicalize import FreezeWeightsPass
from tenon.transforms.editing import erase_dead


@dataclass(frozen=True)
class LowerToTrtPass(ModulePass):
    """Lowers ops to layers in place. An op that TensorRT cannot take stays, with the reason."""

    name = "tenon-lower-to-trt"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        FreezeWeightsPass().apply(ctx, op)
        for function in functions_in(op):
            record_requirements(function)
            legalize(function)
            lower_shapes_and_constants(function)


@dataclass(frozen=True)
class PartitionPass(ModulePass):
    """Lowers the entry function to host ops, and calls of functions that are one engine each."""

    name = "tenon-partition"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        FreezeWeightsPass().apply(ctx, op)
        function = entry_function(op)
        record_requirements(function)
        legalize(function)
        partition(function)
        erase_dead(list(function.walk()))
        for engine in engines_in(op):
            lower_shapes_and_constants(engine)
