"""Ops that reorder, cut, join and pad tensors."""

from itertools import accumulate

from tenon.dialects import dims
from tenon.dialects.dims import MAX_DIM, Dim
from tenon.dialects.dtypes import I64
from tenon.dialects.errors import TenonError
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.indexing import GatherElementsOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape, with_axis
from tenon.formats.onnx_import.axes import by_axis, fixed_axis, pick, wrapped_axis
from tenon.formats.onnx_import.formulas import clip
from tenon.formats.onnx_import.node import Node, converts


@converts("Transpose")
def transpose(node: Node, data: Tensor) -> Tensor:
    return data.transpose(node.get("perm", reversed(range(data.rank))))


@converts("Concat")
def concat(node: Node, *parts: Tensor) -> Tensor:
    # PyTorch joins an empty vector with a tensor of any rank, and its exporter keeps that.
    parts = tuple(part for part in parts if part.dims != (0,)) or parts
    return node.builder.concat(parts, fixed_axis(node["axis"], parts[0].rank))


@converts("Split")
def split(node: Node, data: Tensor, lengths: Tensor | None = None) -> list[Tensor]:
    axis, count = fixed_axis(node["axis"], data.rank), len(node.proto.output)
    total = data.dims[axis]
    if sizes := node.dims(lengths, "split"):
        data = data.reshape(with_axis(data.dims, axis, sum(sizes)))
    elif node.opset < 18 or node.get("num_outputs", count) == count:
        chunk = dims.ceil_div(total, count)
        sizes = (*[chunk] * (count - 1), total - chunk * (count - 1))
    if not sizes or len(sizes) != count:
        raise TenonError(f"the number of parts must equal that of the outputs, {count}")
    starts = accumulate(sizes[:-1], initial=0)
    return [data.slice(axis, start, size) for start, size in zip(starts, sizes, strict=True)]


@converts("Slice")
def slice_(node: Node, data: Tensor, *inputs: Tensor | None) -> Tensor:
    starts_input, ends_input, axes_input, steps_input = (*inputs, None, None, None, None)[:4]
    starts, ends = node.dims(starts_input, "starts") or (), node.dims(ends_input, "ends") or ()
    axes = node.dims(axes_input, "axes") or range(len(starts))
    steps = node.dims(steps_input, "steps") or (1,) * len(starts)
    if not len(starts) == len(ends) == len(axes) == len(steps) or 0 in steps:
        raise TenonError("starts, ends, axes and steps must match in length, and no step be 0")
    lengths = [pick(data.dims, wrapped_axis(axis, data.rank)) for axis in axes]
    windows = list(map(_window, starts, ends, steps, lengths))
    firsts = by_axis(node.builder, axes, [first for first, _ in windows], [0] * data.rank)
    sizes = by_axis(node.builder, axes, [size for _, size in windows], data.dims)
    for axis, step in enumerate(by_axis(node.builder, axes, steps, [1] * data.rank)):
        data = data.slice(axis, firsts[axis], sizes[axis], step)
    return data


def _window(start: Dim, end: Dim, step: Dim, length: Dim) -> tuple[Dim, Dim]:
    """The first position and the size of a slice, whose bounds ONNX wraps and clamps."""

    def position(index: Dim, low: Dim, high: Dim) -> Dim:
        if isinstance(index, int) and abs(index) >= MAX_DIM:
            return high if index > 0 else low
        # A length cannot be negative, though its expression may not show that.
        if high == length and index in (0, length):
            return index
        if high == length and dims.at_most(index, -1):
            # In this form, `x[:-1]` has the size of `x[1:]`, and with `x[-1:]` that of `x`.
            return length - dims.minimum(length, -index)
        return dims.clamp(dims.if_less(index, 0, index + length, index), low, high)

    first, stop = position(start, 0, length), position(end, 0, length)
    if dims.at_most(1, step):
        return first, dims.ceil_div(stop if first == 0 else dims.maximum(stop - first, 0), step)
    last_first, last_stop = position(start, 0, length - 1), position(end, -1, length - 1)
    distance = dims.if_less(0, step, stop - first, dims.minimum(last_first, length - 1) - last_stop)
    size = dims.ceil_div(dims.maximum(distance, 0), dims.maximum(step, -step))
    return dims.if_less(0, step, first, dims.maximum(last_first, 0)), size


