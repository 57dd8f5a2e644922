"""Elementwise ops."""

import operator
from collections.abc import Callable
from functools import reduce

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import BOOL, F64, FLOATS
from tenon.dialects.formulas import expm1, log1p
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon import trigonometry as trig
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dtype_of
from tenon.formats.onnx_import.formulas import clip, wide_float
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import Value, known_value
from tenon.formats.onnx_marks import STOP_GRADIENT, is_marked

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


_FORMULAS: dict[str, Callable[..., Tensor]] = {
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
    "LessOrEqual": operator.le,
    "Xor": lambda lhs, rhs: ~lhs.equals(rhs),
    "Reciprocal": lambda x: 1 / x,
    "Expm1": lambda x: expm1(wide_float(x)).cast(x.dtype),
    "Log1p": lambda x: log1p(wide_float(x)).cast(x.dtype),
    "Min": lambda *inputs: reduce(Tensor.minimum, inputs),
    "Max": lambda *inputs: reduce(Tensor.maximum, inputs),
    "Sum": lambda *inputs: reduce(operator.add, inputs),
    "Mean": lambda *inputs: reduce(operator.add, inputs) / len(inputs),
}


@converts(*_FORMULAS)
def formula(node: Node, *inputs: Tensor) -> Tensor:
    return _FORMULAS[node.op_type](*inputs)


@converts("Pow")
def power(node: Node, base: Tensor, exponent: Tensor) -> Tensor:
    if base.dtype == exponent.dtype or exponent.dtype not in FLOATS:
        return base ** exponent.cast(base.dtype)
    known = known_value(exponent)
    if known is not None and (known.astype(base.dtype) == known).all():
        return base ** exponent.cast(base.dtype)
    wide_base, wide_exponent = wide_float(base), wide_float(exponent)
    dtype = max(wide_base.dtype, wide_exponent.dtype)
    return (wide_base.cast(dtype) ** wide_exponent.cast(dtype)).cast(base.dtype)


@converts("Mod")
def remainder(node: Node, lhs: Tensor, rhs: Tensor) -> Tensor:
    if not node["fmod"]:
        return lhs.apply(binary.ModOp, rhs)
    if lhs.dtype not in FLOATS:
        return lhs - lhs / rhs * rhs
    magnitude = rhs.apply(unary.AbsOp)
    return lhs.apply(binary.ModOp, (lhs < 0).where(-magnitude, magnitude))


@converts("Clip")
def clip_(
    node: Node, data: Tensor, low: Tensor | None = None, high: Tensor | None = None
) -> Tensor:
    return clip(data, low or node.get("min"), high or node.get("max"))


@converts("IsInf")
def is_inf(node: Node, data: Tensor) -> Tensor:
    cast = data.producer(unary.CastOp)
    if cast is not None and data.dtype == F64 and dtype_of(cast.data) in FLOATS:
        # PyTorch's exporter asks in f64, which would keep the op off TensorRT.
        data = node.builder[cast.data]
    match bool(node["detect_negative"]), bool(node["detect_positive"]):
        case True, True:
            return data.apply(unary.IsInfOp)
        case False, False:
            return node.builder.full(data.dims, False, BOOL)
        case is_negative, _:
            return data.apply(unary.IsInfOp) & (data < 0 if is_negative else data > 0)


@converts("Identity", compounds=True)
def identity(node: Node, value: Value) -> Value:
    if isinstance(value, Tensor) and is_marked(node.proto, STOP_GRADIENT):
        return value.apply(StopGradientOp)
    return value
