"""Gradients of elementwise ops. At a kink they take the value that PyTorch takes."""

import math
from collections.abc import Callable

from tenon.dialects.base import RearrangingOp
from tenon.dialects.decompositions import at_least_f32
from tenon.dialects.numerics import GELU_CUBIC
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon import trigonometry as trig
from tenon.dialects.tenon.reductions import ReduceOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import rank_of
from tenon.transforms.backward import GRADIENTS, Step, inactive

inactive(unary.IsNanOp, unary.IsInfOp, unary.NotOp)
inactive(unary.SignOp, unary.FloorOp, unary.CeilOp, unary.RoundOp)
inactive(binary.AndOp, binary.OrOp, binary.EqualOp, binary.LessOp)

_Slopes = dict[type[unary.UnaryOp], Callable[[Tensor, Tensor], Tensor]]

# Each op's derivative, from its operand x and its result y.
_SLOPES: _Slopes = {
    unary.AbsOp: lambda x, y: x.apply(unary.SignOp),
    unary.ExpOp: lambda x, y: y,
    unary.ErfOp: lambda x, y: (-(x * x)).exp() * (2 / math.sqrt(math.pi)),
    unary.TanhOp: lambda x, y: 1 - y * y,
    unary.SigmoidOp: lambda x, y: y * (1 - y),
    unary.SoftplusOp: lambda x, y: x.apply(unary.SigmoidOp),
    trig.SinOp: lambda x, y: x.apply(trig.CosOp),
    trig.CosOp: lambda x, y: -x.apply(trig.SinOp),
    trig.TanOp: lambda x, y: 1 + y * y,
    trig.SinhOp: lambda x, y: x.apply(trig.CoshOp),
    trig.CoshOp: lambda x, y: x.apply(trig.SinhOp),
}
# One over the derivative: the slope alone could overflow where the quotient does not.
_RECIPROCAL_SLOPES: _Slopes = {
    unary.LogOp: lambda x, y: x,
    trig.AsinOp: lambda x, y: (1 - x * x).sqrt(),
    trig.AcosOp: lambda x, y: -(1 - x * x).sqrt(),
    trig.AtanOp: lambda x, y: 1 + x * x,
    trig.AsinhOp: lambda x, y: (x * x + 1).sqrt(),
    trig.AcoshOp: lambda x, y: (x * x - 1).sqrt(),
    trig.AtanhOp: lambda x, y: 1 - x * x,
}


@GRADIENTS.on(*_SLOPES)
def times_slope(step: Step[unary.UnaryOp], x: Tensor) -> Tensor:
    return step.cotangent * _SLOPES[type(step.op)](x, step.result)


@GRADIENTS.on(*_RECIPROCAL_SLOPES)
def over_reciprocal_slope(step: Step[unary.UnaryOp], x: Tensor) -> Tensor:
    return step.cotangent / _RECIPROCAL_SLOPES[type(step.op)](x, step.result)


@GRADIENTS.on(unary.SqrtOp)
def sqrt(step: Step[unary.SqrtOp], x: Tensor) -> Tensor:
    if not _is_sum_of_powers(x):
        return step.cotangent / (step.result * 2)
    is_zero = x.equals(0)
    return is_zero.where(0, step.cotangent / is_zero.where(1, step.result * 2))


def _is_sum_of_powers(x: Tensor) -> bool:
    """The root of such a sum is a norm or a deviation, whose gradient at 0 is 0 in PyTorch."""
    is_summed = False
    while True:
        match op := x.value.owner:
            case binary.PowOp():
                return is_summed
            case binary.MulOp() if op.lhs is op.rhs:
                return is_summed
            case ReduceOp(kind="sum" | "mean"):
                is_summed = True
            case binary.MulOp() | binary.DivOp() if rank_of(op.rhs) == 0:
                pass
            case RearrangingOp():
                pass
            case _:
                return False
        x = x.builder[op.operands[0]]


