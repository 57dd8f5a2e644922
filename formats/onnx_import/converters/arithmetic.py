"""Reductions, products and normalizations."""

from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.node import Node, converts


@converts("ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin", "ReduceMean")
def reduce(node: Node, data: Tensor, axes: Tensor | None = None) -> Tensor:
    chosen = node.ints(axes, "axes") or (() if node.get("noop_with_empty_axes") else None)
    kind = node.op_type.removeprefix("Reduce").lower()
    return data.reduce(kind, chosen, keepdims=bool(node.get("keepdims", 1)))


@converts("MatMul")
def matmul(node: Node, lhs: Tensor, rhs: Tensor) -> Tensor:
    rows = lhs.unsqueeze(0) if lhs.rank == 1 else lhs
    columns = rhs.unsqueeze(1) if rhs.rank == 1 else rhs
    return (rows @ columns).squeeze(*[-2] * (lhs.rank == 1), *[-1] * (rhs.rank == 1))


@converts("Softmax")
def softmax(node: Node, data: Tensor) -> Tensor:
    axis = data.axis(node.get("axis", -1 if node.opset >= 13 else 1))
    if node.opset >= 13:
        return data.apply(SoftmaxOp, axis=axis)
    flat = data.reshape([*data.dims[:axis], volume(data.dims[axis:])])
    return flat.apply(SoftmaxOp, axis=axis).reshape(data.dims)
