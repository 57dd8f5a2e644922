"""Ops that ask for derivatives, or block them."""

from xdsl.dialects.builtin import ArrayAttr, FlatSymbolRefAttrConstr, StringAttr
from xdsl.irdl import IRDLOperation, irdl_op_definition, prop_def, var_operand_def, var_result_def

from tenon.dialects.base import tensor_op
from tenon.dialects.tenon.movement import PassThroughOp


@irdl_op_definition
class GradOp(IRDLOperation):
    """Calls a function, and differentiates its value `of` with respect to each name in `wrt`.

    The operands are the function's arguments, then the cotangent unless `of` has rank 0.
    The results are the function's results, then one gradient for each name.
    """

    name = "tenon.grad"

    callee = prop_def(FlatSymbolRefAttrConstr)
    arguments = var_operand_def()
    of = prop_def(StringAttr)
    wrt = prop_def(ArrayAttr[StringAttr])
    outputs = var_result_def()

    assembly_format = (
        "$callee `(` $arguments `)` `of` $of `wrt` $wrt attr-dict "
        "`:` functional-type($arguments, $outputs)"
    )


@tensor_op
class StopGradientOp(PassThroughOp):
    """The same tensor, which derivatives treat as a constant."""

    name = "tenon.stop_gradient"
