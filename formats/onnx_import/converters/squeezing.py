"""Squeeze, whose result has no fixed rank if it names no axes and a size is dynamic."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from tenon.dialects import dims
from tenon.dialects.checks import Requirement
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.axes import without_axes
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.ordering import node_name
from tenon.formats.onnx_import.values import Compound, Value

_FIX = "give the Squeeze its axes, as x.squeeze(1) does in PyTorch"


@dataclass(frozen=True)
class Squeezed(Compound):
    """A reader that ignores the rank takes `tensor`. Any other needs no dynamic size to be 1."""

    tensor: Tensor
    node: Node

    def map_tensors(self, function: Callable[[Tensor], Tensor]) -> Squeezed:
        return replace(self, tensor=function(self.tensor))

    def as_tensor(self) -> Tensor:
        subject = f"node {node_name(self.node.proto)!r} (Squeeze)"
        for size in self.tensor.dims:
            if dims.can_equal(size, 1):
                condition = Condition(dims.if_equal(size, 1, 1, 0), Relation.EQUALS, 0)
                reason = f"with no axes, it gives another rank when {size} is 1"
                if not self.node.scope.model.require(Requirement(condition, subject, reason, _FIX)):
                    raise UnsupportedError(f"the rank of {subject} depends on data; {_FIX}")
        return self.tensor


@converts("Squeeze")
def squeeze(node: Node, data: Tensor, axes: Tensor | None = None) -> Value:
    if chosen := node.dims(axes, "axes"):
        return data.reshape(without_axes(node.builder, data.dims, chosen))
    thin = data.reshape([size for size in data.dims if size != 1])
    return Squeezed(thin, node) if any(dims.can_equal(size, 1) for size in thin.dims) else thin
