"""The ops of `ai.onnx.ml` that scikit-learn pipelines put around a numeric model."""

import numpy as np

from tenon.dialects.dtypes import F32
from tenon.dialects.tenon.unary import AbsOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.formulas import root
from tenon.formats.onnx_import.node import Node, converts

_DOMAIN = "ai.onnx.ml"


@converts("ArrayFeatureExtractor", domain=_DOMAIN)
def extract_features(node: Node, data: Tensor, indices: Tensor) -> Tensor:
    return data.with_rank(max(data.rank, 2)).gather(indices.reshape([volume(indices.dims)]), -1)


@converts("Binarizer", domain=_DOMAIN)
def binarize(node: Node, data: Tensor) -> Tensor:
    return (data > node["threshold"]).cast(data.dtype)


@converts("Scaler", domain=_DOMAIN)
def scale(node: Node, data: Tensor) -> Tensor:
    offsets, factors = (node.builder.constant(node[name], F32) for name in ("offset", "scale"))
    return (data.cast(F32) - offsets) * factors


@converts("Normalizer", domain=_DOMAIN)
def normalize(node: Node, data: Tensor) -> Tensor:
    rows = data.cast(F32)
    match node.choice("norm", "MAX", "L1", "L2"):
        case "MAX":
            norm = rows.reduce("max", [-1], keepdims=True)
        case "L1":
            norm = rows.apply(AbsOp).sum([-1], keepdims=True)
        case _:
            norm = root((rows * rows).sum([-1], keepdims=True))
    return rows / norm.equals(0).where(1, norm)


@converts("LinearRegressor", domain=_DOMAIN)
def regress(node: Node, data: Tensor) -> Tensor:
    if node["post_transform"] != "NONE":
        node.refuse("a post_transform")
    weights = node.builder.constant(np.reshape(node["coefficients"], (node["targets"], -1)).T, F32)
    intercepts = node.builder.constant(node.get("intercepts", 0), F32)
    return data.cast(F32).with_rank(2) @ weights + intercepts
