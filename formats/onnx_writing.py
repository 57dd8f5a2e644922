"""An exported model as bytes, with its weights streamed from where they lie."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import onnx
from onnx import GraphProto, ModelProto, TensorProto

from tenon.dialects.dtypes import FLOATS
from tenon.dialects.file_mapping import chunks_of
from tenon.dialects.tensor_data import TensorData
from tenon.formats.atomic import Chunks, write_with_companion
from tenon.formats.onnx_export.model import ExportedModel
from tenon.formats.onnx_marks import CONSTANT, mark
from tenon.formats.onnx_tensors import bit_width, external_tensor, packed_size
from tenon.formats.protobuf_wire import field_header

MAX_PROTOBUF_BYTES = 2**31 - 2**20
"""Protobuf reads no message of 2 GiB."""
_FRAMING_BYTES = 128
_LEAST_EXTERNAL_BYTES = 1024
"""Shape inference reads the values of small tensors, and cannot if they are external."""
_EXTERNAL_ALIGNMENT = 4096


def write_onnx(model: ExportedModel, path: Path) -> None:
    """One file if protobuf can hold it, and otherwise with the weights in a second."""
    offsets = {} if _fits_one_file(model) else _external_offsets(model)

    def external_data() -> Iterator[bytes | memoryview]:
        written = 0
        for name, offset in offsets.items():
            yield bytes(offset - written)
            yield from _raw_data(data := model.initializers[name])
            written = offset + _size(data)

    def contents(location: str | None) -> Chunks:
        references = {
            name: external_tensor(str(location), offset, _size(model.initializers[name]))
            for name, offset in offsets.items()
        }
        return serialize(model, references)

    write_with_companion(path, ".data", external_data() if offsets else None, contents)


def _fits_one_file(model: ExportedModel) -> bool:
    sizes = (len(n.encode()) + _FRAMING_BYTES + _size(d) for n, d in model.initializers.items())
    return model.proto.ByteSize() + sum(sizes) <= MAX_PROTOBUF_BYTES


def _external_offsets(model: ExportedModel) -> dict[str, int]:
    offsets, end = {}, 0
    for name, data in model.initializers.items():
        if _size(data) >= _LEAST_EXTERNAL_BYTES:
            offsets[name] = end + -end % _EXTERNAL_ALIGNMENT
            end = offsets[name] + _size(data)
    return offsets


def serialize(model: ExportedModel, references: Mapping[str, TensorProto] = {}) -> Chunks:
    """The model's bytes, in pieces. `references` say where the external tensors lie."""
    graph = model.proto.graph.SerializeToString()
    heads = {name: _head(model, name, references.get(name)) for name in model.initializers}
    inline = {name: data for name, data in model.initializers.items() if name not in references}
    size = len(graph) + sum(map(len, heads.values())) + sum(map(_size, inline.values()))
    shell = ModelProto()
    shell.CopyFrom(model.proto)
    shell.ClearField("graph")
    yield shell.SerializeToString() + field_header(ModelProto.GRAPH_FIELD_NUMBER, size) + graph
    for name, head in heads.items():
        yield head
        yield from _raw_data(inline[name]) if name in inline else ()


def _head(model: ExportedModel, name: str, reference: TensorProto | None) -> bytes:
    """An initializer as a field of the graph, up to where its elements start."""
    data = model.initializers[name]
    code = onnx.helper.np_dtype_to_tensor_dtype(data.dtype)
    tensor = TensorProto(name=name, data_type=code, dims=data.shape)
    if data.dtype in FLOATS and name not in model.weights:
        mark(tensor, CONSTANT)
    if reference is None:
        size = _size(data)
        head = tensor.SerializeToString() + field_header(TensorProto.RAW_DATA_FIELD_NUMBER, size)
    else:
        tensor.MergeFrom(reference)
        size, head = 0, tensor.SerializeToString()
    return field_header(GraphProto.INITIALIZER_FIELD_NUMBER, len(head) + size) + head


def _size(data: TensorData) -> int:
    return packed_size(data.dtype, data.shape)


def _raw_data(data: TensorData) -> Chunks:
    if bit_width(data.dtype) < 8:
        return [onnx.numpy_helper.from_array(data.in_place).raw_data]
    return (chunk.data for chunk in chunks_of(data.in_place))
