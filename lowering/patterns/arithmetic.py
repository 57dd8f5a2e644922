"""Reductions, products and normalizations."""

import numpy as np

from tenon.dialects import numerics
from tenon.dialects.dtypes import INTEGERS
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.normalization import LayerNormOp, SoftmaxOp
from tenon.dialects.tenon.reductions import CumSumOp, ReduceOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.arithmetic import (
    CumulativeLayer,
    MatrixMultiplyLayer,
    NormalizationLayer,
    ReduceLayer,
    SoftmaxLayer,
)
from tenon.dialects.types import volume
from tenon.lowering.legalize import LOWERING
from tenon.lowering.patterns.elementwise import same_rank


@LOWERING.on(ReduceOp)
def reduce_nothing(op: ReduceOp, data: Tensor) -> Tensor | None:
    """TensorRT-RTX 1.4 fails to build some reductions over an axis that is always empty."""
    if all(data.dims[axis] != 0 for axis in op.axes):
        return None
    with np.errstate(all="ignore"):
        identity = numerics.reduce(np.empty(0, data.dtype), op.kind, (0,), keepdims=False)
    return data.builder.constant(identity, data.dtype).broadcast_to(op.infer()[0].dims)


@LOWERING.on(ReduceOp)
def reduce(op: ReduceOp, data: Tensor) -> Tensor:
    if op.kind == "mean" and data.dtype in INTEGERS:
        return data.sum(op.axes, op.keepdims) / volume(data.dims[axis] for axis in op.axes)
    return data.apply(ReduceLayer, **op.plain_properties()) if op.axes else data


@LOWERING.on(CumSumOp)
def cumsum(op: CumSumOp, data: Tensor) -> Tensor:
    return data.apply(CumulativeLayer, **op.plain_properties())


@LOWERING.on(MatMulOp)
def merge_batch_axes(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    """TensorRT reads matrices transposed, with no copy, only along a single batch axis."""
    batch = lhs.dims[:-2]
    if len(batch) < 2 or batch != rhs.dims[:-2] or not (op.transpose_lhs or op.transpose_rhs):
        return None
    lhs, rhs = (x.reshape([volume(batch), *x.dims[-2:]]) for x in (lhs, rhs))
    product = lhs.apply(MatMulOp, rhs, **op.plain_properties())
    return product.reshape([*batch, *product.dims[1:]])


@LOWERING.on(MatMulOp)
def matmul(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    if lhs.dtype in INTEGERS:
        return None
    return lhs.builder.emit(MatrixMultiplyLayer, *same_rank(lhs, rhs), **op.plain_properties())


@LOWERING.on(SoftmaxOp)
def softmax(op: SoftmaxOp, data: Tensor) -> Tensor:
    if data.rank == 1:
        return data.unsqueeze(0).apply(SoftmaxLayer, axis=1).squeeze(0)
    return data.apply(SoftmaxLayer, axis=op.axis)


@LOWERING.on(LayerNormOp)
def layer_norm(op: LayerNormOp, data: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    spanned = tuple(size if axis in op.axes else 1 for axis, size in enumerate(data.dims))
    _, scale, bias = same_rank(data, scale, bias)
    if scale.dims == bias.dims == spanned:
        return data.apply(NormalizationLayer, scale, bias, **op.plain_properties())
    one, zero = (data.builder.full(spanned, value, data.dtype) for value in (1, 0))
    return data.apply(NormalizationLayer, one, zero, **op.plain_properties()) * scale + bias
