"""Recognizes GELU, SiLU and softmax."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import FLOATS
from tenon.dialects.numerics import GELU_CUBIC
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.composites import SiluOp
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.matching import either_way, operand_of, operands_of
from tenon.transforms.patterns import CANONICAL
from tenon.transforms.recognition import claim, is_close, number, reduced_axes

_Polynomial: TypeAlias = dict[tuple[int, int], float]
"""The coefficients by the powers of `x` and of the gate, which is the result of erf or tanh."""

_ARITHMETIC = (binary.AddOp, binary.SubOp, binary.MulOp, binary.DivOp, binary.PowOp, unary.NegOp)
_DEEPEST_GATE, _DEEPEST_ARGUMENT = 4, 6
_TANH_SLOPE = math.sqrt(2 / math.pi)
_GATE_ARGUMENTS: dict[type, _Polynomial] = {
    unary.ErfOp: {(1, 0): math.sqrt(0.5)},
    unary.TanhOp: {(1, 0): _TANH_SLOPE, (3, 0): _TANH_SLOPE * GELU_CUBIC},
}


def _sum(*terms: _Polynomial) -> _Polynomial:
    total = defaultdict[tuple[int, int], float](float)
    for term in terms:
        for powers, coefficient in term.items():
            total[powers] += coefficient
    return total


def _product(lhs: _Polynomial, rhs: _Polynomial) -> _Polynomial:
    pairs = ((left, right) for left in lhs.items() for right in rhs.items())
    return _sum(*({(i + k, j + m): a * b} for ((i, j), a), ((k, m), b) in pairs))


def _scaled(term: _Polynomial, factor: float) -> _Polynomial:
    return _product(term, {(0, 0): factor})


def _polynomial(tensor: Tensor, x: Tensor, gate: Tensor, depth: int) -> _Polynomial | None:
    """None if `tensor` is anything but a polynomial in the two, however it is bracketed."""
    if tensor.value in (x.value, gate.value):
        return {(1, 0) if tensor.value is x.value else (0, 1): 1}
    if (value := number(tensor)) is not None:
        return {(0, 0): value}
    operands, terms = _arithmetic_operands(tensor) if depth else [], []
    for operand in operands:
        if (term := _polynomial(operand, x, gate, depth - 1)) is None:
            return None
        terms.append(term)
    match tensor.value.owner, terms:
        case unary.NegOp(), [term]:
            return _scaled(term, -1)
        case binary.AddOp(), [lhs, rhs]:
            return _sum(lhs, rhs)
        case binary.SubOp(), [lhs, rhs]:
            return _sum(lhs, _scaled(rhs, -1))
        case binary.MulOp(), [lhs, rhs]:
            return _product(lhs, rhs)
        case binary.DivOp(), [lhs, _] if divisor := number(operands[1]):
            return _scaled(lhs, 1 / divisor)
        case binary.PowOp(), [lhs, _] if len(lhs) == 1 and number(operands[1]) in (2, 3):
            square = _product(lhs, lhs)
            return square if number(operands[1]) == 2 else _product(square, lhs)
    return None


def _arithmetic_operands(tensor: Tensor) -> list[Tensor]:
    return operands_of(tensor, TensorOp) if type(tensor.value.owner) in _ARITHMETIC else []


def _sources(tensor: Tensor, depth: int) -> Iterator[Tensor]:
    """The tensor, and those that arithmetic computes it from."""
    yield tensor
    for operand in _arithmetic_operands(tensor) if depth else ():
        yield from _sources(operand, depth - 1)


def _matches(found: _Polynomial | None, wanted: _Polynomial, x: Tensor) -> bool:
    if found is None or found.keys() != wanted.keys():
        return False
    return all(is_close(found[powers], wanted[powers], x.dtype) for powers in wanted)


@CANONICAL.on(binary.MulOp, binary.DivOp)
def recognize_gelu(op: binary.BinaryOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    """`x / 2 * (1 + erf(x / sqrt(2)))`, or the form with tanh, in any order of the factors."""
    result = lhs.builder[op.result]
    for gate in _sources(result, _DEEPEST_GATE) if lhs.dtype in FLOATS else ():
        if (wanted := _GATE_ARGUMENTS.get(type(gate.value.owner))) is None:
            continue
        (argument,) = operands_of(gate, unary.UnaryOp)
        for x in _sources(argument, _DEEPEST_ARGUMENT):
            inner = _polynomial(argument, x, gate, _DEEPEST_ARGUMENT)
            if x.dims != result.dims or inner is None:
                continue
            # Both gates are odd functions, and erfc is spelt `1 - erf` of the negated argument.
            sign = math.copysign(1, inner.get((1, 0), 1))
            outer = _polynomial(result, x, gate, _DEEPEST_GATE)
            is_gelu = _matches(outer, {(1, 0): 0.5, (1, 1): 0.5 * sign}, x)
            if is_gelu and _matches(inner, _scaled(wanted, sign), x) and claim(op, [x]):
                return x.apply(unary.GeluOp, approximate=isinstance(gate.value.owner, unary.TanhOp))
    return None


@CANONICAL.on(binary.MulOp)
def recognize_silu(op: binary.MulOp, *factors: Tensor) -> Tensor | None:
    for x, gate in either_way(list(factors)):
        gated = operand_of(gate, unary.SigmoidOp)
        if gated and gated.value is x.value and claim(op, [x]):
            return x.apply(SiluOp)
    return None


@CANONICAL.on(binary.DivOp)
def recognize_softmax(op: binary.DivOp, powers: Tensor, total: Tensor) -> Tensor | None:
    """`exp(x) / sum(exp(x))`, with or without the maximum taken from `x` first."""
    x, axes = operand_of(powers, unary.ExpOp), reduced_axes(total, "sum", powers)
    if x is None or len(axes) != 1:
        return None
    if sides := operands_of(x, binary.SubOp):
        peak = operand_of(sides[1], StopGradientOp) or sides[1]
        if reduced_axes(peak, "max", sides[0]) == axes and claim(op, sides[:1]):
            return sides[0].apply(SoftmaxOp, axis=axes[0])
    return x.apply(SoftmaxOp, axis=axes[0]) if claim(op, [x]) else None
