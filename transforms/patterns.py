"""Rewrite patterns as small functions, found by the type of the op."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from xdsl.ir import Operation

from tenon.dialects.base import TensorOp
from tenon.dialects.builder import TensorBuilder, is_computable
from tenon.dialects.dims import Shape
from tenon.dialects.discovery import Registry
from tenon.dialects.tensor import Tensor

Pattern: TypeAlias = Callable[..., Tensor | Sequence[Tensor] | None]
"""Takes the op and then its operands as tensors. Gives what replaces its results, or None."""


class PatternSet(Registry[Pattern]):
    def rewrite(self, op: Operation, builder: TensorBuilder) -> Sequence[Tensor] | None:
        """Applies the first pattern that matches. Those that decline leave nothing behind."""
        patterns = self.rules_for(type(op))
        operands = [builder[operand] for operand in op.operands] if patterns else []
        start = len(builder.created)
        for pattern in patterns:
            if (replacement := pattern(op, *operands)) is not None:
                return [replacement] if isinstance(replacement, Tensor) else replacement
            if len(builder.created) > start:
                builder.discard_created(start)
        return None


CANONICAL = PatternSet("tenon.transforms.canonical")


def result_dims(op: TensorOp) -> Shape | None:
    """The dims of the op's result, if they can be had without running the op.

    A pattern that replaces the op asks this, and not the result's type: a name in that type may
    be one that the op itself defines.
    """
    dims = op.infer()[0].dims
    return dims if is_computable(dims) else None
