"""One ONNX node as a converter sees it, and the table of converters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import onnx

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Shape
from tenon.dialects.discovery import import_children
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape


@dataclass(frozen=True)
class Node:
    proto: onnx.NodeProto
    opset: int
    builder: TensorBuilder

    @property
    def op_type(self) -> str:
        return self.proto.op_type

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute as a Python value. Strings are `str`, and tensors are arrays."""
        for attribute in self.proto.attribute:
            if attribute.name == name:
                return _plain(onnx.helper.get_attribute_value(attribute))
        return default

    def refuse(self, what: str) -> NoReturn:
        raise UnsupportedError(f"{what} is not supported")

    def dims(self, tensor: Tensor | None, attribute: str = "") -> Shape | None:
        """The elements of a small integer input, or the attribute that older opsets have for it."""
        if tensor is None:
            values = self.get(attribute)
            return None if values is None else tuple(values)
        if (elements := tensor.elements) is None:
            self.refuse("an integer list whose length is known only at run time")
        return elements

    def ints(self, tensor: Tensor | None, attribute: str = "") -> tuple[int, ...] | None:
        """`dims`, where the values must be constant."""
        if (values := self.dims(tensor, attribute)) is None:
            return None
        if (numbers := static_shape(values)) is None:
            self.refuse(f"{attribute or 'an input'} known only at run time")
        return numbers


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(entry) for entry in value]
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return value.decode() if isinstance(value, bytes) else value


Converter: TypeAlias = Callable[..., Tensor | Sequence[Tensor | None]]
"""Takes the `Node`, then its inputs, with None for one that is left out. Gives the outputs."""

_CONVERTERS: dict[tuple[str, str], Converter] = {}


def converts(*op_types: str, domain: str = "") -> Callable[[Converter], Converter]:
    def register(converter: Converter) -> Converter:
        _CONVERTERS.update({(domain, op_type): converter for op_type in op_types})
        return converter

    return register


def converter_for(node: onnx.NodeProto) -> Converter | None:
    import_children("tenon.formats.onnx_import.converters")
    return _CONVERTERS.get(("" if node.domain == "ai.onnx" else node.domain, node.op_type))
