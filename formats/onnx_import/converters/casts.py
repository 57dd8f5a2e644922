"""Conversions between element types."""

import ml_dtypes
import numpy as np

from tenon.dialects.dtypes import FLOATS, INDICES, DType
from tenon.dialects.tenon.unary import AbsOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.float_sizes import cast_sizes
from tenon.formats.onnx_import.formulas import clip, wide_float
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import numpy_dtype

_POWERS_OF_TWO = np.dtype(ml_dtypes.float8_e8m0fnu)


@converts("Cast", "CastLike")
def cast(node: Node, data: Tensor, like: Tensor | None = None) -> Tensor:
    dtype = numpy_dtype(node["to"]) if like is None else like.dtype
    if dtype in INDICES and data.dtype in FLOATS and (sizes := cast_sizes(data, dtype)):
        return sizes
    if dtype == data.dtype or not dtype.name.startswith("float8"):
        return data.cast(dtype)
    wide = wide_float(data)
    if dtype == _POWERS_OF_TWO:
        return _to_power_of_two(node, wide.apply(AbsOp))
    return (saturated(wide, dtype) if node.get("saturate", 1) else wide).cast(dtype)


def saturated(data: Tensor, dtype: DType) -> Tensor:
    limits = ml_dtypes.finfo(dtype)
    return clip(data, float(limits.min), float(limits.max))


def _to_power_of_two(node: Node, data: Tensor) -> Tensor:
    if node["saturate"]:
        data = saturated(data, _POWERS_OF_TWO)
    nearest = data.cast(_POWERS_OF_TWO).cast(data.dtype)
    match node.choice("round_mode", "up", "down", "nearest"):
        case "up":
            nearest = (nearest < data).where(nearest * 2, nearest)
        case "down":
            nearest = (nearest > data).where(nearest / 2, nearest)
    return nearest.cast(_POWERS_OF_TWO)
