"""Gathers."""

from tenon.dialects.tenon.indexing import GatherNDOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.node import Node, converts


@converts("Gather")
def gather(node: Node, data: Tensor, indices: Tensor) -> Tensor:
    return data.gather(indices, node.get("axis", 0))


@converts("GatherND")
def gather_nd(node: Node, data: Tensor, indices: Tensor) -> Tensor:
    if node.get("batch_dims"):
        node.refuse("batch_dims")
    return data.apply(GatherNDOp, indices)
