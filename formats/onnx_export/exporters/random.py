"""Random numbers."""

import onnx

from tenon.dialects.tenon.random import UNSEEDED, RandomOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_export.graph import Value
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter


@EXPORTERS.on(RandomOp)
def export_random(op: RandomOp, graph: GraphWriter, shape: Tensor) -> Value:
    return graph.node(
        f"Random{op.distribution.title()}Like",
        graph.node("ConstantOfShape", shape),
        dtype=onnx.helper.np_dtype_to_tensor_dtype(op.dtype),
        seed=None if op.seed == UNSEEDED else float(op.seed),
    )
