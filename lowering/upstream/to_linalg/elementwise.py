"""Elementwise ops, as one `linalg.generic` each or as formulas."""

import math
from collections.abc import Callable

from xdsl.ir import SSAValue

from tenon.dialects.dtypes import FLOATS
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.upstream import scalars
from tenon.lowering.upstream.linalg_conversion import TO_LINALG
from tenon.lowering.upstream.loops import generic, stretched
from tenon.lowering.upstream.twins import TENON_TWINS


def _mapped(
    op: ElementwiseOp, operands: tuple[Tensor, ...], body: Callable[..., SSAValue]
) -> Tensor:
    (spec,) = op.infer()
    inputs = [
        stretched(x, spec.dims) or (x.broadcast_to(spec.dims), range(len(spec.dims)))
        for x in operands
    ]
    return generic(operands[0].builder, inputs, spec, body)


@TO_LINALG.on(*dict.fromkeys(TENON_TWINS.values()))
def twin(op: ElementwiseOp, *operands: Tensor) -> Tensor | None:
    if scalars.twin_of(type(op), operands[0].dtype) is None:
        return None
    return _mapped(op, operands, lambda *elements: scalars.apply(type(op), *elements))


_SCALAR_FORMS: dict[type[ElementwiseOp], Callable[..., SSAValue]] = {
    binary.LessOp: scalars.less,
    binary.EqualOp: scalars.equal,
    binary.SelectOp: scalars.select,
    unary.NotOp: scalars.negated,
}


@TO_LINALG.on(*_SCALAR_FORMS)
def scalar_form(op: ElementwiseOp, *operands: Tensor) -> Tensor:
    return _mapped(op, operands, _SCALAR_FORMS[type(op)])


@TO_LINALG.on(unary.CastOp)
def cast(op: unary.CastOp, x: Tensor) -> Tensor:
    return x if x.dtype == op.dtype else _mapped(op, (x,), lambda e: scalars.cast(e, op.dtype))


def _mod(x: Tensor, y: Tensor) -> Tensor:
    if x.dtype in FLOATS:
        # xDSL lacks arith.remf, and x - floor(x / y) * y loses the remainder of a large x.
        raise UnsupportedError("arith has no remainder of floats")
    remainder = x - x / y * y
    return (~remainder.equals(0) & ~(remainder < 0).equals(y < 0)).where(remainder + y, remainder)


def _softplus(x: Tensor) -> Tensor:
    return x.maximum(0) + ((-x.apply(unary.AbsOp)).exp() + 1).log()


_FORMULAS: dict[type[ElementwiseOp], Callable[..., Tensor]] = {
    binary.ModOp: _mod,
    unary.NegOp: lambda x: 0 - x,
    unary.SignOp: lambda x: (x > 0).where(1, (x < 0).where(-1, x)),
    unary.ReluOp: lambda x: x.maximum(0),
    unary.SigmoidOp: lambda x: (-_softplus(-x)).exp(),
    unary.SoftplusOp: _softplus,
    unary.IsNanOp: lambda x: ~x.equals(x),
    unary.IsInfOp: lambda x: x.equals(math.inf) | x.equals(-math.inf),
}


@TO_LINALG.on(*_FORMULAS)
def formula(op: ElementwiseOp, *operands: Tensor) -> Tensor:
    return _FORMULAS[type(op)](*operands)


@TO_LINALG.on(unary.GeluOp)
def gelu(op: unary.GeluOp, x: Tensor) -> Tensor:
    if op.approximate:
        gate = ((x * x * 0.044715 + 1) * x * math.sqrt(2 / math.pi)).apply(unary.TanhOp)
    else:
        gate = (x * math.sqrt(0.5)).apply(unary.ErfOp)
    return (gate + 1) * x * 0.5
