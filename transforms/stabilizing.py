"""Formulas as exporters spell them, in forms whose values and gradients stay finite.

PyTorch writes `logsigmoid` and the losses on logits with `log(sigmoid(x))`, and `atan2` with
`atan(y / x)`, and it replaces the NaN of a softmax whose row is all masked. Op by op, their
gradients come to 0 * inf or 0 * NaN where the whole has a plain number.
"""

import math
from collections.abc import Callable

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.base import TensorOp
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.decompositions import at_least_f32
from tenon.dialects.formulas import expm1, log1p
from tenon.dialects.tenon.binary import AddOp, DivOp, SubOp
from tenon.dialects.tenon.constants import DataOp
from tenon.dialects.tenon.normalization import LogSoftmaxOp, SoftmaxOp
from tenon.dialects.tenon.trigonometry import AtanOp
from tenon.dialects.tenon.unary import AbsOp, ExpOp, IsNanOp, LogOp, SigmoidOp, SignOp, SoftplusOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.editing import replace_op
from tenon.transforms.matching import either_way, operand_of, operands_of


def stabilize(function: FuncOp) -> None:
    _replace(function, LogOp, lambda op, operand: _logarithm(operand))
    _replace(function, AtanOp, lambda op, operand: _angle(operand))
    # After the logarithms, which would not know a softmax behind its guard.
    _replace(function, SoftmaxOp, _guarded_softmax)


def restore_accuracy(function: FuncOp) -> None:
    """For the values too: PyTorch's exporter spells out `logsigmoid`, `log1p` and `expm1`."""
    _replace(function, LogOp, lambda op, operand: _logarithm(operand) or _log1p(operand))
    _replace(function, SubOp, lambda op, lhs, rhs: _expm1(lhs) if _is_one(rhs.value) else None)


def _replace(function: FuncOp, kind: type[TensorOp], rule: Callable[..., Tensor | None]) -> None:
    """The rule takes the op, then its operands."""
    for op in [op for op in function.walk() if isinstance(op, kind)]:
        (builder := TensorBuilder(InsertPoint.before(op))).move_before(op)
        if stable := rule(op, *(builder[operand] for operand in op.operands)):
            replace_op(op, [stable.value], builder)


def _guarded_softmax(op: SoftmaxOp, logits: Tensor) -> Tensor | None:
    """A row of -inf stays NaN, with a gradient of 0."""
    if not any(isinstance(use.operation, IsNanOp) for use in op.result.uses):
        return None
    is_masked = logits.reduce("max", [op.axis], keepdims=True).equals(-math.inf)
    return is_masked.where(math.nan, is_masked.where(0, logits).apply(SoftmaxOp, axis=op.axis))


def _logarithm(probability: Tensor) -> Tensor | None:
    builder = probability.builder
    match probability.value.owner:
        case SigmoidOp(data=logits):
            return -(-builder[logits]).apply(SoftplusOp)
        case SubOp(lhs=whole, rhs=part) if isinstance(part.owner, SigmoidOp) and _is_one(whole):
            return -builder[part.owner.data].apply(SoftplusOp)
        case SoftmaxOp(data=logits, axis=axis):
            return builder[logits].apply(LogSoftmaxOp, axis=axis)
    return None


def _is_one(value: SSAValue) -> bool:
    """Exporters store numbers as weights too. One that `wrt` names is hidden by its mark."""
    return isinstance(op := value.owner, DataOp) and not op.data.shape and bool(op.data.array == 1)


def _log1p(total: Tensor) -> Tensor | None:
    for x, one in either_way(operands_of(total, AddOp)):
        if _is_one(one.value):
            return log1p(at_least_f32(x)).cast(x.dtype)
    return None


def _expm1(power: Tensor) -> Tensor | None:
    x = operand_of(power, ExpOp)
    return x and expm1(at_least_f32(x)).cast(x.dtype)


def _angle(slope: Tensor) -> Tensor | None:
    """Divides the smaller side by the larger. 0 / 0 stays NaN, with a gradient of 0."""
    if (quotient := slope.producer(DivOp)) is None:
        return None
    y, x = (slope.builder[side] for side in quotient.operands)
    is_steep = y.apply(AbsOp) > x.apply(AbsOp)
    larger = is_steep.where(y, x)
    is_origin = larger.equals(0)
    angle = (is_steep.where(x, y) / is_origin.where(1, larger)).apply(AtanOp)
    upright = slope.apply(SignOp) * (math.pi / 2)
    return (is_steep | is_origin).where(upright - is_origin.where(0, angle), angle)
