"""What the converters of onnxruntime's own ops share. ONNX has no schemas for those."""

from collections.abc import Callable
from typing import Any

import onnx

from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.node import ConverterT, Node, converts
from tenon.formats.onnx_import.schemas import schema_for
from tenon.formats.onnx_import.values import Compound, as_tensor

_OPSET = 21


def converts_microsoft(*op_types: str) -> Callable[[ConverterT], ConverterT]:
    return converts(*op_types, domain="com.microsoft")


def standard_outputs(
    node: Node, op_type: str, count: int, *inputs: Tensor | None, **attributes: Any
) -> list[Tensor]:
    """Builds an op of the standard in `node`'s place. An attribute of None is left out."""
    proto = onnx.helper.make_node(
        op_type,
        [f"input{i}" if tensor else "" for i, tensor in enumerate(inputs)],
        [f"output{i}" for i in range(count)],
        **attributes,
    )
    schema = schema_for("", op_type, _OPSET)
    inner = Node(proto, {a.name: a for a in proto.attribute}, _OPSET, schema, node.scope)
    conversion = node.scope.model.conversions.get(("", op_type))
    results = conversion.converter(inner, *inputs) if conversion else inner.expand(inputs)
    values = [results] if isinstance(results, Tensor | Compound) else results
    return [as_tensor(value) for value in values[:count] if value is not None]


def standard(node: Node, op_type: str, *inputs: Tensor | None, **attributes: Any) -> Tensor:
    return standard_outputs(node, op_type, 1, *inputs, **attributes)[0]


def attributes_of(node: Node, *names: str) -> dict[str, Any]:
    return {name: node.get(name) for name in names}


def refuse_set(node: Node, *attributes: str, **inputs: object) -> None:
    """Refuses options that would change the result, and that the converter does not read."""
    given = [name for name in attributes if node.get(name) not in (None, 0, "NONE")]
    for name in (*given, *(name for name, value in inputs.items() if value)):
        node.refuse(name)


def plus(x: Tensor, *terms: Tensor | None) -> Tensor:
    return sum(filter(None, terms), x)
