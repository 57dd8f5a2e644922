"""Constants, shapes, and ops that move elements.

Sizes are computed as dims, so one code path serves constant, symbolic and run-time inputs.
"""

from tenon.dialects import dims
from tenon.dialects.dims import MAX_DIM, Dim, names_in
from tenon.dialects.tenon.indexing import GatherNDOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape, volume
from tenon.formats.onnx_import.node import Node, converts


@converts("Constant")
def constant(node: Node) -> Tensor:
    if (value := node.get("value")) is None:
        node.refuse("a constant without `value`")
    return node.builder.constant(value)


@converts("Shape")
def shape(node: Node, data: Tensor) -> Tensor:
    return node.builder.dims(data.dims[node.get("start") : node.get("end")])


@converts("Size")
def size(node: Node, data: Tensor) -> Tensor:
    return node.builder.dims([volume(data.dims)], ())


@converts("Reshape")
def reshape(node: Node, data: Tensor, target: Tensor) -> Tensor:
    allowzero, entries = bool(node.get("allowzero")), node.dims(target) or ()
    if (numbers := static_shape(entries)) is not None:
        return data.apply(ReshapeOp, target=numbers, allowzero=allowzero)
    own_names = set(names_in(*data.dims))
    is_own = all(dims.is_named(e) and own_names.issuperset(names_in(e)) for e in entries)
    if is_own and not allowzero and 0 not in entries[data.rank :]:
        # An entry computed from the tensor's own sizes is a size even when it is 0. To read it as
        # "copy" would change only the shape of an empty tensor, and hide every dim after it.
        sizes = [data.dims[axis] if e == 0 else e for axis, e in enumerate(entries)]
        return data.apply(DynamicReshapeOp, node.builder.dims(sizes), allowzero=True)
    return data.apply(DynamicReshapeOp, target, allowzero=allowzero)


@converts("Unsqueeze")
def unsqueeze(node: Node, data: Tensor, axes: Tensor | None = None) -> Tensor:
    return data.unsqueeze(*node.ints(axes, "axes") or ())


@converts("Expand")
def expand(node: Node, data: Tensor, shape: Tensor) -> Tensor:
    wanted = node.dims(shape) or ()
    rank = max(data.rank, len(wanted))
    own, other = ((1,) * (rank - len(sizes)) + sizes for sizes in (data.dims, wanted))
    return data.broadcast_to(list(map(dims.broadcast, own, other)))


@converts("Transpose")
def transpose(node: Node, data: Tensor) -> Tensor:
    return data.transpose(node.get("perm", reversed(range(data.rank))))


@converts("Concat")
def concat(node: Node, *parts: Tensor) -> Tensor:
    return node.builder.concat(parts, parts[0].axis(node.get("axis")))


@converts("Slice")
def slice_(node: Node, data: Tensor, *inputs: Tensor | None) -> Tensor:
    starts_input, ends_input, axes_input, steps_input = (*inputs, None, None, None, None)[:4]
    starts, ends = node.dims(starts_input, "starts") or (), node.dims(ends_input, "ends") or ()
    axes = node.ints(axes_input, "axes") or range(len(starts))
    steps = node.dims(steps_input) or (1,) * len(starts)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        data = data.slice(axis, *_window(start, end, step, data.dims[axis]), step)
    return data


def _window(start: Dim, end: Dim, step: Dim, length: Dim) -> tuple[Dim, Dim]:
    """The first position and the size of a slice, whose bounds ONNX wraps and clamps."""

    def position(index: Dim, low: Dim, high: Dim) -> Dim:
        if isinstance(index, int) and abs(index) >= MAX_DIM:
            return high if index > 0 else low
        return dims.clamp(dims.if_less(index, 0, index + length, index), low, high)

    first, stop = position(start, 0, length), position(end, 0, length)
    last_first, last_stop = position(start, 0, length - 1), position(end, -1, length - 1)
    distance = dims.if_less(0, step, stop - first, dims.minimum(last_first, length - 1) - last_stop)
    size = dims.ceil_div(dims.maximum(distance, 0), dims.maximum(step, -step))
    return dims.if_less(0, step, first, dims.maximum(last_first, 0)), size


@converts("Gather")
def gather(node: Node, data: Tensor, indices: Tensor) -> Tensor:
    return data.gather(indices, node.get("axis", 0))


@converts("GatherND")
def gather_nd(node: Node, data: Tensor, indices: Tensor) -> Tensor:
    if node.get("batch_dims"):
        node.refuse("batch_dims")
    return data.apply(GatherNDOp, indices)
