"""Turning modules into things that run."""

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.errors import unknown_name
from tenon.lowering.passes import PartitionPass
from tenon.lowering.profiles import Span
from tenon.optimizing import transformed
from tenon.runtime.building import build_plan
from tenon.runtime.model import CompiledModel
from tenon.runtime.plan import Plan
from tenon.transforms.pipeline import OptimizePass


def compile(module: ModuleOp, backend: str = "numpy") -> CompiledModel:
    """A function from named inputs to named outputs."""
    lowering = {"numpy": [], "trt-sim": [PartitionPass()]}
    if backend not in lowering:
        raise unknown_name("back end", backend, lowering)
    return CompiledModel(
        transformed(module, OptimizePass(freeze=True), *lowering[backend]), backend
    )


def build(
    module: ModuleOp,
    dims: Mapping[str, Span] | None = None,
    examples: Sequence[Mapping[str, Any]] = (),
) -> Plan:
    """Builds the module's engines, for the sizes in `dims` or those that `examples` span."""
    partitioned = transformed(module, OptimizePass(freeze=True), PartitionPass())
    return build_plan(partitioned, dims or {}, examples)
