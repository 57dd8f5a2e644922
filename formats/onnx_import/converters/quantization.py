"""Quantization, and the ops that compute on quantized tensors."""

from typing import Any

import ml_dtypes
import numpy as np

from tenon.dialects.dtypes import F32, FLOATS, I32, DType
from tenon.dialects.quantizing import unsaturated_codes
from tenon.dialects.tenon.quantization import DequantizeOp, QuantizeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.converters.convolutions import conv
from tenon.formats.onnx_import.converters.products import matmul
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import known_value


def _parameters(
    node: Node, data: Tensor, scale: Tensor, zero_point: Tensor | None, codes: DType
) -> tuple[Tensor, Tensor, dict[str, Any]]:
    """The scale, the zero point and the properties of either op."""
    block_size = node.get("block_size", 0)
    if zero_point is None:
        zero_point = node.builder.scalar(0, codes)
    elif volume(zero_point.dims) == 1:
        zero_point = zero_point.reshape([])
    if volume(scale.dims) == 1:
        return scale.reshape([]), zero_point, {}
    axis = fixed_axis(node.get("axis", 1), data.rank)
    zero_point = zero_point.reshape(scale.dims) if zero_point.rank else zero_point
    return scale, zero_point, {"axis": axis, "block_size": block_size}


def _as_float(scale: Tensor) -> Tensor:
    return scale.cast(F32) if scale.dtype in (I32, ml_dtypes.float8_e8m0fnu) else scale


@converts("QuantizeLinear")
def quantize(node: Node, data: Tensor, scale: Tensor, zero_point: Tensor | None = None) -> Tensor:
    codes = node.dtype("output_dtype", zero_point.dtype if zero_point else np.dtype(np.uint8))
    precision = node.dtype("precision", _as_float(scale).dtype)
    data = data.cast(precision)
    scale, zero_point, layout = _parameters(node, data, scale.cast(precision), zero_point, codes)
    quantized = data.apply(QuantizeOp, scale, zero_point, **layout)
    if node.get("saturate", 1) or not codes.name.startswith("float8"):
        return quantized
    op = quantized.producer(QuantizeOp)
    assert op is not None
    return unsaturated_codes(op, data, scale, zero_point).cast(codes)


@converts("DequantizeLinear")
def dequantize(
    node: Node, codes: Tensor, scale: Tensor, zero_point: Tensor | None = None
) -> Tensor:
    dtype = node.dtype("output_dtype", _as_float(scale).dtype)
    scale = scale if scale.dtype == dtype else scale.cast(F32)
    scale, zero_point, layout = _parameters(node, codes, scale, zero_point, codes.dtype)
    original = _original(codes, scale, zero_point, layout)
    return codes.apply(DequantizeOp, scale, zero_point, *original, **layout).cast(dtype)


def _original(
    codes: Tensor, scale: Tensor, zero_point: Tensor, layout: dict[str, Any]
) -> list[Tensor]:
    """The tensor that was quantized to `codes` with the same parameters, if there is one."""
    op, builder = codes.producer(QuantizeOp), codes.builder
    if op is None or any(getattr(op, name) != value for name, value in layout.items()):
        return []
    is_same = _is_same(builder[op.scale], scale) and _is_same(builder[op.zero_point], zero_point)
    return [builder[op.data]] if is_same else []


def _is_same(lhs: Tensor, rhs: Tensor) -> bool:
    if lhs.value is rhs.value:
        return True
    first, second = known_value(lhs), known_value(rhs)
    if first is None or second is None or first.dtype != second.dtype:
        return False
    return np.array_equal(first, second) or not (first.any() or second.any())


def _along(parameter: Tensor, axis: int) -> Tensor:
    """A vector with an element for each position along a negative `axis`, ready to broadcast."""
    if volume(parameter.dims) == 1:
        return parameter.reshape([])
    return parameter.unsqueeze(*range(1, -axis)) if parameter.rank == 1 else parameter


def _centred(codes: Tensor, zero_point: Tensor | None, axis: int) -> Tensor:
    wide = codes.cast(F32 if codes.dtype in FLOATS else I32)
    return wide - _along(zero_point, axis).cast(wide.dtype) if zero_point else wide


@converts("MatMulInteger")
def integer_matmul(
    node: Node,
    lhs: Tensor,
    rhs: Tensor,
    lhs_zero: Tensor | None = None,
    rhs_zero: Tensor | None = None,
) -> Tensor:
    return matmul(node, _centred(lhs, lhs_zero, -2), _centred(rhs, rhs_zero, -1))


@converts("ConvInteger")
def integer_conv(
    node: Node,
    data: Tensor,
    kernel: Tensor,
    data_zero: Tensor | None = None,
    kernel_zero: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    centred = _centred(data, data_zero, -1), _centred(kernel, kernel_zero, -kernel.rank)
    return conv(node, *centred, bias)


@converts("QLinearMatMul")
def quantized_matmul(node: Node, *inputs: Tensor) -> Tensor:
    lhs, lhs_scale, lhs_zero, rhs, rhs_scale, rhs_zero, scale, zero_point = inputs
    sums = integer_matmul(node, lhs, rhs, lhs_zero, rhs_zero)
    unit = _along(lhs_scale, -2).cast(F32) * _along(rhs_scale, -1).cast(F32)
    return _requantized(sums, unit, scale, zero_point)


@converts("QLinearConv")
def quantized_conv(node: Node, *inputs: Tensor) -> Tensor:
    data, data_scale, data_zero, kernel, kernel_scale, kernel_zero, scale, zero_point, *bias = (
        inputs
    )
    sums = integer_conv(node, data, kernel, data_zero, kernel_zero, *bias)
    unit = data_scale.reshape([]).cast(F32) * _along(kernel_scale, 1 - data.rank).cast(F32)
    return _requantized(sums, unit, scale, zero_point)


def _requantized(sums: Tensor, unit: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    steps = sums.cast(F32) * (unit / scale.reshape([]).cast(F32))
    return steps.apply(QuantizeOp, steps.builder.scalar(1, F32), zero_point.reshape([]))
