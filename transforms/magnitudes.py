"""Which tensors may be too large or too small for a narrow float type."""

from functools import cache

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tenon.dialects.base import inputs_of
from tenon.dialects.functions import input_names, output_names, returned_values
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.composites import RmsNormOp
from tenon.dialects.tenon.constants import DataOp
from tenon.dialects.tenon.control import YieldOp
from tenon.dialects.tenon.normalization import LayerNormOp, SoftmaxOp
from tenon.dialects.tensor_data import TensorData
from tenon.transforms.backward import is_backward, is_differentiable
from tenon.transforms.selection import DERIVATIVE_PREFIXES, ancestors

LARGE, TINY = 2.0**10, 2.0**-12
"""A constant whose largest magnitude lies between these leaves its readers room in f16."""

_RESCALING = (SoftmaxOp, LayerNormOp, RmsNormOp, unary.TanhOp, unary.SigmoidOp, unary.ErfOp)


class Magnitudes:
    """Trusts inputs to be of moderate size, and follows what large or tiny constants lead to.

    With `doubt_derivatives`, it trusts no derivative: those come in all sizes.
    """

    def __init__(self, function: FuncOp, doubt_derivatives: bool) -> None:
        self._peak = cache(_finite_peak)
        self._extreme = _derivatives(function) if doubt_derivatives else set()
        for op in function.body.walk():
            if not isinstance(op, _RESCALING) and any(self._spreads(op, v) for v in _data_of(op)):
                self._extreme.update(_reached_by(op))

    def is_moderate(self, value: SSAValue) -> bool:
        if isinstance(value.owner, DataOp):
            peak = self._peak(value.owner.data)
            return peak == 0 or TINY <= peak <= LARGE
        return value not in self._extreme

    def _spreads(self, op: Operation, value: SSAValue) -> bool:
        """A bound makes nothing extreme, and nor does a tiny term such as an epsilon."""
        if not isinstance(value.owner, DataOp):
            return value in self._extreme
        if self.is_moderate(value) or isinstance(op, binary.MinOp | binary.MaxOp):
            return False
        is_term = isinstance(op, binary.AddOp | binary.SubOp | binary.SelectOp)
        return self._peak(value.owner.data) > LARGE or not (is_term or value in op.operands[2:])


def _data_of(op: Operation) -> list[SSAValue]:
    inputs = op.operands[:3] if isinstance(op, AttentionOp) else inputs_of(op)
    return list(filter(is_differentiable, inputs))


def _reached_by(op: Operation) -> list[SSAValue]:
    """The op's results and the arguments of its regions. What a region yields reaches its op."""
    if isinstance(op, YieldOp) and (parent := op.parent_op()):
        return list(parent.results)
    return [*op.results, *(arg for block in op.walk_blocks() for arg in block.args)]


def _finite_peak(data: TensorData) -> float:
    sizes = np.abs(data.array)
    return float(sizes.max(initial=0, where=np.isfinite(sizes)))


def _derivatives(function: FuncOp) -> set[SSAValue]:
    """Backward ops say so in their location. Where those were lost, the names must do."""
    inputs = zip(input_names(function), function.args, strict=True)
    found: set[SSAValue] = {value for name, value in inputs if name.startswith(DERIVATIVE_PREFIXES)}
    if backward := {result for op in function.walk() if is_backward(op) for result in op.results}:
        return found | backward
    outputs = dict(zip(output_names(function), returned_values(function), strict=True))
    primal = ancestors(v for name, v in outputs.items() if not name.startswith(DERIVATIVE_PREFIXES))
    return found | (ancestors(outputs.values()) - primal)
