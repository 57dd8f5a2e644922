"""Ops on the bits of the elements."""

import numpy as np

from tenon.dialects.dtypes import BOOL
from tenon.dialects.tenon.bits import BitcastOp, BitwiseOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import numpy_dtype


@converts("BitwiseAnd", "BitwiseOr", "BitwiseXor")
def bitwise(node: Node, lhs: Tensor, rhs: Tensor) -> Tensor:
    return lhs.apply(BitwiseOp, rhs, kind=node.op_type.removeprefix("Bitwise").lower())


@converts("BitwiseNot")
def bitwise_not(node: Node, data: Tensor) -> Tensor:
    return node.builder.constant(~np.zeros((), data.dtype)) - data


@converts("BitShift")
def shift(node: Node, data: Tensor, count: Tensor) -> Tensor:
    direction = node.choice("direction", "LEFT", "RIGHT")
    return data.apply(BitwiseOp, count, kind=f"shift_{direction.lower()}")


@converts("BitCast")
def bitcast(node: Node, data: Tensor) -> Tensor:
    dtype, byte = numpy_dtype(node["to"]), np.dtype(np.uint8)
    data = data.cast(byte) if data.dtype == BOOL else data
    number = byte if dtype == BOOL else dtype
    return (data if data.dtype == number else data.apply(BitcastOp, dtype=number)).cast(dtype)
