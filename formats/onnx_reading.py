"""An ONNX file as a `ModelProto` whose large tensors stay in the file."""

import re
from itertools import accumulate
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message
from onnx import ModelProto

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.verification import shortened
from tenon.formats.onnx_tensors import OWN_FILE, external_tensor
from tenon.formats.protobuf_wire import field_header, fields

_LEAST_REFERENCED_BYTES = 1 << 12
_MAX_MESSAGE_DEPTH = 100
"""Protobuf's own limit. A subgraph takes three levels."""
_TOO_DEEP = "its graphs or types nest too deeply: protobuf reads up to 32 subgraphs in each other"
_BRACKET_OR_TEXT = re.compile(r'[{}()]|"(?:[^"\\]|\\.)*+"?|#.*')
_UNREAD_FIELDS = frozenset({"doc_string", "metadata_props", "producer_name", "value_info"})
_NESTING = {"{": 1, "(": 1, "}": -1, ")": -1}


def parse_binary(contents: Array) -> ModelProto:
    outline = _without_large_data(contents.data, 0, contents.size, ModelProto.DESCRIPTOR, 0)
    try:
        model = ModelProto.FromString(outline)
    except DecodeError:
        raise TenonError("the file is damaged, nests too deeply, or is not an ONNX model") from None
    _check_names(model)
    return model


def _check_names(message: Message) -> None:
    """Protobuf gives `bytes` for a string that is not UTF-8."""
    for field, value in message.ListFields():
        if field.name in _UNREAD_FIELDS:
            continue
        if field.type == field.TYPE_MESSAGE:
            for inner in [value] if isinstance(value, Message) else value:
                _check_names(inner)
        elif field.type == field.TYPE_STRING and not isinstance(value, str):
            strings = [value] if isinstance(value, bytes) else value
            if bytes in map(type, strings):
                raise TenonError(f"the file is damaged: a {field.full_name} is not UTF-8 text")


def checked(model: object) -> ModelProto:
    if not isinstance(model, ModelProto):
        raise TenonError(f"expected a path or an onnx.ModelProto, not {type(model).__name__}")
    if not model.HasField("graph"):
        raise TenonError("there is no graph in it: it is cut short, or is not an ONNX model")
    return model


def _without_large_data(
    data: memoryview, start: int, end: int, descriptor: Any, depth: int
) -> bytes:
    """The bytes of a message with this descriptor. Each large `raw_data` becomes a reference."""
    if depth > _MAX_MESSAGE_DEPTH:
        raise TenonError(_TOO_DEEP)
    pieces: list[bytes | memoryview] = []
    reference, copied = b"", start
    for field in fields(data, start, end):
        size = field.end - field.payload
        declared = descriptor.fields_by_number.get(field.number)
        if size < _LEAST_REFERENCED_BYTES or declared is None:
            continue
        if declared.message_type is not None:
            inner = _without_large_data(
                data, field.payload, field.end, declared.message_type, depth + 1
            )
            pieces += data[copied : field.start], field_header(field.number, len(inner)), inner
            copied = field.end
        elif declared.full_name == "onnx.TensorProto.raw_data":
            pieces.append(data[copied : field.start])
            reference = external_tensor(OWN_FILE, field.payload, size).SerializeToString()
            copied = field.end
    # Last, since it has to override a `data_location` that the tensor states.
    return b"".join([*pieces, data[copied:end], reference])


def parse_text(text: str) -> ModelProto:
    # ONNX's parser recurses in C++, where a deep text would end the process.
    steps = (_NESTING.get(token[0], 0) for token in _BRACKET_OR_TEXT.finditer(text))
    if max(accumulate(steps), default=0) > _MAX_MESSAGE_DEPTH:
        raise TenonError(_TOO_DEEP)
    try:
        return onnx.parser.parse_model(text)
    except DecodeError:
        raise TenonError(_TOO_DEEP) from None
    except (onnx.parser.ParseError, ValueError, IndexError, RuntimeError) as error:
        message = (
            error.args[0].decode(errors="replace")
            if isinstance(error.args[0], bytes)
            else str(error)
        )
        raise TenonError(shortened(message)) from None
