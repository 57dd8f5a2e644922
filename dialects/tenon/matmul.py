"""Matrix products."""

from xdsl.irdl import operand_def, result_def

from tenon.dialects import numerics
from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import NUMBERS, Array
from tenon.dialects.properties import bool_prop
from tenon.dialects.types import Spec, dims_of


class AnyMatMulOp(TensorOp):
    lhs = operand_def()
    rhs = operand_def()
    transpose_lhs = bool_prop()
    transpose_rhs = bool_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        lhs, rhs = dims_of(self.lhs), dims_of(self.rhs)
        check.that(min(len(lhs), len(rhs)) >= 2, "both operands need at least two axes")
        rows, lhs_inner = lhs[-2:][:: -1 if self.transpose_lhs else 1]
        rhs_inner, columns = rhs[-2:][:: -1 if self.transpose_rhs else 1]
        check.equal(lhs_inner, rhs_inner, "the contracted axes must match")
        batch = check.broadcast(lhs[:-2], rhs[:-2])
        return Spec(check.dtype(self.operands, NUMBERS), (*batch, rows, columns))

    def evaluate(self, lhs: Array, rhs: Array) -> Array:
        return numerics.matmul(lhs, rhs, self.transpose_lhs, self.transpose_rhs)


@tensor_op
class MatMulOp(AnyMatMulOp):
    """The product of the matrices in the last two axes. The axes before them broadcast."""

    name = "tenon.matmul"
