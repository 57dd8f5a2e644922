"""Ops that read or change a tensor's shape.

Sizes are computed as dims, so one code path serves constant, symbolic and run-time inputs.
"""

from tenon.dialects import dims
from tenon.dialects.dims import names_in
from tenon.dialects.dtypes import BOOL
from tenon.dialects.errors import TenonError
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape, volume, with_axis
from tenon.formats.onnx_import.axes import with_unit_axes
from tenon.formats.onnx_import.converters.squeezing import Squeezed
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import Value, as_tensor


@converts("Shape")
def shape(node: Node, data: Tensor) -> Tensor:
    return node.builder.dims(data.dims[node.get("start") : node.get("end")])


@converts("Size")
def size(node: Node, data: Tensor) -> Tensor:
    return node.builder.dims([volume(data.dims)], ())


@converts("Reshape", compounds=True)
def reshape(node: Node, value: Value, sizes: Value) -> Tensor:
    target = as_tensor(sizes)
    allowzero, entries = bool(node.get("allowzero")), node.dims(target) or ()
    ignores_rank = allowzero or 0 not in entries
    data = value.tensor if isinstance(value, Squeezed) and ignores_rank else as_tensor(value)
    if (numbers := static_shape(entries)) is not None:
        return data.apply(ReshapeOp, target=numbers, allowzero=allowzero)
    own_names = set(names_in(*data.dims))
    is_own = all(dims.is_named(e) and own_names.issuperset(names_in(e)) for e in entries)
    if is_own and not allowzero and 0 not in entries[data.rank :]:
        # An entry computed from the tensor's own sizes is a size even when it is 0. To read it as
        # "copy" would change only the shape of an empty tensor, and hide every dim after it.
        stated = [data.dims[axis] if e == 0 else e for axis, e in enumerate(entries)]
        return data.apply(DynamicReshapeOp, node.builder.dims(stated), allowzero=True)
    return data.apply(DynamicReshapeOp, target, allowzero=allowzero)


@converts("Flatten")
def flatten(node: Node, data: Tensor) -> Tensor:
    if abs(axis := node["axis"]) > data.rank:
        raise TenonError(f"axis {axis} is out of range for rank {data.rank}")
    return data.reshape([volume(data.dims[:axis]), volume(data.dims[axis:])])


@converts("Unsqueeze")
def unsqueeze(node: Node, data: Tensor, axes: Tensor | None = None) -> Tensor:
    return data.reshape(with_unit_axes(node.builder, data.dims, node.dims(axes, "axes") or ()))


@converts("Expand")
def expand(node: Node, data: Tensor, shape: Tensor) -> Tensor:
    wanted = node.dims(shape) or ()
    rank = max(data.rank, len(wanted))
    own, other = ((1,) * (rank - len(sizes)) + sizes for sizes in (data.dims, wanted))
    result = list(map(dims.broadcast, own, other))
    if all(size in (1, full) for size, full in zip(other, result, strict=True)):
        return data.broadcast_to(result)
    # A select broadcasts both ways, and so checks both. Canonicalization makes it a broadcast.
    return node.builder.full(wanted, True, BOOL).where(data, data)


@converts("Tile")
def tile(node: Node, data: Tensor, repeats: Tensor) -> Tensor:
    if len(counts := node.dims(repeats, "repeats") or ()) != data.rank:
        raise TenonError(f"needs {data.rank} repeats, not {len(counts)}")
    for axis, (count, size) in enumerate(zip(counts, data.dims, strict=True)):
        if count != 1:
            copies = data.unsqueeze(axis).broadcast_to(with_axis(data.dims, axis, count, size))
            data = copies.reshape(with_axis(data.dims, axis, count * size))
    return data
