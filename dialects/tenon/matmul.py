"""Matrix products."""

from xdsl.irdl import operand_def, result_def

from tenon.dialects import numerics
from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import NUMBERS, Array
from tenon.dialects.properties import bool_prop
from tenon.dialects.types import Spec, dims_of


class AnyMatMulOp(TensorOp):
    lhs = operand_def()
    rhs = operand_def()
    transpose_lhs = bool_prop()
    transpose_rhs = bool_prop()
    result = result_def()

    @property
    def summed_axes(self) -> tuple[int, int]:
        """Of the left and the right operand, counted from the end."""
        return -2 if self.transpose_lhs else -1, -1 if self.transpose_rhs else -2

    @property
    def kept_axes(self) -> tuple[int, int]:
        """The left operand's axis that gives the rows, and the right one's for the columns."""
        return -1 if self.transpose_lhs else -2, -2 if self.transpose_rhs else -1

    @property
    def summed_sizes(self) -> tuple[Dim, Dim]:
        """They are equal at run time, but may have different names."""
        return self._sizes(*self.summed_axes)

    def _sizes(self, left: int, right: int) -> tuple[Dim, Dim]:
        return dims_of(self.lhs)[left], dims_of(self.rhs)[right]

    def shape_rule(self, check: Check) -> Spec:
        lhs, rhs = dims_of(self.lhs), dims_of(self.rhs)
        check.that(min(len(lhs), len(rhs)) >= 2, "both operands need at least two axes")
        check.equal(*self.summed_sizes, "the contracted axes must match")
        dims = (*check.broadcast(lhs[:-2], rhs[:-2]), *self._sizes(*self.kept_axes))
        return Spec(check.dtype(self.operands, NUMBERS), dims)

    def evaluate(self, lhs: Array, rhs: Array) -> Array:
        return numerics.matmul(lhs, rhs, self.transpose_lhs, self.transpose_rhs)


@tensor_op
class MatMulOp(AnyMatMulOp):
    """The product of the matrices in the last two axes. The axes before them broadcast."""

    name = "tenon.matmul"
