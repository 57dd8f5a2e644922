"""Short formulas that are kept whole for the sake of their gradients and their precision."""

from typing import ClassVar

import numpy as np
from xdsl.irdl import operand_def, result_def

from tenon.dialects import numerics
from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import FLOATS, Array, widened
from tenon.dialects.properties import float_prop, ints_prop
from tenon.dialects.tenon.unary import UnaryOp
from tenon.dialects.types import Spec, dims_of


@tensor_op
class SiluOp(UnaryOp):
    """`x * sigmoid(x)`."""

    name = "tenon.silu"

    FUNCTION: ClassVar = numerics.silu


@tensor_op
class RmsNormOp(TensorOp):
    """`x / sqrt(mean(x * x) + epsilon)`, with the mean over `axes`. It computes in f32 at least."""

    name = "tenon.rms_norm"

    data = operand_def()
    axes = ints_prop()
    epsilon = float_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        check.axes(self.axes, self.data)
        check.that(len(self.axes) > 0, "needs at least one axis")
        return Spec(check.dtype([self.data], FLOATS), dims_of(self.data))

    def evaluate(self, data: Array) -> Array:
        x = widened(data)
        return x / np.sqrt(numerics.reduce(x * x, "mean", self.axes, keepdims=True) + self.epsilon)
