"""Sequences and optionals."""

from itertools import accumulate

from tenon.dialects.control_flow import loop
from tenon.dialects.dims import Dim, ceil_div, minimum, mod
from tenon.dialects.dtypes import BOOL, I64
from tenon.dialects.errors import TenonError
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import with_axis
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.sequences import Absent, Listed, Ragged, Stacked, TensorSequence
from tenon.formats.onnx_import.values import Value, as_tensor

MAX_LISTED = 256
"""A split into more tensors than this stays packed, so that the module does not grow with it."""


def _checked(value: Value) -> TensorSequence:
    if not isinstance(value, TensorSequence):
        raise TenonError("expected a sequence")
    return value


@converts("SequenceConstruct", "SequenceEmpty")
def construct(node: Node, *items: Tensor) -> Listed:
    return Listed(items)


@converts("SequenceLength", compounds=True)
def length(node: Node, sequence: Value) -> Tensor:
    return node.builder.scalar(_checked(sequence).length, I64)


@converts("SequenceAt", compounds=True)
def at(node: Node, sequence: Value, position: Tensor) -> Tensor:
    return _checked(sequence).at(position.reshape(()))


@converts("SequenceInsert", compounds=True)
def insert(
    node: Node, sequence: Value, item: Tensor, position: Tensor | None = None
) -> TensorSequence:
    return _checked(sequence).inserted(item, position)


@converts("SequenceErase", compounds=True)
def erase(node: Node, sequence: Value, position: Tensor | None = None) -> TensorSequence:
    return _checked(sequence).erased(position or node.builder.scalar(-1, I64))


@converts("ConcatFromSequence", compounds=True)
def concat(node: Node, sequence: Value) -> Tensor:
    return _checked(sequence).joined(node["axis"], bool(node["new_axis"]))


@converts("SplitToSequence")
def split(node: Node, data: Tensor, lengths: Tensor | None = None) -> TensorSequence:
    axis = fixed_axis(node["axis"], data.rank)
    if lengths is None and not node["keepdims"]:
        return _unbound(data, axis)
    if lengths is None or lengths.rank == 0:
        return _chunks(data, axis, 1 if lengths is None else node.dim(lengths, "split"))
    if lengths.constant is None and lengths.elements is None:
        return Ragged(data, axis, lengths.cast(I64))
    sizes = node.dims(lengths, "split") or ()
    return _pieces(data.reshape(with_axis(data.dims, axis, sum(sizes))), axis, list(sizes))


def _unbound(data: Tensor, axis: int) -> TensorSequence:
    if isinstance(count := data.dims[axis], int) and count <= MAX_LISTED:
        return _pieces(data, axis, [1] * count).map_tensors(lambda piece: piece.squeeze(axis))
    return Stacked(data.move_axis(axis, 0))


def _chunks(data: Tensor, axis: int, chunk: Dim) -> TensorSequence:
    if isinstance(chunk, int) and chunk < 1:
        raise TenonError(f"cannot split into pieces of {chunk}")
    total = data.dims[axis]
    if isinstance(count := ceil_div(total, chunk), int) and count <= MAX_LISTED:
        return _pieces(data, axis, [minimum(chunk, total - i * chunk) for i in range(count)])
    if mod(total, chunk) == 0:
        return Stacked(data.reshape(with_axis(data.dims, axis, count, chunk)).move_axis(axis, 0))
    return Ragged.chunks(data, axis, chunk)


def _pieces(data: Tensor, axis: int, sizes: list[Dim]) -> Listed:
    windows = zip(accumulate(sizes, initial=0), sizes, strict=False)
    return Listed(tuple(data.slice(axis, *window) for window in windows))


@converts("SequenceMap", compounds=True)
def map_(node: Node, sequence: Value, *others: Value) -> list[TensorSequence]:
    first = _checked(sequence)

    def body(position: Tensor) -> list[Tensor]:
        inputs = (v.at(position) if isinstance(v, TensorSequence) else v for v in (first, *others))
        return list(map(as_tensor, node.import_graph(node["body"], list(inputs))))

    if isinstance(first, Listed):
        rows = [body(node.builder.scalar(position, I64)) for position in range(first.length)]
        return [Listed(tuple(row[i] for row in rows)) for i in range(len(node.proto.output))]
    return list(map(Stacked, loop(node.builder.scalar(first.length, I64), [], body)))


@converts("Optional", compounds=True)
def optional(node: Node, value: Value | None = None) -> Value:
    return value or Absent()


@converts("OptionalHasElement", compounds=True)
def has_element(node: Node, value: Value | None = None) -> Tensor:
    return node.builder.scalar(value not in (None, Absent()), BOOL)


@converts("OptionalGetElement", compounds=True)
def get_element(node: Node, value: Value) -> Value:
    return value.as_tensor() if isinstance(value, Absent) else value
