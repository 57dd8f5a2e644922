"""Ops that combine the elements along axes."""

from xdsl.irdl import operand_def, result_def

from tenon.dialects import numerics
from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import NUMBERS, Array
from tenon.dialects.properties import bool_prop, choice_prop, int_prop, ints_prop
from tenon.dialects.types import Spec, dims_of


class AnyReduceOp(TensorOp):
    data = operand_def()
    kind = choice_prop("sum", "prod", "max", "min", "mean")
    axes = ints_prop()
    keepdims = bool_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        axes = self.axes
        check.axes(axes, self.data)
        dims = tuple(
            1 if axis in axes else size
            for axis, size in enumerate(dims_of(self.data))
            if self.keepdims or axis not in axes
        )
        return Spec(check.dtype([self.data], NUMBERS), dims)

    def evaluate(self, data: Array) -> Array:
        return numerics.reduce(data, self.kind, self.axes, self.keepdims)


@tensor_op
class ReduceOp(AnyReduceOp):
    """The sum, product, extreme or mean over `axes`. An empty axis gives the identity."""

    name = "tenon.reduce"


class AnyCumulativeSumOp(TensorOp):
    data = operand_def()
    axis = int_prop()
    exclusive = bool_prop()
    reverse = bool_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        check.axes([self.axis], self.data)
        return Spec(check.dtype([self.data], NUMBERS), dims_of(self.data))

    def evaluate(self, data: Array) -> Array:
        return numerics.cumulative_sum(data, self.axis, self.exclusive, self.reverse)


@tensor_op
class CumSumOp(AnyCumulativeSumOp):
    """Running sums along `axis`. With `exclusive`, each leaves out its own element."""

    name = "tenon.cumsum"
