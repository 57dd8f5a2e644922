"""Which tensors the names and patterns in `wrt` and `of` stand for."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TypeAlias

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from tenon.dialects.base import inputs_of
from tenon.dialects.dtypes import dtype_name
from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.functions import (
    input_names,
    named_tensors,
    output_names,
    returned_values,
    tensor_name,
)
from tenon.dialects.tenon.broadcasts import BroadcastToLikeOp, CollapseSumLikeOp
from tenon.dialects.tenon.constants import DimsOp
from tenon.dialects.tenon.reshapes import ReshapeLikeOp
from tenon.dialects.tenon.shapes import ShapeOfOp, SizeOp
from tenon.dialects.types import dtype_of
from tenon.transforms.backward import is_differentiable
from tenon.transforms.calling import weights_of

Named: TypeAlias = dict[str, SSAValue]

DERIVATIVE_PREFIXES = ("grad_", "tangent_", "jacobian_", "hvp_")
"""How the names of derivatives begin. They outlast a round trip through any file format."""


class TensorNames:
    """A function's tensors by name."""

    def __init__(self, function: FuncOp) -> None:
        self.inputs: Named = dict(zip(input_names(function), function.args, strict=True))
        self.weights: Named = {n: op.result for n, op in weights_of(function.body.block).items()}
        self.inner: Named = dict(named_tensors(function))
        self.outputs = dict(zip(output_names(function), returned_values(function), strict=True))
        # An output that has lost its tensor name no longer leads to all that was computed from it.
        intact = {
            name: value
            for name, value in self.outputs.items()
            if not self.inner or tensor_name(value) or value.has_one_use()
        }
        self.all: Named = {**intact, **self.inner, **self.weights, **self.inputs}

    def targets(self, of: Sequence[str]) -> Named:
        """With no name, the only float output."""
        if not of and len(of := list(floats(self.outputs))) != 1:
            choices = ", ".join(of) or "the model has no float output"
            raise TenonError(f"say which output to differentiate with of=: {choices}")
        return {name: _find(name, self.all | self.outputs) for name in of}

    def matching(self, pattern: str) -> Named:
        """The tensor of this name; or else the weights, inputs or inner tensors that match it."""
        for group in () if pattern in self.all else (self.weights, self.inputs, self.inner):
            if found := {n: v for n, v in floats(group).items() if fnmatchcase(n, pattern)}:
                return found
        return {pattern: _find(pattern, self.all)}

    def sources(self, wrt: Sequence[str], targets: Named) -> Named:
        """What `wrt` names. Of the tensors that a pattern matches, those that `targets` read."""
        if not wrt:
            raise TenonError(
                'wrt is empty; name an input, weight or tensor, or "*" for all weights'
            )
        # A derivative that no longer reads a tensor is constant in it.
        is_higher_order = any(name.startswith(DERIVATIVE_PREFIXES) for name in targets)
        read = ancestors(targets.values())
        sources: Named = {}
        for pattern in wrt:
            found = self.matching(pattern)
            found = {n: value for n, value in found.items() if is_higher_order or value in read}
            if not found:
                raise self._independent(pattern, targets, read)
            sources |= found
        return sources

    def _independent(self, name: str, of: Named, read: Collection[SSAValue]) -> TenonError:
        known = self.inputs | self.weights | self.inner
        usable = [
            other for other, value in floats(known).items() if value in read and other not in of
        ]
        _, _, hint = str(unknown_name("tensor", name, usable)).rpartition("; ")
        hint = hint.replace("the model has", "it depends on", 1)
        return TenonError(f"{' and '.join(map(repr, of))} does not depend on {name!r}; {hint}")


def floats(tensors: Mapping[str, SSAValue]) -> Named:
    return {name: value for name, value in tensors.items() if is_differentiable(value)}


def _find(name: str, known: Named) -> SSAValue:
    if name not in known:
        raise TenonError(
            f"{unknown_name('input, weight or tensor', name, known)}\n"
            "  if a rewrite has dropped the name, differentiate before optimizing"
        )
    if not is_differentiable(known[name]):
        kind = dtype_name(dtype_of(known[name]))
        raise TenonError(f"{name!r} holds {kind}, and only floats have derivatives")
    return known[name]


def ancestors(values: Iterable[SSAValue]) -> set[SSAValue]:
    """The values, and those from whose elements they are computed."""
    found = set(values)
    pending = list(found)
    while pending:
        if isinstance(value := pending.pop(), OpResult):
            new = set(element_sources(value.op)) - found
            found |= new
            pending += new
    return found


def element_sources(op: Operation) -> Iterable[SSAValue]:
    """The op's inputs, without those of which it reads only the shape."""
    match op:
        case ShapeOfOp() | SizeOp():
            return ()
        case ReshapeLikeOp() | BroadcastToLikeOp() | CollapseSumLikeOp():
            return (op.data,)
        case DimsOp():
            return (source for source in op.sources if not is_differentiable(source))
    return inputs_of(op)
