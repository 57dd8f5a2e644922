"""Turns each `tenon` op into layers, or leaves it whole on the host with the reason."""

from collections.abc import Sequence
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
from tenon.dialects.trt.layer import LayerOp
from tenon.transforms.driver import rewrite_function
from tenon.transforms.patterns import CANONICAL, PatternSet

LOWERING = PatternSet("tenon.lowering.patterns")
"""A pattern may build layers and `tenon` ops alike. It raises `UnsupportedError` to refuse."""

HOST_REASON = "tenon.host"


def needs_lowering(op: Operation) -> bool:
    """Constants and dims wait, because shape rules read them and each engine gets its own."""
    is_tenon = isinstance(op, TensorOp) and bool(op.results)
    return is_tenon and not isinstance(op, LayerOp | DataOp | DimsOp)


class LayerBuilder(TensorBuilder):
    """Lowers each `tenon` op as it is built, so that a pattern succeeds or fails as a whole."""

    def emit_all(self, op_type: type[TensorOp], *operands: Operand, **options: Any) -> list[Tensor]:
        results = super().emit_all(op_type, *operands, **options)
        op = self.created[-1]
        return list(self.lower(op)) if isinstance(op, op_type) and needs_lowering(op) else results

    def lower(self, op: Operation) -> Sequence[Tensor]:
        layers = LOWERING.rewrite(op, self) or CANONICAL.rewrite(op, self)
        if layers is None:
            raise UnsupportedError(f"TensorRT has no layer for {op.name}")
        return layers


def legalize(function: FuncOp) -> None:
    rewrite_function(function, _lower_or_keep)


def _lower_or_keep(op: Operation, builder: TensorBuilder) -> Sequence[Tensor] | None:
    if not needs_lowering(op) or HOST_REASON in op.attributes:
        return None
    layers = LayerBuilder(builder.point, builder.scope)
    layers.location, layers.created = builder.location, builder.created
    try:
        return layers.lower(op)
    except (ShapeError, UnsupportedError) as error:
        layers.discard_created()
        reason = error.problem if isinstance(error, ShapeError) else str(error)
        op.attributes[HOST_REASON] = StringAttr(reason)
        return None