@GRADIENTS.on(unary.NegOp)
def neg(step: Step[unary.NegOp], x: Tensor) -> Tensor:
    return -step.cotangent


@GRADIENTS.on(unary.ReluOp)
def relu(step: Step[unary.ReluOp], x: Tensor) -> Tensor:
    return step.result.equals(0).where(0, step.cotangent)


@GRADIENTS.on(unary.GeluOp)
def gelu(step: Step[unary.GeluOp], narrow: Tensor) -> Tensor:
    x = at_least_f32(narrow)
    if step.op.approximate:
        scale, square = math.sqrt(2 / math.pi), x * x
        tanh = (x * (scale + square * (scale * GELU_CUBIC))).apply(unary.TanhOp)
        share = tanh * 0.5 + 0.5
        density = (1 - tanh * tanh) * (0.5 * scale + square * (1.5 * scale * GELU_CUBIC))
    else:
        share = (x * math.sqrt(0.5)).apply(unary.ErfOp) * 0.5 + 0.5
        density = (x * x * -0.5).exp() * (1 / math.sqrt(2 * math.pi))
    return step.cotangent * (share + x * density).cast(narrow.dtype)


@GRADIENTS.on(unary.CastOp)
def cast(step: Step[unary.CastOp], x: Tensor) -> Tensor:
    return step.cotangent.cast(x.dtype)


@GRADIENTS.on(binary.AddOp)
def add(step: Step[binary.AddOp], lhs: Tensor, rhs: Tensor) -> list[Tensor]:
    return [step.cotangent, step.cotangent]


@GRADIENTS.on(binary.SubOp)
def sub(step: Step[binary.SubOp], lhs: Tensor, rhs: Tensor) -> list[Tensor]:
    return [step.cotangent, -step.cotangent]


@GRADIENTS.on(binary.MulOp)
def mul(step: Step[binary.MulOp], lhs: Tensor, rhs: Tensor) -> list[Tensor]:
    return [step.cotangent * rhs, step.cotangent * lhs]


@GRADIENTS.on(binary.DivOp)
def div(step: Step[binary.DivOp], lhs: Tensor, rhs: Tensor) -> list[Tensor]:
    scaled = step.cotangent / rhs
    return [scaled, -(scaled * step.result)]


@GRADIENTS.on(binary.ModOp)
def mod(step: Step[binary.ModOp], lhs: Tensor, rhs: Tensor) -> list[Tensor]:
    return [step.cotangent, -(step.cotangent * (lhs / rhs).apply(unary.FloorOp))]


@GRADIENTS.on(binary.PowOp)
def power(step: Step[binary.PowOp], base: Tensor, exponent: Tensor) -> list[Tensor]:
    # The selects keep 0**0, 0**y and a norm of 0 from giving 0 * inf.
    known, lowered, is_zero = exponent.constant, exponent - 1, base.equals(0)
    if _is_sum_of_powers(base):
        lowered = (is_zero & (exponent < 1)).where(1, lowered)
    elif known is None or not known.all():
        lowered = (is_zero & exponent.equals(0)).where(0, lowered)
    logarithm = (is_zero & (exponent >= 0)).where(1, base).log()
    return [step.cotangent * (exponent * base**lowered), step.cotangent * (step.result * logarithm)]


@GRADIENTS.on(binary.MinOp, binary.MaxOp)
def extremum(step: Step[binary.BinaryOp], lhs: Tensor, rhs: Tensor) -> list[Tensor]:
    shared = lhs.equals(rhs).where(step.cotangent * 0.5, step.cotangent)
    to_larger = [(lhs < rhs).where(0, shared), (rhs < lhs).where(0, shared)]
    return to_larger if isinstance(step.op, binary.MaxOp) else to_larger[::-1]


@GRADIENTS.on(binary.SelectOp)
def select(step: Step[binary.SelectOp], condition: Tensor, *choices: Tensor) -> list[Tensor | None]:
    return [None, condition.where(step.cotangent, 0), condition.where(0, step.cotangent)]
