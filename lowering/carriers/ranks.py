"""Ops on more axes than TensorRT takes, as steps on views that merge the axes they do not touch."""

from collections.abc import Sequence
from itertools import groupby

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import Dim, Shape
from tenon.dialects.registry import tensor_ops
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.indexing import GatherOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.movement import ConcatOp, SliceOp, TransposeOp
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.tenon.reductions import CumSumOp, ReduceOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeOp
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.boundary import ViewOp
from tenon.dialects.trt.layer import MAX_RANK
from tenon.dialects.types import rank_of, volume, with_axis
from tenon.lowering.legalize import CARRYING
from tenon.transforms.patterns import result_dims


def _high_result(op: TensorOp) -> Shape | None:
    """The result's dims, if some tensor of the op has too many axes."""
    is_high = any(rank_of(value) > MAX_RANK for value in (*op.operands, *op.results))
    return result_dims(op) if is_high else None


def _viewed(tensor: Tensor, dims: Sequence[Dim]) -> Tensor:
    if view := tensor.producer(ViewOp):
        source = tensor.builder[view.data]
        tensor = source if source.rank <= MAX_RANK else tensor
    if max(tensor.rank, len(dims)) > MAX_RANK:
        return tensor.apply(ViewOp, tensor.builder.dims(dims))
    return tensor.reshape(dims)


def _around(dims: Sequence[Dim], axis: int) -> Shape:
    return volume(dims[:axis]), dims[axis], volume(dims[axis + 1 :])


@CARRYING.on(ReshapeOp, DynamicReshapeOp)
def reshape(op: TensorOp, data: Tensor, *_: Tensor) -> Tensor | None:
    return None if (dims := _high_result(op)) is None else _viewed(data, dims)


@CARRYING.on(TransposeOp)
def transpose(op: TransposeOp, data: Tensor) -> Tensor | None:
    if (dims := _high_result(op)) is None:
        return None
    moved = [axis for axis in op.permutation if data.dims[axis] != 1]
    rank_among_moved = {axis: rank for rank, axis in enumerate(sorted(moved))}
    groups = groupby(enumerate(moved), lambda entry: rank_among_moved[entry[1]] - entry[0])
    wanted = [tuple(axis for _, axis in run) for _, run in groups]
    sizes = {run: volume(data.dims[axis] for axis in run) for run in wanted}
    present = sorted(wanted)
    if len(wanted) <= MAX_RANK:
        merged = _viewed(data, [sizes[run] for run in present])
        return _viewed(merged.transpose(map(present.index, wanted)), dims)
    for place, run in enumerate(wanted):
        if (found := present.index(run)) != place:
            parts = present[:place], present[place:found], [run], present[found + 1 :]
            data = _viewed(data, [volume(sizes[r] for r in part) for part in parts])
            data = data.transpose([0, 2, 1, 3])
            present.insert(place, present.pop(found))
    return _viewed(data, dims)


@CARRYING.on(BroadcastToOp)
def broadcast_to(op: BroadcastToOp, data: Tensor, shape: Tensor) -> Tensor | None:
    if (dims := _high_result(op)) is None:
        return None
    present = (1,) * (len(dims) - data.rank) + data.dims
    for axis, size in enumerate(dims):
        if present[axis] != size:
            data = _viewed(data, _around(present, axis))
            present = with_axis(present, axis, size)
            data = data.broadcast_to(_around(present, axis))
    return _viewed(data, dims)


@CARRYING.on(*(op for op in tensor_ops("tenon") if issubclass(op, ElementwiseOp)))
def elementwise(op: ElementwiseOp, *operands: Tensor) -> Tensor | None:
    if (dims := _high_result(op)) is None:
        return None
    flat = (
        _viewed(x, [1]) if volume(x.dims) == 1 else _viewed(x.broadcast_to(dims), [volume(dims)])
        for x in operands
    )
    return _viewed(operands[0].builder.emit(type(op), *flat, **op.plain_properties()), dims)


@CARRYING.on(ReduceOp)
def reduce(op: ReduceOp, data: Tensor) -> Tensor | None:
    if (dims := _high_result(op)) is None:
        return None
    kept = [axis for axis in range(data.rank) if axis not in op.axes]
    rows = _viewed(
        data.transpose([*kept, *op.axes]), [volume(dims), volume(data.dims[a] for a in op.axes)]
    )
    return _viewed(rows.reduce(op.kind, [1]), dims)


@CARRYING.on(SliceOp, CumSumOp, SoftmaxOp, ConcatOp, GatherOp)
def along_one_axis(
    op: SliceOp | CumSumOp | SoftmaxOp | ConcatOp | GatherOp, *operands: Tensor
) -> Tensor | None:
    if (dims := _high_result(op)) is None:
        return None
    count = len(operands) if isinstance(op, ConcatOp) else 1
    first, *others = (_viewed(x, _around(x.dims, op.axis)) for x in operands[:count])
    others += (_viewed(x, [volume(x.dims)]) for x in operands[count:])
    return _viewed(first.apply(type(op), *others, **op.plain_properties() | {"axis": 1}), dims)


@CARRYING.on(MatMulOp)
def matmul(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    if (dims := _high_result(op)) is None:
        return None
    batch = dims[:-2]
    left, right = (
        _viewed(x.broadcast_to([*batch, *x.dims[-2:]]), [volume(batch), *x.dims[-2:]])
        for x in (lhs, rhs)
    )
    return _viewed(left.apply(MatMulOp, right, **op.plain_properties()), dims)
