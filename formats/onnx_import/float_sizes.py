"""Size arithmetic that an exporter wrote in floats, such as `ceil(height / 2)`, as exact dims.

It takes only steps that f32 makes without rounding while the numbers stay below 2^24.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from xdsl.ir import Operation, SSAValue

from tenon.dialects import dims
from tenon.dialects.base import RearrangingOp
from tenon.dialects.dims import Dim, Read
from tenon.dialects.dims.expr import complexity
from tenon.dialects.dtypes import F32, F64, Array, DType
from tenon.dialects.folding import MAX_VALUE_COMPLEXITY
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.constants import MAX_TRACKED_ELEMENTS, DataOp, DimsOp, constant_of
from tenon.dialects.tenon.movement import ConcatOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, dtype_of, static_shape

_MAX_OPS = 128
_MAX_DENOMINATOR = 1 << 10


class _NotExactError(Exception):
    """The floats are not sizes, or may be rounded."""


@dataclass(frozen=True)
class _Ratio:
    top: Dim
    bottom: int = 1

    def __post_init__(self) -> None:
        if not 0 < self.bottom <= _MAX_DENOMINATOR or complexity(self.top) > MAX_VALUE_COMPLEXITY:
            raise _NotExactError

    @staticmethod
    def of(number: float) -> _Ratio:
        if not abs(number) < 1 << 24:
            raise _NotExactError
        return _Ratio(*float(number).as_integer_ratio())

    def exact(self) -> _Ratio:
        """A third is rounded as a float. It still rounds to the right integer."""
        if self.bottom.bit_count() != 1:
            raise _NotExactError
        return self


def _on_numerators(function: Callable[[Dim, Dim], Dim]) -> Callable[[_Ratio, _Ratio], _Ratio]:
    def combined(a: _Ratio, b: _Ratio) -> _Ratio:
        bottom = max(a.exact().bottom, b.exact().bottom)
        return _Ratio(function(a.top * (bottom // a.bottom), b.top * (bottom // b.bottom)), bottom)

    return combined


def _divide(a: _Ratio, b: _Ratio) -> _Ratio:
    if not isinstance(b.top, int):
        raise _NotExactError
    return _Ratio(a.exact().top * b.exact().bottom, a.bottom * b.top)


_difference = _on_numerators(operator.sub)


def _select(is_true: _Ratio, then: _Ratio, otherwise: _Ratio) -> _Ratio:
    return _on_numerators(lambda a, b: dims.if_less(0, is_true.top, a, b))(then, otherwise)


_RULES: dict[type[Operation], Callable[..., _Ratio]] = {
    binary.AddOp: _on_numerators(operator.add),
    binary.SubOp: _difference,
    binary.MaxOp: _on_numerators(dims.maximum),
    binary.MinOp: _on_numerators(dims.minimum),
    binary.MulOp: lambda a, b: _Ratio(a.exact().top * b.exact().top, a.bottom * b.bottom),
    binary.DivOp: _divide,
    # A truth value is a number that is positive where it holds.
    binary.LessOp: lambda a, b: _difference(b, a),
    binary.SelectOp: _select,
    unary.NegOp: lambda a: _Ratio(-a.top, a.bottom),
    unary.FloorOp: lambda a: _Ratio(dims.floor_div(a.top, a.bottom)),
    unary.CeilOp: lambda a: _Ratio(dims.ceil_div(a.top, a.bottom)),
}


def cast_sizes(floats: Tensor, dtype: DType) -> Tensor | None:
    """The cast to an integer type, if the floats are computed from sizes and constants alone."""
    try:
        ratios = (evaluator := _Evaluator()).ratios(floats.value)
    except _NotExactError:
        return None
    if not any(isinstance(value.owner, DimsOp) for value in evaluator.known):
        return None
    values = (dims.trunc_div(ratio.top, ratio.bottom) for ratio in ratios.flat)
    return floats.builder.dims(values, ratios.shape, dtype)


class _Evaluator:
    def __init__(self) -> None:
        self.known: dict[SSAValue, Array] = {}
        self._steps = 0

    def ratios(self, value: SSAValue) -> Array:
        if value not in self.known:
            shape, self._steps = static_shape(dims_of(value)), self._steps + 1
            if shape is None or math.prod(shape) > MAX_TRACKED_ELEMENTS or self._steps > _MAX_OPS:
                raise _NotExactError
            self.known[value] = np.asarray(self._compute(value), object).reshape(shape)
        return self.known[value]

    def _compute(self, value: SSAValue) -> object:
        op = value.owner
        if isinstance(op, DataOp):
            return [_Ratio.of(number) for number in op.data.array.flat]
        if isinstance(op, DimsOp) and all(map(_reads_only_sizes, op.values)):
            return list(map(_Ratio, op.symbolic_elements()))
        if not isinstance(op, Operation) or not _keeps_numbers(op):
            raise _NotExactError
        if isinstance(op, unary.CastOp):
            return self.ratios(op.operands[0])
        if isinstance(op, ConcatOp):
            return np.concatenate(list(map(self.ratios, op.parts)), op.axis)
        if isinstance(op, RearrangingOp):
            settings = [constant_of(operand) for operand in op.operands[1:]]
            if all(setting is not None for setting in settings):
                return op.evaluate(self.ratios(op.operands[0]), *settings)
        if rule := _RULES.get(type(op)):
            return np.frompyfunc(rule, len(op.operands), 1)(*map(self.ratios, op.operands))
        raise _NotExactError


def _reads_only_sizes(dim: Dim) -> bool:
    return all(isinstance(leaf, Read) and leaf.kind == "dim" for leaf in dims.leaves(dim))


def _keeps_numbers(op: Operation) -> bool:
    """Whether the op computes in wide floats, and takes no truth value for a number."""
    if isinstance(op, unary.CastOp) and dtype_of(op.operands[0]).kind == "b":
        return False
    typed = op.operands[0] if isinstance(op, binary.LessOp) else op.results[0]
    return dtype_of(typed) in (F32, F64)
