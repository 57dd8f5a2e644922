"""Quantization."""

import numpy as np

from tenon.dialects.dtypes import F64
from tenon.dialects.quantizing import dequantized, quantized
from tenon.dialects.tenon.quantization import DequantizeOp, QuantizeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter, Source


@EXPORTERS.on(QuantizeOp, DequantizeOp)
def export_scaling(
    op: QuantizeOp | DequantizeOp,
    graph: GraphWriter,
    data: Tensor,
    scale: Tensor,
    zero_point: Tensor,
    *original: Tensor,
) -> Source:
    quantizes = isinstance(op, QuantizeOp)
    if scale.dtype == F64:
        return (quantized if quantizes else dequantized)(op, data, scale, zero_point)
    known, shape = zero_point.constant, static_shape(scale.dims)
    # Quantized runtimes look for a zero point that is an initializer.
    zeros: Source = zero_point.broadcast_to(scale.dims)
    if known is not None and shape is not None:
        zeros = np.broadcast_to(known, shape).copy()
    return graph.node(
        "QuantizeLinear" if quantizes else "DequantizeLinear",
        *(data, scale, zeros),
        axis=op.axis if scale.rank else None,
        block_size=op.block_size or None,
    )
