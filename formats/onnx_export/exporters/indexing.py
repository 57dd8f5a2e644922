"""Gathers and scatters."""

from tenon.dialects.tenon.indexing import GatherElementsOp, GatherNDOp, GatherOp, ScatterNDOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_export.graph import Value
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter


@EXPORTERS.on(GatherOp, GatherElementsOp)
def export_gather(
    op: GatherOp | GatherElementsOp, graph: GraphWriter, data: Tensor, indices: Tensor
) -> Value:
    op_type = "Gather" if isinstance(op, GatherOp) else "GatherElements"
    return graph.node(op_type, data, indices, axis=op.axis)


@EXPORTERS.on(GatherNDOp)
def export_gather_nd(op: GatherNDOp, graph: GraphWriter, data: Tensor, indices: Tensor) -> Value:
    return graph.node("GatherND", data, indices)


@EXPORTERS.on(ScatterNDOp)
def export_scatter_nd(op: ScatterNDOp, graph: GraphWriter, *operands: Tensor) -> Value:
    return graph.node("ScatterND", *operands, reduction=op.reduction)
