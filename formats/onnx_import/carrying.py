"""Passing sequences and optionals through a branch or a loop, which takes only tensors."""

from collections.abc import Iterable, Sequence

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import spec_of
from tenon.formats.onnx_import.sequences import Listed, Ragged, Stacked, TensorSequence
from tenon.formats.onnx_import.values import Compound, Value


class RetraceError(Exception):
    """What was traced so far rests on a guess that proved too narrow."""


class Carrier:
    """Finds one form for the values that two branches give, or that start and end a trip."""

    def __init__(self, builder: TensorBuilder) -> None:
        self._builder = builder
        self._examples: Sequence[Value] | None = None

    def pack(self, values: Sequence[Value]) -> list[Tensor]:
        """Raises `RetraceError` if these values need a more general form than earlier ones had."""
        examples = values if self._examples is None else self._examples
        if len(values) != len(examples):
            raise UnsupportedError(f"a subgraph gives {len(values)} values, not {len(examples)}")
        conformed = list(map(self._conformed, values, examples))
        is_settled = list(map(_form, conformed)) == list(map(_form, examples))
        self._examples = conformed
        if not is_settled:
            raise RetraceError
        return [tensor for value in conformed for tensor in _tensors_in(value)]

    def unpack(self, tensors: Iterable[Tensor]) -> list[Value]:
        """The values, then any tensors that are left over."""
        remaining = iter(tensors)
        values = [
            next(remaining) if isinstance(v, Tensor) else v.map_tensors(lambda _: next(remaining))
            for v in self._examples or ()
        ]
        return [*values, *remaining]

    def _conformed(self, value: Value, example: Value) -> Value:
        if _form(value) != _form(example):
            if not isinstance(value, TensorSequence) or not isinstance(example, TensorSequence):
                raise UnsupportedError("whether an optional is set must not depend on the inputs")
            value = self._packed(value, example)
        if isinstance(value, Stacked) and isinstance(example, Ragged):
            return value.ragged(example.axis)
        if isinstance(value, Ragged):
            if isinstance(example, Ragged) and value.axis != example.axis:
                raise UnsupportedError("the tensors of a sequence differ along two axes")
            return Ragged(value.data, value.axis, value.lengths)
        return value

    def _packed(self, value: TensorSequence, example: TensorSequence) -> TensorSequence:
        if not isinstance(value, Listed):
            return value
        if value.items:
            return value.packed()
        if isinstance(example, Listed):
            return Stacked.empty(self._builder, spec_of(example.items[0].value))
        assert isinstance(example, Stacked | Ragged)
        return Stacked.empty(self._builder, example.item_spec)


def _form(value: Value) -> object:
    if isinstance(value, Listed):
        return Listed, value.length
    return (Ragged, value.axis) if isinstance(value, Ragged) else type(value)


def _tensors_in(value: Value) -> list[Tensor]:
    found: list[Tensor] = []

    def collect(tensor: Tensor) -> Tensor:
        found.append(tensor)
        return tensor

    if isinstance(value, Compound):
        value.map_tensors(collect)
        return found
    return [value]
