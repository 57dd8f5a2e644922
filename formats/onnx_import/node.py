"""One ONNX node as a converter sees it, and the table of converters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar

import onnx

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, Shape
from tenon.dialects.discovery import import_children
from tenon.dialects.dtypes import I64, INTEGERS, Array, DType
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape
from tenon.formats.onnx_import.values import Value, known_value, numpy_dtype

if TYPE_CHECKING:
    from tenon.formats.onnx_import.scope import Scope


@dataclass(frozen=True)
class Node:
    proto: onnx.NodeProto
    attributes: Mapping[str, onnx.AttributeProto]
    """With each reference to an attribute of the enclosing function resolved."""
    opset: int
    schema: onnx.defs.OpSchema | None
    scope: Scope

    @property
    def op_type(self) -> str:
        return self.proto.op_type

    @property
    def builder(self) -> TensorBuilder:
        return self.scope.builder

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute as a Python value. Strings are `str`, and tensors are arrays."""
        return self._plain(self.attributes[name]) if name in self.attributes else default

    def __getitem__(self, name: str) -> Any:
        """An attribute that is required, or that has a default in the op's schema."""
        if name in self.attributes:
            return self.get(name)
        declared = self.schema.attributes.get(name) if self.schema else None
        if declared is None or not declared.default_value.type:
            raise TenonError(f"the attribute {name!r} is missing")
        return self._plain(declared.default_value)

    def _plain(self, attribute: onnx.AttributeProto) -> Any:
        value = onnx.helper.get_attribute_value(attribute)
        match attribute.type:
            case attribute.TENSOR | attribute.SPARSE_TENSOR:
                return self.scope.model.array(value)
            case attribute.STRING:
                return value.decode()
            case attribute.STRINGS:
                return [entry.decode() for entry in value]
        return value

    def choice(self, name: str, *options: str) -> str:
        """A string attribute, which must be one of `options`."""
        if (value := self[name]) not in options:
            raise TenonError(f"{name} must be one of {', '.join(options)}, not {value!r}")
        return value

    def dtype(self, name: str, default: DType) -> DType:
        """An attribute that names an element type."""
        return numpy_dtype(element_type) if (element_type := self.get(name)) else default

    def wants(self, output: int) -> bool:
        return output < len(self.proto.output) and bool(self.proto.output[output])

    def refuse(self, what: str) -> NoReturn:
        raise UnsupportedError(f"{what} is not supported")

    def dims(self, tensor: Tensor | None, attribute: str = "") -> Shape | None:
        """The elements of a small integer input, or the attribute that older opsets have for it."""
        if tensor is None:
            values = self.get(attribute)
            return None if values is None else tuple(values)
        if tensor.dtype not in INTEGERS:
            raise TenonError(f"{attribute or 'an input'} must hold integers, not {tensor.dtype}")
        if (array := tensor.constant) is not None:
            return tuple(map(int, array.flat))
        if (elements := tensor.elements) is None and (
            elements := tensor.cast(I64).elements
        ) is None:
            self.refuse("an integer list whose length is known only at run time")
        return elements

    def dim(self, tensor: Tensor, what: str) -> Dim:
        """The one element of an integer input."""
        if len(elements := self.dims(tensor, what) or ()) != 1:
            raise TenonError(f"{what} must have one element, not {len(elements)}")
        return elements[0]

    def ints(self, tensor: Tensor | None, attribute: str = "") -> tuple[int, ...] | None:
        """`dims`, where the values must be constant."""
        if (values := self.dims(tensor, attribute)) is None:
            return None
        if (numbers := static_shape(values)) is None:
            self.refuse(f"{attribute or 'an input'} known only at run time")
        return numbers

    def constant(self, tensor: Tensor, what: str) -> Array:
        """The value of an input that acts as an attribute. It may be a weight."""
        if (array := known_value(tensor)) is None:
            self.refuse(f"{what} known only at run time")
        return array

    def expand(self, inputs: Sequence[Value | None]) -> list[Value | None]:
        """Builds the function body by which ONNX defines the op."""
        return self.scope.expand(self, inputs)

    def import_graph(
        self,
        graph: onnx.GraphProto,
        inputs: Sequence[Value | None] = (),
        builder: TensorBuilder | None = None,
    ) -> list[Value]:
        """Builds a subgraph with `builder`, or else in line. It may read outer values."""
        return self.scope.import_subgraph(graph, inputs, builder or self.builder)


Converter: TypeAlias = Callable[..., Value | Sequence[Value | None]]
"""Takes the `Node`, then its inputs, with None for one that is left out. Gives the outputs."""
ConverterT = TypeVar("ConverterT", bound=Converter)


@dataclass(frozen=True)
class Conversion:
    converter: Converter
    takes_compounds: bool


_CONVERSIONS: dict[tuple[str, str], Conversion] = {}


def converts(
    *op_types: str, domain: str = "", compounds: bool = False
) -> Callable[[ConverterT], ConverterT]:
    """Registers a converter. Unless it takes `compounds`, all its inputs are tensors."""

    def register(converter: ConverterT) -> ConverterT:
        for op_type in op_types:
            assert (domain, op_type) not in _CONVERSIONS, f"{op_type} has two converters"
            _CONVERSIONS[domain, op_type] = Conversion(converter, compounds)
        return converter

    return register


def conversions() -> Mapping[tuple[str, str], Conversion]:
    """By domain and op type."""
    import_children("tenon.formats.onnx_import.converters")
    return _CONVERSIONS
