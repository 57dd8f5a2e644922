"""TensorRT's conditionals and loops, in which every tensor keeps one shape."""

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Dim
from tenon.dialects.tenon.control import AnyIfOp, AnyLoopOp
from tenon.dialects.trt.layer import LayerOp
from tenon.dialects.types import Spec


@tensor_op
class IfLayer(LayerOp, AnyIfOp):
    """`IIfConditional`, with its condition, input and output layers."""

    name = "trt.if"

    def either_size(self, check: Check, first: Dim, second: Dim) -> Dim:
        return check.equal(first, second, "TensorRT needs the same shapes from both branches")


@tensor_op
class LoopLayer(LayerOp, AnyLoopOp):
    """`ILoop`, with its trip limit, recurrence and output layers."""

    name = "trt.loop"

    @property
    def SHAPE_OPERANDS(self) -> tuple[int, ...]:  # type: ignore[override]
        """The count is the length of each stacked output."""
        return (0,) if self.row_shapes else ()

    def shape_rule(self, check: Check) -> list[Spec]:
        specs = AnyLoopOp.shape_rule(self, check)
        check.that(not self.changes_shapes, "TensorRT cannot change a shape from trip to trip")
        check.that(not self.reverse, "the builder fails on a stack in reverse")
        stacks_early = self.conditional and bool(self.rows)
        check.that(not stacks_early, "TensorRT must know the length of a stack before the loop")
        return specs
