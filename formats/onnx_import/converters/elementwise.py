"""Elementwise ops."""

from functools import reduce

import onnx

from tenon.dialects.base import TensorOp
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon import trigonometry as trig
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.node import Node, converts

_SAME_NAME = (
    *(unary.NegOp, unary.AbsOp, unary.SignOp, unary.ExpOp, unary.LogOp, unary.SqrtOp, unary.ErfOp),
    *(unary.FloorOp, unary.CeilOp, unary.RoundOp, unary.NotOp, unary.ReluOp, unary.TanhOp),
    *(unary.SigmoidOp, unary.SoftplusOp, trig.SinOp, trig.CosOp, trig.TanOp, trig.AsinOp),
    *(trig.AcosOp, trig.AtanOp, trig.SinhOp, trig.CoshOp, trig.AsinhOp, trig.AcoshOp, trig.AtanhOp),
    *(binary.AddOp, binary.SubOp, binary.MulOp, binary.DivOp, binary.AndOp, binary.OrOp),
    *(binary.EqualOp, binary.LessOp),
)
DIRECT: dict[str, type[TensorOp]] = {
    **{op.__name__.removesuffix("Op"): op for op in _SAME_NAME},
    "IsNaN": unary.IsNanOp,
    "Where": binary.SelectOp,
}
"""The ONNX ops that are one `tenon` op with the same operands."""


@converts(*DIRECT)
def direct(node: Node, *inputs: Tensor) -> Tensor:
    return node.builder.emit(DIRECT[node.op_type], *inputs)


@converts("Min", "Max")
def extremum(node: Node, *inputs: Tensor) -> Tensor:
    return reduce(Tensor.minimum if node.op_type == "Min" else Tensor.maximum, inputs)


@converts("Pow")
def power(node: Node, base: Tensor, exponent: Tensor) -> Tensor:
    if base.dtype != exponent.dtype:
        node.refuse("an exponent of another type than the base")
    return base**exponent


@converts("Cast")
def cast(node: Node, data: Tensor) -> Tensor:
    return data.cast(onnx.helper.tensor_dtype_to_np_dtype(node.get("to")))


@converts("Identity")
def identity(node: Node, data: Tensor) -> Tensor:
    return data
