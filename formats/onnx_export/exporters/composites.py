"""Ops that ONNX has only in its newest opsets, which fewer runtimes read."""

from tenon.dialects.base import TensorOp
from tenon.dialects.decompositions import DECOMPOSITIONS
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter


@EXPORTERS.on(*DECOMPOSITIONS)
def export_in_parts(op: TensorOp, graph: GraphWriter, *operands: Tensor) -> Tensor:
    return DECOMPOSITIONS[type(op)](op, *operands)
