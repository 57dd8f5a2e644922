"""Elementwise ops. TensorRT broadcasts only between tensors of equal rank."""

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import BOOL, FLOATS
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon import trigonometry as trig
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.pointwise import (
    ActivationLayer,
    CastLayer,
    ElementwiseLayer,
    SelectLayer,
    UnaryLayer,
)
from tenon.lowering.legalize import LOWERING
from tenon.transforms.matching import uniform_value

_ELEMENTWISE = {
    binary.AddOp: "SUM",
    binary.SubOp: "SUB",
    binary.MulOp: "PROD",
    binary.DivOp: "DIV",
    binary.PowOp: "POW",
    binary.MinOp: "MIN",
    binary.MaxOp: "MAX",
    binary.AndOp: "AND",
    binary.OrOp: "OR",
    binary.EqualOp: "EQUAL",
    binary.LessOp: "LESS",
}
_UNARY = (
    *(unary.NegOp, unary.AbsOp, unary.SignOp, unary.ExpOp, unary.LogOp, unary.SqrtOp, unary.ErfOp),
    *(unary.FloorOp, unary.CeilOp, unary.RoundOp, unary.IsNanOp, unary.IsInfOp, unary.NotOp),
    *(trig.SinOp, trig.CosOp, trig.TanOp, trig.AsinOp, trig.AcosOp, trig.AtanOp),
    *(trig.SinhOp, trig.CoshOp, trig.AsinhOp, trig.AcoshOp, trig.AtanhOp),
)


def same_rank(*tensors: Tensor) -> list[Tensor]:
    rank = max(tensor.rank for tensor in tensors)
    return [tensor.with_rank(rank) for tensor in tensors]


def _enum_name(op: TensorOp) -> str:
    return op.name.removeprefix("tenon.").replace("_", "").upper()


def elementwise_layer(operation: str, lhs: Tensor, rhs: Tensor) -> Tensor:
    return lhs.builder.emit(ElementwiseLayer, *same_rank(lhs, rhs), operation=operation)


@LOWERING.on(binary.EqualOp)
def compare_booleans(op: binary.EqualOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    return ~elementwise_layer("XOR", lhs, rhs) if lhs.dtype == BOOL else None


@LOWERING.on(*_ELEMENTWISE)
def elementwise(op: binary.BinaryOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    if isinstance(op, binary.DivOp | binary.PowOp) and lhs.dtype not in FLOATS:
        return None
    return elementwise_layer(_ELEMENTWISE[type(op)], lhs, rhs)


@LOWERING.on(unary.NegOp)
def negate_integers(op: unary.NegOp, x: Tensor) -> Tensor | None:
    return None if x.dtype in FLOATS else 0 - x


@LOWERING.on(unary.SignOp)
def sign_keeps_nan(op: unary.SignOp, x: Tensor) -> Tensor | None:
    if x.dtype not in FLOATS:
        return None
    return x.apply(unary.IsNanOp).where(x, x.apply(UnaryLayer, operation="SIGN"))


@LOWERING.on(*_UNARY)
def unary_layer(op: unary.UnaryOp, x: Tensor) -> Tensor:
    return x.apply(UnaryLayer, operation=_enum_name(op))


@LOWERING.on(unary.ReluOp)
def integer_relu(op: unary.ReluOp, x: Tensor) -> Tensor | None:
    return None if x.dtype in FLOATS else x.maximum(0)


@LOWERING.on(unary.ReluOp, unary.SigmoidOp, unary.TanhOp)
def activation(op: unary.UnaryOp, x: Tensor) -> Tensor:
    return x.apply(ActivationLayer, operation=_enum_name(op))


@LOWERING.on(unary.GeluOp)
def gelu(op: unary.GeluOp, x: Tensor) -> Tensor:
    return x.apply(ActivationLayer, operation="GELU_TANH" if op.approximate else "GELU_ERF")


@LOWERING.on(unary.SoftplusOp)
def softplus(op: unary.SoftplusOp, x: Tensor) -> Tensor:
    """TensorRT documents its own as `log(exp(x) + 1)`, which overflows."""
    small = (-x.apply(unary.AbsOp)).exp()
    rounded = small + 1
    # log1p: the quotient undoes the rounding of the sum. A select would not fuse with a product.
    logarithm = rounded.log() + (small - (rounded - 1)) / rounded
    return x.apply(unary.ReluOp) + logarithm


@LOWERING.on(binary.SelectOp)
def select(op: binary.SelectOp, *operands: Tensor) -> Tensor:
    condition, on_true, on_false = ranked = same_rank(*operands)
    # TensorRT-RTX 1.4 fails on some selects by a constant.
    if (holds := uniform_value(operands[0])) is not None:
        chosen = on_true if holds else on_false
        if all(a in (1, b) for x in ranked for a, b in zip(x.dims, chosen.dims, strict=True)):
            return chosen
    return condition.builder.emit(SelectLayer, *ranked)


@LOWERING.on(unary.CastOp)
def cast(op: unary.CastOp, x: Tensor) -> Tensor:
    return x.apply(CastLayer, dtype=op.dtype)
