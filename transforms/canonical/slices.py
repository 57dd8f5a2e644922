"""Slices and concatenations merge, and undo each other."""

from itertools import accumulate

from tenon.dialects.dims import Dim, at_most
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.indexing import GatherOp
from tenon.dialects.tenon.movement import ConcatOp, SliceOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, with_axis
from tenon.transforms.matching import before_broadcast, sole_producer
from tenon.transforms.patterns import CANONICAL

_MAX_SEARCHED_PARTS = 64


def _stays_inside(op: SliceOp, tensor: Tensor) -> bool:
    """Whether a rewrite can forget the slice's bounds, since they are proved or are conditions."""
    if op in tensor.builder.unsettled:
        return False
    (start, size, step), length = op.bounds(), dims_of(op.data)[op.axis]
    if at_most(1, size) or (start, step) == (0, 1):
        return True
    return at_most(0, start) and at_most(0, step) and at_most(start + (size - 1) * step + 1, length)


@CANONICAL.on(SliceOp)
def drop_whole_slice(op: SliceOp, data: Tensor, window: Tensor) -> Tensor | None:
    start, size, step = op.bounds()
    return data if (start, size) == (0, data.dims[op.axis]) and 1 in (size, step) else None


@CANONICAL.on(SliceOp)
def merge_slices(op: SliceOp, data: Tensor, window: Tensor) -> Tensor | None:
    inner = data.producer(SliceOp)
    if inner is None or inner.axis != op.axis:
        return None
    if not _stays_inside(op, data) or not _stays_inside(inner, data):
        return None
    (start, size, step), (origin, _, stride) = op.bounds(), inner.bounds()
    return data.builder[inner.data].slice(op.axis, origin + start * stride, size, step * stride)


@CANONICAL.on(SliceOp)
def slice_before_broadcast(op: SliceOp, data: Tensor, window: Tensor) -> Tensor | None:
    """Along a stretched axis, a slice only shortens the broadcast."""
    source = before_broadcast(data)
    if not data.producer(BroadcastToOp) or source is data or not _stays_inside(op, data):
        return None
    axis = op.axis - (data.rank - source.rank)
    if axis >= 0 and source.dims[axis] != 1:
        return None
    return source.broadcast_to(with_axis(data.dims, op.axis, op.bounds()[1]))


@CANONICAL.on(SliceOp)
def slice_one_part(op: SliceOp, data: Tensor, window: Tensor) -> Tensor | None:
    start, size, step = op.bounds()
    for part, offset in _parts(data, op.axis) if step == 1 else ():
        if at_most(offset, start) and at_most(start + size, offset + part.dims[op.axis]):
            return part.slice(op.axis, start - offset, size)
    return None


@CANONICAL.on(GatherOp)
def gather_one_part(op: GatherOp, data: Tensor, indices: Tensor) -> Tensor | None:
    """Takes a tensor back out of a stack."""
    if indices.rank or (known := indices.constant) is None:
        return None
    index = int(known) if known >= 0 else data.dims[op.axis] + int(known)
    for part, offset in _parts(data, op.axis):
        if offset == index and part.dims[op.axis] == 1:
            return part.squeeze(op.axis)
    return None


def _parts(tensor: Tensor, axis: int) -> list[tuple[Tensor, Dim]]:
    """What was joined along `axis`, each with its first position."""
    op = tensor.producer(ConcatOp)
    if op is None or op.axis != axis or len(op.operands) > _MAX_SEARCHED_PARTS:
        return []
    parts = [tensor.builder[part] for part in op.parts]
    offsets = accumulate((part.dims[axis] for part in parts), initial=0)
    return list(zip(parts, offsets, strict=False))


@CANONICAL.on(ConcatOp)
def drop_empty_parts(op: ConcatOp, *parts: Tensor) -> Tensor | None:
    kept = [part for part in parts if part.dims[op.axis] != 0] or [parts[0]]
    if 1 < len(kept) == len(parts) or op in parts[0].builder.unsettled:
        return None
    return parts[0].builder.concat(kept, op.axis)


@CANONICAL.on(ConcatOp)
def flatten_concats(op: ConcatOp, *parts: Tensor) -> Tensor | None:
    """From the outermost one only, so that a chain is copied once."""
    reader = op.result.get_user_of_unique_use()
    if isinstance(reader, ConcatOp) and reader.axis == op.axis:
        return None
    builder, pending, flat = parts[0].builder, list(reversed(parts)), []
    while pending:
        inner = sole_producer(part := pending.pop(), ConcatOp)
        if inner and inner.axis == op.axis:
            pending += (builder[value] for value in reversed(inner.parts))
        else:
            flat.append(part)
    return builder.concat(flat, op.axis) if len(flat) > len(parts) else None


@CANONICAL.on(ConcatOp)
def join_adjacent_slices(op: ConcatOp, *parts: Tensor) -> Tensor | None:
    windows = [part.producer(SliceOp) for part in parts]
    if (first := windows[0]) is None:
        return None
    start = end = first.bounds()[0]
    for window in windows:
        if window is None or (window.data, window.axis) != (first.data, op.axis):
            return None
        position, size, step = window.bounds()
        if (position, step) != (end, 1) or not _stays_inside(window, parts[0]):
            return None
        end += size
    return parts[0].builder[first.data].slice(op.axis, start, end - start)
