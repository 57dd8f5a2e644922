"""The lowering passes."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tenon.dialects.functions import entry_function, functions_in
from tenon.dialects.garbage import collector_paused
from tenon.dialects.requirements import record_requirements
from tenon.lowering.builder_faults import avoid_dynamic_resizes, zeros_from_unread_inputs
from tenon.lowering.guards import report_status
from tenon.lowering.legalize import legalize
from tenon.lowering.merging import merge_layers
from tenon.lowering.partition import partition, require_no_fallback
from tenon.lowering.shape_layers import lower_shapes_and_constants
from tenon.transforms.canonicalize import FreezeWeightsPass


@dataclass(frozen=True)
class LowerToTrtPass(ModulePass):
    """Lowers ops to layers in place. An op that TensorRT cannot take stays, with the reason."""

    name = "tenon-lower-to-trt"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        FreezeWeightsPass().apply(ctx, op)
        for function in functions_in(op):
            record_requirements(function)
            legalize(function)
            merge_layers(function)
            avoid_dynamic_resizes(function)
            lower_shapes_and_constants(function)


@dataclass(frozen=True)
class PartitionPass(ModulePass):
    """Lowers the entry function to host ops, and calls of functions that are one engine each.

    With `require_full`, an op that stays on the host is an error. With `check_indices`, an engine
    reports an index that is out of range through one more output.
    """

    name = "tenon-partition"

    require_full: bool = False
    check_indices: bool = True

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        FreezeWeightsPass().apply(ctx, op)
        function = entry_function(op)
        record_requirements(function)
        legalize(function, self.check_indices)
        if self.require_full:
            require_no_fallback(function)
        merge_layers(function)
        for engine, call in partition(function):
            avoid_dynamic_resizes(engine)
            report_status(engine, call, *zeros_from_unread_inputs(engine))
            lower_shapes_and_constants(engine)
