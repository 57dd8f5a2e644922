"""onnxruntime's fusions of products, activations and normalizations, taken apart again."""

from tenon.dialects.decompositions import scaled
from tenon.dialects.dtypes import I32
from tenon.dialects.tenon.normalization import LayerNormOp
from tenon.dialects.tenon.unary import GeluOp, SigmoidOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.contributed import attributes_of, converts_microsoft, plus, standard
from tenon.formats.onnx_import.converters.products import matmul
from tenon.formats.onnx_import.node import Node, converts

_EPSILON = 1e-12
_ACTIVATIONS = {
    *("Relu", "Tanh", "Sigmoid", "LeakyRelu", "HardSigmoid", "HardSwish"),
    *("Elu", "Selu", "Softplus", "Softsign", "ThresholdedRelu"),
}


@converts_microsoft("Gelu", "BiasGelu", "FastGelu")
def gelu(node: Node, x: Tensor, bias: Tensor | None = None) -> Tensor:
    return plus(x, bias).apply(GeluOp, approximate=node.op_type == "FastGelu")


@converts_microsoft("QuickGelu")
def quick_gelu(node: Node, x: Tensor) -> Tensor:
    return x * scaled(x, node.get("alpha", 1.702)).apply(SigmoidOp)


@converts_microsoft("FusedMatMul", "TransposeMatMul")
def fused_matmul(node: Node, lhs: Tensor, rhs: Tensor) -> Tensor:
    def arranged(x: Tensor, side: str) -> Tensor:
        x = x.move_axis(0, -2) if node.get(f"transBatch{side}") else x
        return x.move_axis(-1, -2) if node.get(f"trans{side}") and x.rank > 1 else x

    return scaled(matmul(node, arranged(lhs, "A"), arranged(rhs, "B")), node.get("alpha", 1))


@converts_microsoft("FusedGemm")
def fused_gemm(node: Node, *inputs: Tensor | None) -> Tensor:
    options = attributes_of(node, "alpha", "beta", "transA", "transB")
    parameters = {name: node.get(f"activation_{name}") for name in ("alpha", "beta", "gamma")}
    return _activated(node, standard(node, "Gemm", *inputs, **options), parameters)


@converts_microsoft("FusedConv")
def fused_conv(
    node: Node, data: Tensor, kernel: Tensor, bias: Tensor | None = None, skip: Tensor | None = None
) -> Tensor:
    options = attributes_of(node, "auto_pad", "dilations", "group", "pads", "strides")
    result = plus(standard(node, "Conv", data, kernel, bias, **options), skip)
    parameters = node.get("activation_params", [])
    if node.get("activation") == "Clip":
        bounds = (node.builder.scalar(bound, result.dtype) for bound in parameters)
        return standard(node, "Clip", result, *bounds)
    return _activated(node, result, dict(zip(("alpha", "beta"), parameters, strict=False)))


def _activated(node: Node, x: Tensor, parameters: dict[str, float | None]) -> Tensor:
    if not (activation := node.get("activation")):
        return x
    if activation not in _ACTIVATIONS:
        node.refuse(f"the activation {activation!r}")
    return standard(node, activation, x, **parameters)


@converts("SimplifiedLayerNormalization")
def simplified_layer_norm(node: Node, data: Tensor, scale: Tensor) -> Tensor:
    """onnxruntime puts this op into the standard's own domain."""
    return standard(node, "RMSNormalization", data, scale, **attributes_of(node, "axis", "epsilon"))


@converts_microsoft("SkipSimplifiedLayerNormalization")
def skip_simplified_layer_norm(
    node: Node, data: Tensor, skip: Tensor, scale: Tensor, bias: Tensor | None = None
) -> list[Tensor | None]:
    total, epsilon = plus(data, skip, bias), node.get("epsilon", _EPSILON)
    return [standard(node, "RMSNormalization", total, scale, epsilon=epsilon), None, None, total]


@converts_microsoft("SkipLayerNormalization")
def skip_layer_norm(
    node: Node,
    data: Tensor,
    skip: Tensor,
    scale: Tensor,
    shift: Tensor | None = None,
    bias: Tensor | None = None,
) -> list[Tensor | None]:
    total = plus(data, bias, skip)
    return [_layer_norm(node, total, scale, shift), None, None, total]


@converts_microsoft("EmbedLayerNormalization")
def embed_layer_norm(
    node: Node,
    ids: Tensor,
    segment_ids: Tensor | None,
    words: Tensor,
    positions: Tensor,
    segments: Tensor | None,
    scale: Tensor,
    shift: Tensor,
    mask: Tensor | None = None,
    position_ids: Tensor | None = None,
) -> list[Tensor]:
    batch, length = ids.dims
    placed = positions.gather(position_ids, 0) if position_ids else positions.slice(0, 0, length)
    typed = segments.gather(segment_ids, 0) if segments and segment_ids else None
    total = plus(words.gather(ids, 0), placed, typed)
    lengths = mask.equals(1).cast(I32).sum([1]) if mask else node.builder.full([batch], 0, I32)
    return [_layer_norm(node, total, scale, shift), lengths, total]


def _layer_norm(node: Node, data: Tensor, scale: Tensor, shift: Tensor | None) -> Tensor:
    epsilon = node.get("epsilon", _EPSILON)
    return data.apply(LayerNormOp, scale, shift or 0, axes=[data.rank - 1], epsilon=epsilon)
