"""Reverse-mode differentiation. The rules state formulas, and this driver does all bookkeeping."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation, SSAValue

from tenon.dialects.base import inputs_of
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.discovery import Registry
from tenon.dialects.dtypes import FLOATS
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.locations import describe, node_location, source_node
from tenon.dialects.tenon.broadcasts import CollapseSumLikeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dtype_of

OperationT = TypeVar("OperationT", bound=Operation, covariant=True)


@dataclass(frozen=True)
class Step(Generic[OperationT]):
    """One op on the way back, and the cotangents of its results. None is a zero."""

    op: OperationT
    builder: TensorBuilder
    cotangents: Sequence[Tensor | None]
    active: Collection[SSAValue]

    @property
    def cotangent(self) -> Tensor:
        """Of the first result, for an op with only one that can have any."""
        assert self.cotangents[0] is not None
        return self.cotangents[0]

    @property
    def result(self) -> Tensor:
        return self.builder[self.op.results[0]]

    def needs(self, tensor: Tensor) -> bool:
        """A rule need not ask: the driver removes what it computes for an inactive input."""
        return tensor.value in self.active


GradientRule: TypeAlias = Callable[..., Tensor | Sequence[Tensor | None] | None]
"""Takes a `Step`, then the op's inputs. Gives a cotangent for each, perhaps broadcast, or wider.

Inputs past the last cotangent get none.
"""

_BACKWARD = "grad_"
"""The backward ops of the node `n` come from the node `grad_n`."""

GRADIENTS = Registry[GradientRule]("tenon.transforms.gradients")


def inactive(*op_types: type[Operation]) -> None:
    """Declares that no derivative passes through these ops."""
    GRADIENTS.on(*op_types)(_no_gradient)


def _no_gradient(step: Step[Operation], *inputs: Tensor) -> None:
    return None


def is_backward(op: Operation) -> bool:
    """Whether a gradient rule built the op, or one that rewrites made it from."""
    return (source_node(op) or "").startswith(_BACKWARD)


def is_differentiable(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType) and dtype_of(value) in FLOATS


def active_values(ops: Sequence[Operation], wrt: Collection[SSAValue]) -> set[SSAValue]:
    """The values that change with `wrt`."""
    active = set(wrt)
    for op in ops:
        is_blocked = _no_gradient in GRADIENTS.rules_for(type(op))
        if not is_blocked and not active.isdisjoint(inputs_of(op)):
            active.update(r for r in op.results if is_differentiable(r) or not _is_tensor(r))
    return active


def _is_tensor(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType)


def backpropagate(
    builder: TensorBuilder,
    ops: Sequence[Operation],
    seeds: Sequence[tuple[SSAValue, Tensor]],
    wrt: Sequence[SSAValue],
) -> list[Tensor | None]:
    """The cotangents of `wrt`, given those of some results of `ops`. None is a zero."""
    active = active_values(ops, wrt)
    cotangents: dict[SSAValue, Tensor] = {}

    def accumulate(value: SSAValue, part: Tensor) -> None:
        if part.dims != builder[value].dims:
            part = part.apply(CollapseSumLikeOp, builder[value])
        part = part.cast(dtype_of(value))
        cotangents[value] = cotangents[value] + part if value in cotangents else part

    for value, seed in seeds:
        if value in active:
            accumulate(value, seed)
    for op in reversed(ops):
        incoming = [cotangents.get(result) for result in op.results]
        inputs = inputs_of(op)
        if all(cotangent is None for cotangent in incoming) or active.isdisjoint(inputs):
            continue
        builder.location = node_location(_BACKWARD + (source_node(op) or op.name))
        parts = _rule_for(op)(Step(op, builder, incoming, active), *(builder[v] for v in inputs))
        for value, part in zip(inputs, _as_sequence(parts), strict=False):
            if part is not None and value in active:
                accumulate(value, part)
    return [cotangents.get(value) for value in wrt]


def _rule_for(op: Operation) -> GradientRule:
    if not (rules := GRADIENTS.rules_for(type(op))):
        raise UnsupportedError(f"{describe(op)} has no gradient rule")
    return rules[-1]


def _as_sequence(parts: Tensor | Sequence[Tensor | None] | None) -> Sequence[Tensor | None]:
    return [parts] if isinstance(parts, Tensor) else parts or ()
