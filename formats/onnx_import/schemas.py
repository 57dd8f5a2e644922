"""What ONNX's schemas say of a node: its inputs, its attributes, and perhaps a function body."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import onnx
from onnx.defs import OpSchema

from tenon.dialects.errors import TenonError, UnsupportedError

ONNX_ERRORS = (
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
    onnx.version_converter.ConvertError,
)


def domain_of(proto: onnx.NodeProto | onnx.OperatorSetIdProto | onnx.FunctionProto) -> str:
    return "" if proto.domain == "ai.onnx" else proto.domain


def opsets_of(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {domain_of(entry): entry.version for entry in imports}


@cache
def schema_for(domain: str, op_type: str, opset: int) -> OpSchema | None:
    """onnxruntime's optimizer writes ops such as LayerNormalization into older opsets."""
    versions = range(opset, max(opset, onnx.defs.onnx_opset_version()) + 1)
    version = next((v for v in versions if onnx.defs.has(op_type, v, domain)), None)
    return None if version is None else onnx.defs.get_schema(op_type, version, domain)


class _Rules(NamedTuple):
    """A schema's fields, which are slow to read through its binding."""

    attribute_types: dict[str, int]
    required_attributes: list[str]
    required_inputs: list[tuple[int, str]]


@cache
def _rules(schema: OpSchema) -> _Rules:
    optional = OpSchema.FormalParameterOption.Optional
    return _Rules(
        {name: int(attribute.type) for name, attribute in schema.attributes.items()},
        [name for name, attribute in schema.attributes.items() if attribute.required],
        [
            (position, formal.name)
            for position, formal in enumerate(schema.inputs[: schema.min_input])
            if formal.option != optional
        ],
    )


def check_node(
    node: onnx.NodeProto, attributes: Mapping[str, onnx.AttributeProto], schema: OpSchema
) -> None:
    rules = _rules(schema)
    for kind, count, most in (
        ("inputs", len(node.input), schema.max_input),
        ("outputs", len(node.output), schema.max_output),
    ):
        if count > most:
            raise TenonError(f"has {count} {kind}, but at most {most} are allowed")
    for position, name in rules.required_inputs:
        if position >= len(node.input) or not node.input[position]:
            raise TenonError(f"the input {name!r} is missing")
    for name in rules.required_attributes:
        if name not in attributes:
            raise TenonError(f"the attribute {name!r} is missing")
    for name, attribute in attributes.items():
        expected = rules.attribute_types.get(name)
        if expected is None and not name.startswith("_"):
            raise TenonError(f"version {schema.since_version} of the op has no attribute {name!r}")
        if expected not in (None, attribute.type):
            wanted, given = map(attribute.AttributeType.Name, (expected, attribute.type))
            raise TenonError(f"the attribute {name!r} must be {wanted}, not {given}")


def has_body(schema: OpSchema | None) -> bool:
    return schema is not None and (schema.has_function or schema.has_context_dependent_function)


def body_of(
    schema: OpSchema, node: onnx.NodeProto, input_types: Sequence[onnx.TypeProto]
) -> onnx.FunctionProto:
    """The function by which ONNX defines the op, with the schema's defaults as its own."""
    if schema.has_context_dependent_function:
        encoded = schema.get_context_dependent_function_with_opset_version(
            max(schema.context_dependent_function_opset_versions),
            node.SerializeToString(),
            [type.SerializeToString() for type in input_types],
        )
    else:
        encoded = schema.get_function_with_opset_version(max(schema.function_opset_versions))
    body = onnx.FunctionProto.FromString(encoded)
    if not body.node:
        raise UnsupportedError("ONNX does not define the op for these inputs and attributes")
    defaults = (attribute.default_value for attribute in schema.attributes.values())
    body.attribute_proto.extend(default for default in defaults if default.type)
    return body
