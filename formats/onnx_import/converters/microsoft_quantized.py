"""onnxruntime's ops on 8-bit activations, as quantization around the standard's ops."""

from tenon.dialects.decompositions import scaled
from tenon.dialects.dtypes import F32
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.contributed import (
    attributes_of,
    converts_microsoft,
    plus,
    standard,
    standard_outputs,
)
from tenon.formats.onnx_import.converters.microsoft_fusions import embed_layer_norm
from tenon.formats.onnx_import.converters.quantization import dequantize, integer_matmul, quantize
from tenon.formats.onnx_import.node import Node

converts_microsoft("QuantizeLinear")(quantize)
converts_microsoft("DequantizeLinear")(dequantize)

_POOL_ATTRIBUTES = "auto_pad", "ceil_mode", "count_include_pad", "kernel_shape", "pads", "strides"


@converts_microsoft("MatMulIntegerToFloat")
def scaled_matmul(
    node: Node,
    lhs: Tensor,
    rhs: Tensor,
    lhs_scale: Tensor,
    rhs_scale: Tensor,
    lhs_zero: Tensor | None = None,
    rhs_zero: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    sums = integer_matmul(node, lhs, rhs, lhs_zero, rhs_zero).cast(F32)
    return plus((sums * (lhs_scale.cast(F32) * rhs_scale.cast(F32))).cast(lhs_scale.dtype), bias)


@converts_microsoft("DynamicQuantizeMatMul")
def dynamic_matmul(
    node: Node, lhs: Tensor, rhs: Tensor, rhs_scale: Tensor, *options: Tensor | None
) -> Tensor:
    codes, scale, zero_point = standard_outputs(node, "DynamicQuantizeLinear", 3, lhs)
    return scaled_matmul(node, codes, rhs, scale, rhs_scale, zero_point, *options)


@converts_microsoft("QGemm")
def quantized_gemm(
    node: Node,
    lhs: Tensor,
    lhs_scale: Tensor,
    lhs_zero: Tensor,
    rhs: Tensor,
    rhs_scale: Tensor,
    rhs_zero: Tensor,
    bias: Tensor | None = None,
    scale: Tensor | None = None,
    zero_point: Tensor | None = None,
) -> Tensor:
    lhs = lhs.transpose([1, 0]) if node.get("transA") else lhs
    rhs = rhs.transpose([1, 0]) if node.get("transB") else rhs
    sums = plus(integer_matmul(node, lhs, rhs, lhs_zero, rhs_zero), bias)
    result = sums.cast(F32) * scaled(lhs_scale * rhs_scale, node.get("alpha", 1))
    return _codes_like(node, lhs, result, scale, zero_point) if scale else result


@converts_microsoft("QEmbedLayerNormalization")
def quantized_embed_layer_norm(
    node: Node, ids: Tensor, segment_ids: Tensor | None, *inputs: Tensor
) -> list[Tensor]:
    tables, mask, scales, zero_points = inputs[:5], inputs[5], inputs[6:11], inputs[11:]
    words, positions, segments, scale, shift = (
        table and dequantize(node, table, *parameters)
        for table, *parameters in zip(tables, scales, zero_points, strict=True)
    )
    return embed_layer_norm(node, ids, segment_ids, words, positions, segments, scale, shift, mask)


@converts_microsoft("QLinearAdd", "QLinearMul")
def quantized_binary(node: Node, *inputs: Tensor) -> Tensor:
    lhs, rhs = dequantize(node, *inputs[:3]), dequantize(node, *inputs[3:6])
    result = lhs + rhs if node.op_type == "QLinearAdd" else lhs * rhs
    return _codes_like(node, inputs[0], result, *inputs[6:])


@converts_microsoft("QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax")
@converts_microsoft("QLinearAveragePool", "QLinearGlobalAveragePool")
def quantized_unary(node: Node, *inputs: Tensor) -> Tensor:
    data, channels = dequantize(node, *inputs[:3]), -1 if node.get("channels_last") else 1
    options = attributes_of(node, "alpha", "axis", *_POOL_ATTRIBUTES)
    if node.get("opset", 13) < 13 and data.axis(node.get("axis", -1)) != data.rank - 1:
        node.refuse("a softmax over several axes")
    op_type = node.op_type.removeprefix("QLinear")
    data = data.move_axis(channels, 1) if "Pool" in op_type else data
    result = standard(node, op_type, data, **options)
    result = result.move_axis(1, channels) if "Pool" in op_type else result
    return _codes_like(node, inputs[0], result, *inputs[3:])


@converts_microsoft("QLinearConcat")
def quantized_concat(node: Node, scale: Tensor, zero_point: Tensor, *inputs: Tensor) -> Tensor:
    parts = [dequantize(node, *inputs[i : i + 3]) for i in range(0, len(inputs), 3)]
    joined = standard(node, "Concat", *parts, axis=node["axis"])
    return quantize(node, joined, scale, zero_point)


@converts_microsoft("QLinearWhere")
def quantized_where(node: Node, condition: Tensor, *inputs: Tensor) -> Tensor:
    chosen = condition.where(dequantize(node, *inputs[:3]), dequantize(node, *inputs[3:6]))
    return quantize(node, chosen, *inputs[6:])


def _codes_like(
    node: Node, like: Tensor, data: Tensor, scale: Tensor, zero_point: Tensor | None = None
) -> Tensor:
    return quantize(node, data, scale, zero_point or node.builder.scalar(0, like.dtype))
