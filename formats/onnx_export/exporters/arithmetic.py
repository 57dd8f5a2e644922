"""Products, reductions and normalizations."""

import numpy as np

from tenon.dialects.decompositions import plain_factors
from tenon.dialects.dtypes import F32, FLOATS, I64
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.normalization import LayerNormOp, LogSoftmaxOp, SoftmaxOp
from tenon.dialects.tenon.reductions import CumSumOp, ReduceOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_export.graph import Value
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter, Source


@EXPORTERS.on(MatMulOp)
def export_matmul(op: MatMulOp, graph: GraphWriter, lhs: Tensor, rhs: Tensor) -> Value:
    is_transposed = op.transpose_lhs or op.transpose_rhs
    if is_transposed and lhs.rank == rhs.rank == 2 and lhs.dtype in FLOATS:
        return graph.node("Gemm", lhs, rhs, transA=op.transpose_lhs, transB=op.transpose_rhs)
    return graph.node("MatMul", *plain_factors(op, lhs, rhs))


@EXPORTERS.on(ReduceOp)
def export_reduce(op: ReduceOp, graph: GraphWriter, data: Tensor) -> Source:
    if not op.axes:
        return data
    if op.kind == "mean" and data.dtype not in FLOATS:
        return data.sum(op.axes, op.keepdims) / volume(data.dims[axis] for axis in op.axes)
    if op.kind in ("max", "min") and data.dtype == np.uint64:
        # onnxruntime has no kernel for these, and flipping the top bit keeps the order in i64.
        top_bit = graph.builder.constant(2**63, data.dtype)
        extreme = (data + top_bit).cast(I64).reduce(op.kind, op.axes, op.keepdims)
        return extreme.cast(data.dtype) + top_bit
    return graph.node(f"Reduce{op.kind.title()}", data, op.axes, keepdims=op.keepdims)


@EXPORTERS.on(CumSumOp)
def export_cumsum(op: CumSumOp, graph: GraphWriter, data: Tensor) -> Value:
    return graph.node("CumSum", data, op.axis, exclusive=op.exclusive, reverse=op.reverse)


@EXPORTERS.on(SoftmaxOp)
def export_softmax(op: SoftmaxOp, graph: GraphWriter, data: Tensor) -> Value:
    return graph.node("Softmax", data, axis=op.axis)


@EXPORTERS.on(LogSoftmaxOp)
def export_log_softmax(op: LogSoftmaxOp, graph: GraphWriter, data: Tensor) -> Value:
    return graph.node("LogSoftmax", data, axis=op.axis)


@EXPORTERS.on(LayerNormOp)
def export_layer_norm(
    op: LayerNormOp, graph: GraphWriter, data: Tensor, scale: Tensor, bias: Tensor
) -> Source:
    first = data.rank - len(op.axes)
    # ONNX normalizes trailing axes, and keeps the statistics in f32.
    if min(op.axes) == first and data.dtype.itemsize <= F32.itemsize:
        dims = data.dims[first:]
        if scale.dims == bias.dims == dims:
            parameters = scale, bias
            return graph.node(
                "LayerNormalization", data, *parameters, axis=first, epsilon=op.epsilon
            )
        ones, zeros = (graph.builder.full(dims, value, data.dtype) for value in (1, 0))
        return data.apply(LayerNormOp, ones, zeros, **op.plain_properties()) * scale + bias
    wide = data.cast(F32) if data.dtype.itemsize < F32.itemsize else data
    centred = wide - wide.mean(op.axes, keepdims=True)
    deviation = ((centred * centred).mean(op.axes, keepdims=True) + op.epsilon).sqrt()
    return (centred / deviation).cast(data.dtype) * scale + bias
