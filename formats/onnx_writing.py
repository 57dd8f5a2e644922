"""An exported model as bytes, with its weights streamed from where they lie."""

from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import GraphProto, ModelProto, TensorProto

from tenon.dialects.file_mapping import chunks_of
from tenon.dialects.tensor_data import TensorData
from tenon.formats.atomic import Chunks, write_with_companion
from tenon.formats.onnx_export.model import ExportedModel
from tenon.formats.onnx_tensors import bit_width, packed_size
from tenon.formats.protobuf_wire import field_header

MAX_PROTOBUF_BYTES = 2**31 - 2**20
"""Protobuf reads no message of 2 GiB. The margin is for the framing of the tensors."""
_LEAST_EXTERNAL_BYTES = 1024
"""Shape inference reads the values of small tensors, and cannot if they are external."""
_EXTERNAL_ALIGNMENT = 4096


def write_onnx(model: ExportedModel, path: Path) -> None:
    """One file if protobuf can hold it, and otherwise with the weights in a second."""
    sizes = {name: _size(data) for name, data in model.initializers.items()}
    framing = sum(len(name.encode()) + 64 for name in sizes)
    fits = model.proto.ByteSize() + framing + sum(sizes.values()) <= MAX_PROTOBUF_BYTES
    offsets, end = {}, 0
    for name, size in sizes.items():
        if not fits and size >= _LEAST_EXTERNAL_BYTES:
            offsets[name] = end + -end % _EXTERNAL_ALIGNMENT
            end = offsets[name] + size

    def external_data() -> Iterator[bytes | memoryview]:
        written = 0
        for name, offset in offsets.items():
            yield bytes(offset - written)
            yield from _raw_data(model.initializers[name])
            written = offset + sizes[name]

    write_with_companion(
        path,
        ".data",
        external_data() if offsets else None,
        lambda location: serialize(model, location, offsets),
    )


def serialize(
    model: ExportedModel, location: str | None = None, offsets: dict[str, int] | None = None
) -> Chunks:
    """The model's bytes, in pieces. Tensors with an offset refer to the file `location`."""
    heads: list[tuple[bytes, TensorData | None]] = []
    for name, data in model.initializers.items():
        code = onnx.helper.np_dtype_to_tensor_dtype(data.dtype)
        tensor = TensorProto(name=name, data_type=code, dims=data.shape)
        if is_external := bool(offsets and name in offsets):
            entries = {"location": location, "offset": (offsets or {})[name], "length": _size(data)}
            tensor.data_location = TensorProto.EXTERNAL
            for key, value in entries.items():
                tensor.external_data.add(key=key, value=str(value))
        head, size = tensor.SerializeToString(), 0 if is_external else _size(data)
        if not is_external:
            head += field_header(TensorProto.RAW_DATA_FIELD_NUMBER, size)
        head = field_header(GraphProto.INITIALIZER_FIELD_NUMBER, len(head) + size) + head
        heads.append((head, None if is_external else data))

    shell = ModelProto()
    shell.CopyFrom(model.proto)
    shell.ClearField("graph")
    graph = model.proto.graph.SerializeToString()
    size = len(graph) + sum(len(head) + (_size(data) if data else 0) for head, data in heads)
    yield shell.SerializeToString() + field_header(ModelProto.GRAPH_FIELD_NUMBER, size) + graph
    for head, inline in heads:
        yield head
        yield from _raw_data(inline) if inline else ()


def _size(data: TensorData) -> int:
    return packed_size(data.dtype, data.shape)


def _raw_data(data: TensorData) -> Chunks:
    if bit_width(data.dtype) < 8:
        return [onnx.numpy_helper.from_array(data.in_place).raw_data]
    return (chunk.data for chunk in chunks_of(data.in_place))
