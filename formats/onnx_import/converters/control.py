"""If."""

from tenon.dialects.control_flow import branch
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import as_tensor


@converts("If")
def if_(node: Node, condition: Tensor) -> list[Tensor]:
    return branch(
        condition,
        lambda: list(map(as_tensor, node.import_graph(node["then_branch"]))),
        lambda: list(map(as_tensor, node.import_graph(node["else_branch"]))),
    )
