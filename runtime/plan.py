"""A model as engines, and the host ops between them."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.functions import entry_function
from tenon.lowering.engine import Engine
from tenon.lowering.partition import host_ops


@dataclass(frozen=True)
class Plan:
    module: ModuleOp
    """Partitioned: its entry function calls one function for each engine."""
    built: Sequence[Engine]

    @property
    def engines(self) -> list[bytes]:
        return [engine.serialized for engine in self.built]

    @property
    def num_layers(self) -> int:
        return sum(engine.num_layers for engine in self.built)

    @property
    def fallback_ops(self) -> list[str]:
        """The names of the ops that run on the host."""
        return [op.name for op in host_ops(entry_function(self.module))]
