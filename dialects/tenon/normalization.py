"""Ops that rescale a tensor by statistics of its own."""

from xdsl.irdl import operand_def, result_def

from tenon.dialects import numerics
from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import FLOATS, Array
from tenon.dialects.properties import float_prop, int_prop, ints_prop
from tenon.dialects.types import Spec, dims_of


class AnySoftmaxOp(TensorOp):
    data = operand_def()
    axis = int_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        check.axes([self.axis], self.data)
        return Spec(check.dtype([self.data], FLOATS), dims_of(self.data))

    def evaluate(self, data: Array) -> Array:
        return numerics.softmax(data, self.axis)


@tensor_op
class SoftmaxOp(AnySoftmaxOp):
    """`exp(x) / sum(exp(x))` along `axis`, without overflow."""

    name = "tenon.softmax"


@tensor_op
class LogSoftmaxOp(AnySoftmaxOp):
    """The logarithm of `softmax`, accurate also where that is almost 0 or almost 1."""

    name = "tenon.log_softmax"

    def evaluate(self, data: Array) -> Array:
        return numerics.log_softmax(data, self.axis)


class AnyLayerNormOp(TensorOp):
    data = operand_def()
    scale = operand_def()
    bias = operand_def()
    axes = ints_prop()
    epsilon = float_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        check.axes(self.axes, self.data)
        check.that(len(self.axes) > 0, "needs at least one axis")
        for parameter in (self.scale, self.bias):
            check.stretches(dims_of(parameter), dims_of(self.data))
        return Spec(check.dtype(self.operands, FLOATS), dims_of(self.data))

    def evaluate(self, data: Array, scale: Array, bias: Array) -> Array:
        return numerics.layer_norm(data, scale, bias, self.axes, self.epsilon)


@tensor_op
class LayerNormOp(AnyLayerNormOp):
    """`(x - mean) / sqrt(variance + epsilon) * scale + bias`, with the statistics over `axes`."""

    name = "tenon.layer_norm"
