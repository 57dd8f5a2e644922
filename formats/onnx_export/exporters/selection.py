"""Ops that find elements by their values."""

import numpy as np

from tenon.dialects.dtypes import FLOATS, I64
from tenon.dialects.tenon.selection import NonZeroOp, TopKOp
from tenon.dialects.tenon.unary import IsNanOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_export.graph import Value
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter


@EXPORTERS.on(TopKOp)
def export_top_k(op: TopKOp, graph: GraphWriter, data: Tensor, count: Tensor) -> list[Value]:
    """ONNX does not say where NaN ranks."""
    keys = data.apply(IsNanOp).where(np.inf, data) if data.dtype in FLOATS else data
    options = {"axis": op.axis, "largest": int(op.largest)}
    _, indices = graph.nodes("TopK", 2, keys, count.cast(I64), **options)
    return [graph.node("GatherElements", data, indices, axis=op.axis), indices]


@EXPORTERS.on(NonZeroOp)
def export_nonzero(op: NonZeroOp, graph: GraphWriter, mask: Tensor) -> Value:
    return graph.node("Squeeze", graph.node("NonZero", mask), [0])
