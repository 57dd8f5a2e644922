"""Tenon's folding and canonical patterns, as xDSL's own `canonicalize` pass applies them."""

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import TensorOp
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.requirements import CONDITIONS, record_requirements
from tenon.dialects.tenon.constants import DataOp, ShapeValueOp
from tenon.dialects.tenon.movement import IdentityOp
from tenon.transforms.editing import as_type
from tenon.transforms.patterns import CANONICAL
from tenon.transforms.tensor_names import update_tensor_names


class CanonicalPatterns(RewritePattern):
    """Unlike `tenon-canonicalize`, it changes the type of no value, as other pipelines expect."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, TensorOp) or isinstance(op, DataOp) or _must_stay(op):
            return
        function = op.parent_op()
        is_unrecorded = isinstance(function, FuncOp) and CONDITIONS not in function.attributes
        if is_unrecorded and isinstance(function, FuncOp) and len(function.body.blocks) == 1:
            record_requirements(function)
        builder = TensorBuilder(InsertPoint.before(op))
        builder.move_before(op)
        replacement = builder.fold(op, op.infer()) or CANONICAL.rewrite(op, builder)
        if replacement is None:
            return
        pairs = zip(replacement, op.results, strict=True)
        values = [_typed_like(tensor.value, result, builder) for tensor, result in pairs]
        update_tensor_names(op, values, set(builder.created))
        for created in builder.created:
            if created.parent is not None:
                rewriter.handle_operation_insertion(created)
        rewriter.replace(op, [], values)


def _must_stay(op: TensorOp) -> bool:
    return isinstance(op, IdentityOp) and (bool(op.label) or op.data.type != op.result.type)


def _typed_like(value: SSAValue, result: OpResult, builder: TensorBuilder) -> SSAValue:
    """A new op just takes the old type, unless its readers would then lose its elements."""
    is_new = value.owner in builder.created and value.first_use is None
    if value.type != result.type and is_new and not isinstance(value.owner, DataOp | ShapeValueOp):
        return Rewriter.replace_value_with_new_type(value, result.type)
    return as_type(value, result.type, builder)
