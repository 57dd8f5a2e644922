"""Ops that pick elements by their values, or by a mask."""

from tenon.dialects.dims import maximum
from tenon.dialects.dtypes import BOOL
from tenon.dialects.selecting import arg_max, top_k
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.selection import NonZeroOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.node import Node, converts


@converts("TopK")
def top_k_(node: Node, data: Tensor, k: Tensor | None = None) -> list[Tensor]:
    count = node["k"] if k is None else node.dim(k, "K")
    return top_k(data, count, fixed_axis(node["axis"], data.rank), bool(node.get("largest", 1)))


@converts("ArgMax", "ArgMin")
def arg_extreme(node: Node, data: Tensor) -> Tensor:
    axis, largest = fixed_axis(node["axis"], data.rank), node.op_type == "ArgMax"
    if node.get("select_last_index"):
        index = (data.dims[axis] - 1) - arg_max(data.flip(axis), axis, largest)
    else:
        index = arg_max(data, axis, largest)
    return index if node["keepdims"] else index.squeeze(axis)


def flattened(data: Tensor) -> Tensor:
    return data.reshape([volume(data.dims)])


def coordinates(mask: Tensor) -> list[Tensor]:
    """For each axis, the positions along it of the true elements."""
    rest, columns = flattened(mask).apply(NonZeroOp), []
    for size in reversed(mask.dims[1:]):
        columns.append(rest.apply(ModOp, maximum(size, 1)))
        rest /= maximum(size, 1)
    return [rest, *reversed(columns)]


@converts("NonZero")
def nonzero(node: Node, data: Tensor) -> Tensor:
    rows = node.builder.concat([row.unsqueeze(0) for row in coordinates(data.cast(BOOL))], 0)
    return rows.slice(0, 0, data.rank)


@converts("Compress")
def compress(node: Node, data: Tensor, condition: Tensor) -> Tensor:
    positions = condition.apply(NonZeroOp)
    if (axis := node.get("axis")) is None:
        return flattened(data).gather(positions, 0)
    return data.gather(positions, fixed_axis(axis, data.rank))
