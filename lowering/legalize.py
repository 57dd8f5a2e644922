"""Turns each `tenon` op into layers, or leaves it whole on the host with the reason."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tenon.dialects.base import TensorOp
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.checks import ShapeError
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.dialects.tensor import Operand, Tensor
from tenon.dialects.trt.boundary import BoundaryOp
from tenon.dialects.trt.layer import LayerOp
from tenon.lowering.guards import guarded_operands
from tenon.lowering.hoisting import hoist
from tenon.lowering.shape_inputs import ON_HOST
from tenon.transforms.driver import rewrite_function
from tenon.transforms.patterns import CANONICAL, PatternSet

LOWERING = PatternSet("tenon.lowering.patterns")
"""A pattern may build layers and `tenon` ops alike. It raises `UnsupportedError` to refuse."""
CARRYING = PatternSet("tenon.lowering.carriers")
"""These come first, and match only an op on a type or a rank that TensorRT lacks."""


def needs_lowering(op: Operation) -> bool:
    """Constants and dims wait, because shape rules read them and each engine gets its own."""
    is_tenon = isinstance(op, TensorOp) and bool(op.results)
    return is_tenon and not isinstance(op, LayerOp | BoundaryOp | DataOp | DimsOp)


class LayerBuilder(TensorBuilder):
    """Lowers each `tenon` op as it is built, so that a pattern succeeds or fails as a whole."""

    def emit_all(self, op_type: type[TensorOp], *operands: Operand, **options: Any) -> list[Tensor]:
        results = super().emit_all(op_type, *operands, **options)
        op = self.created[-1]
        if not isinstance(op, op_type):
            return results
        # The host converts what a branch or a loop reads, but nothing that it computes.
        is_scope = isinstance(op, LayerOp) and op.regions
        if is_scope and hoist(lambda inner: isinstance(inner, BoundaryOp), op):
            raise UnsupportedError("it carries a tensor of a type or a rank that TensorRT lacks")
        return list(self.lower(op)) if needs_lowering(op) else results

    def lower(self, op: Operation) -> Sequence[Tensor]:
        for patterns in (CARRYING, LOWERING, CANONICAL):
            if layers := patterns.rewrite(op, self):
                return layers
        raise UnsupportedError(f"TensorRT has no layer for {op.name}")


def legalize(function: FuncOp, check_indices: bool = False) -> None:
    rewrite_function(function, partial(_lower_or_keep, check_indices))


def _lower_or_keep(
    check_indices: bool, op: Operation, builder: TensorBuilder
) -> Sequence[Tensor] | None:
    if isinstance(op, DimsOp):
        return CANONICAL.rewrite(op, builder)
    if not needs_lowering(op) or ON_HOST in op.attributes:
        return None
    assert isinstance(op, TensorOp)
    layers = LayerBuilder(builder.point, builder.scope)
    layers.location, layers.created = builder.location, builder.created
    try:
        if check_indices and (operands := guarded_operands(op, layers)):
            return layers.emit_all(type(op), *operands, **op.plain_properties())
        return layers.lower(op)
    except (ShapeError, UnsupportedError) as error:
        layers.discard_created()
        reason = error.problem if isinstance(error, ShapeError) else str(error)
        op.attributes[ON_HOST] = StringAttr(reason)
        return None
