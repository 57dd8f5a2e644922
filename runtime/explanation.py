"""What a model takes and gives, what it needs of its sizes, and where each of its ops runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation

from tenon.dialects.base import TensorOp
from tenon.dialects.functions import entry_function
from tenon.dialects.locations import node_location, source_node
from tenon.dialects.tenon.constants import DataOp
from tenon.lowering.partition import engines_in, host_ops, host_reason
from tenon.lowering.passes import PartitionPass


@dataclass(frozen=True)
class Stage:
    """One engine, or one op on the host."""

    name: str
    ops: list[Operation]
    """Those of the optimized function that have a part here."""
    host_reason: str | None = None


def op_counts(function: FuncOp) -> Counter[str]:
    ops = function.walk()
    return Counter(op.name for op in ops if isinstance(op, TensorOp) and not isinstance(op, DataOp))


def stages_of(optimized: ModuleOp) -> list[Stage]:
    """In the order in which they run."""
    originals = list(entry_function(optimized).body.ops)
    lowered = optimized.clone()
    # Locations survive every rewrite, so they tell which op each layer came from.
    for number, op in enumerate(entry_function(lowered).body.ops):
        for inner in op.walk():
            inner.location = node_location(str(number))
    PartitionPass().apply(Context(), lowered)

    def sources(ops: Iterable[Operation]) -> list[Operation]:
        numbers = {int(node) for op in ops if (node := source_node(op) or "").isdecimal()}
        return [originals[number] for number in sorted(numbers)]

    engines = {engine.sym_name.data: engine for engine in engines_in(lowered)}
    numbering = {name: number for number, name in enumerate(engines, 1)}
    on_host = set(host_ops(function := entry_function(lowered)))
    stages = []
    for op in function.body.ops:
        if isinstance(op, CallOp) and (name := op.callee.string_value()) in engines:
            layers = (layer for layer in engines[name].body.ops if not isinstance(layer, DataOp))
            stages.append(Stage(f"engine {numbering[name]}", sources(layers)))
        elif op in on_host:
            stages.append(Stage("host", sources([op]), host_reason(op)))
    return stages
