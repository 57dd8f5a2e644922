"""Ops on bits."""

import onnx

from tenon.dialects.dtypes import INTEGERS
from tenon.dialects.shifts import shifted
from tenon.dialects.tenon.bits import BitcastOp, BitwiseOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter, Source


@EXPORTERS.on(BitwiseOp)
def export_bitwise(op: BitwiseOp, graph: GraphWriter, lhs: Tensor, rhs: Tensor) -> Source:
    if op.kind.startswith("shift"):
        # BitShift takes signed integers and large counts only in the newest opsets.
        return shifted(op, lhs, rhs)
    return graph.node(f"Bitwise{op.kind.title()}", lhs, rhs)


@EXPORTERS.on(BitcastOp)
def export_bitcast(op: BitcastOp, graph: GraphWriter, data: Tensor) -> Source:
    if data.dtype in INTEGERS and op.dtype in INTEGERS:
        return data.cast(op.dtype)
    return graph.node("BitCast", data, to=onnx.helper.np_dtype_to_tensor_dtype(op.dtype))
