"""Ops that list, add up or reduce the windows of `[batch, channels, *spatial]` data."""

from xdsl.ir import SSAValue
from xdsl.irdl import operand_def, result_def

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import FLOATS, NUMBERS, Array
from tenon.dialects.properties import choice_prop
from tenon.dialects.spatial import numerics
from tenon.dialects.spatial.window import SlidingOp, Window
from tenon.dialects.tenon.constants import shape_operand, sizes_operand
from tenon.dialects.types import Spec, dims_of, rank_of


@tensor_op
class UnfoldOp(SlidingOp):
    """Every tap of every window, as `[batch, channels, *kernel, *counts]`. Padding reads as 0."""

    name = "tenon.unfold"

    data = operand_def()
    kernel = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        dims, kernel = dims_of(self.data), shape_operand(check, self.kernel)
        counts = self.window_counts(check, kernel, dims[2:])
        return Spec(check.dtype([self.data], NUMBERS), (*dims[:2], *kernel, *counts))

    def evaluate(self, data: Array, kernel: Array) -> Array:
        return numerics.unfold(data, self.window(kernel.tolist()))


@tensor_op
class FoldOp(SlidingOp):
    """The transpose of `unfold`: adds each tap where it is read, on axes of these `sizes`."""

    name = "tenon.fold"

    data = operand_def()
    sizes = operand_def()
    result = result_def()

    def own_window(self) -> Window:
        return self.window(dims_of(self.data)[2 : rank_of(self.result)])

    def shape_rule(self, check: Check) -> Spec:
        dims, sizes = dims_of(self.data), sizes_operand(check, self.sizes)
        self.require_counts(check, dims[2 : 2 + len(sizes)], sizes, dims[2 + len(sizes) :])
        return Spec(check.dtype([self.data], NUMBERS), (*dims[:2], *sizes))

    def evaluate(self, data: Array, sizes: Array) -> Array:
        return numerics.fold(data, self.window(data.shape[2 : 2 + len(sizes)]), sizes.tolist())


class AnyPoolOp(SlidingOp):
    kind = choice_prop("max", "mean", "data_mean")
    result = result_def()

    def pooled(self, check: Check, data: SSAValue, kernel: Shape) -> Spec:
        dims = dims_of(data)
        dtype = check.dtype([data], NUMBERS if self.kind == "max" else FLOATS)
        return Spec(dtype, (*dims[:2], *self.window_counts(check, kernel, dims[2:])))


@tensor_op
class PoolOp(AnyPoolOp):
    """Reduces each window. `max` and `data_mean` skip the padding; `mean` counts it as 0."""

    name = "tenon.pool"

    data = operand_def()
    kernel = operand_def()

    def shape_rule(self, check: Check) -> Spec:
        return self.pooled(check, self.data, shape_operand(check, self.kernel))

    def evaluate(self, data: Array, kernel: Array) -> Array:
        return numerics.pool(data, self.window(kernel.tolist()), self.kind)
