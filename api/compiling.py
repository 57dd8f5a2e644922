"""Turning modules into things that run."""

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tenon.lowering.passes import PartitionPass
from tenon.lowering.profiles import Span
from tenon.optimizing import transformed
from tenon.runtime.backends import chosen_backend
from tenon.runtime.building import build_plan
from tenon.runtime.model import CompiledModel
from tenon.runtime.plan import Plan
from tenon.transforms.pipeline import OptimizePass


def compile(
    module: ModuleOp,
    backend: str = "auto",
    *,
    dims: Mapping[str, Span] | None = None,
    examples: Sequence[Mapping[str, Any]] = (),
    device: int | None = None,
) -> CompiledModel:
    """A function from named inputs to named outputs."""
    backend = chosen_backend(backend, device)
    lowering = [PartitionPass()] if backend == "trt-sim" else []
    return CompiledModel(transformed(module, OptimizePass(freeze=True), *lowering), backend, dims)


def build(
    module: ModuleOp,
    dims: Mapping[str, Span] | None = None,
    examples: Sequence[Mapping[str, Any]] = (),
) -> Plan:
    """Builds the module's engines, for the sizes in `dims` or those that `examples` span."""
    partitioned = transformed(module, OptimizePass(freeze=True), PartitionPass())
    return build_plan(partitioned, dims or {}, examples)
