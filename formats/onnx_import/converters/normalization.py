"""Normalizations over the trailing axes, or over given ones."""

from tenon.dialects.dtypes import F32
from tenon.dialects.errors import TenonError
from tenon.dialects.tenon.composites import RmsNormOp
from tenon.dialects.tenon.normalization import LayerNormOp
from tenon.dialects.tenon.unary import AbsOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.formulas import root, wide_float
from tenon.formats.onnx_import.node import Node, converts


def _trailing_axes(node: Node, data: Tensor) -> range:
    return range(fixed_axis(node.get("axis", -1), data.rank), data.rank)


@converts("LayerNormalization")
def layer_norm(node: Node, data: Tensor, scale: Tensor, bias: Tensor | None = None) -> list[Tensor]:
    axes, epsilon = _trailing_axes(node, data), node.get("epsilon", 1e-5)
    result = data.apply(LayerNormOp, scale, bias or 0, axes=axes, epsilon=epsilon)
    if not (node.wants(1) or node.wants(2)):
        return [result]
    wide = wide_float(data)
    mean = wide.mean(axes, keepdims=True)
    centred = wide - mean
    inverse_deviation = 1 / ((centred * centred).mean(axes, keepdims=True) + epsilon).sqrt()
    stash = node.dtype("stash_type", F32)
    return [result, mean.cast(stash), inverse_deviation.cast(stash)]


@converts("RMSNormalization")
def rms_norm(node: Node, data: Tensor, scale: Tensor) -> Tensor:
    normalized = data.apply(RmsNormOp, axes=_trailing_axes(node, data), epsilon=node["epsilon"])
    return normalized.cast(scale.dtype) * scale


@converts("LpNormalization")
def lp_norm(node: Node, data: Tensor) -> Tensor:
    wide, axes = wide_float(data), [fixed_axis(node["axis"], data.rank)]
    if node["p"] == 1:
        norm = wide.apply(AbsOp).sum(axes, keepdims=True)
    elif node["p"] == 2:
        norm = root((wide * wide).sum(axes, keepdims=True))
    else:
        raise TenonError(f"p must be 1 or 2, not {node['p']}")
    return (wide / norm.equals(0).where(1, norm)).cast(data.dtype)
