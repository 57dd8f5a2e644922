"""An ONNX graph while it is being written: tensors have no names yet, and nodes may go unused."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import DType
from tenon.dialects.tensor_data import TensorData


@dataclass(eq=False, slots=True)
class Value:
    dtype: DType | None = None
    dims: Shape | None = None
    name: str | None = None
    """The model's own name for it, if it has one."""
    data: TensorData | None = None
    """The contents of an initializer."""


@dataclass(eq=False, slots=True)
class Node:
    op_type: str
    inputs: Sequence[Value | None]
    outputs: Sequence[Value]
    attributes: Mapping[str, Any]
    name: str | None
    mark: str | None = None
    """A key of `onnx_marks`."""


@dataclass(eq=False)
class Graph:
    inputs: list[Value]
    nodes: list[Node] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)

    def prune(self, live: set[Value]) -> None:
        """Drops the nodes that no output needs, and adds what the others read to `live`."""
        live.update(self.outputs)
        kept = []
        for node in reversed(self.nodes):
            if not live.isdisjoint(node.outputs):
                kept.append(node)
                live.update(value for value in node.inputs if value is not None)
                for attribute in node.attributes.values():
                    if isinstance(attribute, Graph):
                        attribute.prune(live)
        self.nodes = kept[::-1]