@converts("Pad")
def pad(
    node: Node,
    data: Tensor,
    pads: Tensor | None = None,
    value: Tensor | None = None,
    axes: Tensor | None = None,
) -> Tensor:
    mode = node.choice("mode", "constant", "reflect", "edge", "wrap")
    widths, chosen = node.dims(pads, "pads") or (), node.dims(axes, "axes") or range(data.rank)
    halves = widths[: len(widths) // 2], widths[len(widths) // 2 :]
    befores, afters = (by_axis(node.builder, chosen, half, [0] * data.rank) for half in halves)
    fill = value.reshape([]) if value and 0 not in value.dims else node.get("value", 0)
    for axis, (before, after) in enumerate(zip(befores, afters, strict=True)):
        total = data.dims[axis] + before + after
        data, head = _cropped(data, axis, before, after)
        kept = data.dims[axis]
        if mode == "constant":
            data = data.pad(axis, head, total - kept - head, fill).reshape(
                with_axis(data.dims, axis, total)
            )
        elif total != kept:
            data = _extended(data, axis, head, total - kept - head, mode)
    return data


def _extended(data: Tensor, axis: int, before: Dim, after: Dim, mode: str) -> Tensor:
    length = data.dims[axis]

    def part(start: Dim, size: Dim) -> Tensor:
        return data.gather(_source_positions(mode, data.builder.iota(size) + start, length), axis)

    if static_shape([before, length, after]):
        return part(-before, before + length + after)
    # The gradient of a gather by unknown indices may sort them, so only the ends are gathered.
    head = [part(-before, before)] if before != 0 else []
    tail = [part(length, after)] if after != 0 else []
    return data.builder.concat([*head, data, *tail], axis)


def _cropped(data: Tensor, axis: int, before: Dim, after: Dim) -> tuple[Tensor, Dim]:
    """What negative widths leave of the axis, and how many elements are to come before that."""
    if dims.at_most(0, before) and dims.at_most(0, after):
        return data, before
    length = data.dims[axis]
    start = dims.clamp(-before, 0, length)
    kept = dims.maximum(length + dims.minimum(after, 0) - start, 0)
    head = dims.minimum(dims.maximum(before, 0), length + before + after)
    return data.slice(axis, start, kept), head


def _source_positions(mode: str, offsets: Tensor, length: Dim) -> Tensor:
    if mode == "edge":
        return clip(offsets, 0, length - 1)
    if mode == "wrap":
        return offsets.apply(ModOp, length)
    period = offsets.builder.scalar(dims.maximum(2 * length - 2, 1), I64)
    phase = offsets.apply(ModOp, period)
    return phase.minimum(period - phase)


@converts("CenterCropPad")
def center_crop_pad(node: Node, data: Tensor, shape: Tensor) -> Tensor:
    sizes = by_axis(
        node.builder, node.get("axes", range(data.rank)), node.dims(shape, "shape") or (), data.dims
    )
    for axis, (length, size) in enumerate(zip(data.dims, sizes, strict=True)):
        kept = dims.minimum(length, size)
        before = dims.floor_div(size - kept, 2)
        cropped = data.slice(axis, dims.floor_div(length - kept, 2), kept)
        data = cropped.pad(axis, before, size - kept - before)
    return data


@converts("ReverseSequence")
def reverse_sequence(node: Node, data: Tensor, lengths: Tensor) -> Tensor:
    time, batch = (fixed_axis(node[name], data.rank) for name in ("time_axis", "batch_axis"))
    positions = node.builder.positions(data.dims, time)
    ends = lengths.cast(I64).reshape([data.dims[batch], *[1] * (data.rank - batch - 1)])
    sources = (positions < ends).where(ends - 1 - positions, positions)
    return data.apply(GatherElementsOp, sources.broadcast_to(data.dims), axis=time)


@converts("DepthToSpace")
def depth_to_space(node: Node, data: Tensor) -> Tensor:
    (batch, depth, height, width), block = data.dims, node["blocksize"]
    channels = dims.floor_div(depth, block * block)
    if node.get("mode") == "CRD":
        split, order = [channels, block, block], [0, 1, 4, 2, 5, 3]
    else:
        split, order = [block, block, channels], [0, 3, 4, 1, 5, 2]
    blocks = data.reshape([batch, *split, height, width]).transpose(order)
    return blocks.reshape([batch, channels, height * block, width * block])


@converts("SpaceToDepth")
def space_to_depth(node: Node, data: Tensor) -> Tensor:
    (batch, channels, height, width), block = data.dims, node["blocksize"]
    rows, columns = dims.floor_div(height, block), dims.floor_div(width, block)
    order = [0, 1, 3, 5, 2, 4] if node.get("mode") == "CRD" else [0, 3, 5, 1, 2, 4]
    blocks = data.reshape([batch, channels, rows, block, columns, block]).transpose(order)
    return blocks.reshape([batch, channels * block * block, rows, columns])
