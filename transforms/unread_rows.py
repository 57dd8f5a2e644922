"""Computes only the rows that are read, as when a classifier takes one token of a sequence.

A walk backward finds the tensors of which all readers want the same few positions of one axis.
The ops that give them are then built again, on those positions alone.
"""

from collections import defaultdict
from typing import NamedTuple, TypeAlias

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.base import TensorOp, inputs_of
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import bounds, is_named
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.composites import RmsNormOp
from tenon.dialects.tenon.indexing import GatherOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.movement import SliceOp, TransposeOp
from tenon.dialects.tenon.normalization import LayerNormOp, LogSoftmaxOp, SoftmaxOp
from tenon.dialects.tenon.reductions import ReduceOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp, DynamicReshapeOp, ReshapeOp
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, rank_of, volume, with_axis
from tenon.transforms.editing import replace_op
from tenon.transforms.wide_ops import parked_operands

_Selector: TypeAlias = SliceOp | GatherOp
_Axes: TypeAlias = list[int | None]
"""For each operand, the axis that follows one of the result's, or None if all of it is read."""


class _Demand(NamedTuple):
    selector: _Selector
    axis: int


class _Step(NamedTuple):
    op: TensorOp
    axis: int
    operand_axes: _Axes


def drop_unread_rows(function: FuncOp) -> bool:
    """Tells whether it changed anything. It does only where a matrix product gets smaller."""
    ops = list(function.body.ops)
    plans = {
        selector: steps[::-1]
        for selector, steps in _plans(ops).items()
        if any(isinstance(step.op, MatMulOp | AttentionOp) for step in steps)
    }
    builder = TensorBuilder(InsertPoint.at_end(function.body.block))
    with parked_operands(ops if plans else ()):
        for selector, steps in reversed(plans.items()):
            builder.move_before(selector)
            replace_op(selector, [_on_selected_rows(selector, steps, builder).value], builder)
    return bool(plans)


def _plans(ops: list[Operation]) -> dict[_Selector, list[_Step]]:
    demands: dict[SSAValue, _Demand | None] = {}
    plans = defaultdict[_Selector, list[_Step]](list)
    for op in reversed(ops):
        wanted: dict[int, _Demand] = {}
        demand = demands.get(op.results[0]) if len(op.results) == 1 else None
        if demand and isinstance(op, TensorOp) and (axes := _operand_axes(op, demand.axis)):
            plans[demand.selector].append(_Step(op, demand.axis, axes))
            wanted = {i: demand._replace(axis=a) for i, a in enumerate(axes) if a is not None}
        elif isinstance(op, _Selector) and _selects_few(op):
            wanted = {0: _Demand(op, op.axis)}
        for position, value in enumerate(inputs_of(op)):
            if demands.setdefault(value, wanted.get(position)) != wanted.get(position):
                demands[value] = None
    return plans


def _selects_few(op: _Selector) -> bool:
    if isinstance(op, GatherOp) and rank_of(op.indices) > 1:
        return False
    count = op.bounds()[1] if isinstance(op, SliceOp) else volume(dims_of(op.indices))
    most, length = bounds(count)[1], dims_of(op.data)[op.axis]
    return 0 < 2 * most <= length if isinstance(length, int) else most == 1


def _operand_axes(op: TensorOp, axis: int) -> _Axes | None:
    """None if a position of the result needs other positions of an operand too."""
    dims = dims_of(op.results[0])
    from_end = axis - len(dims)
    match op:
        case ElementwiseOp():
            return _aligned(op, axis, [from_end] * len(op.operands))
        case LayerNormOp() | RmsNormOp() if axis not in op.axes:
            return _aligned(op, axis, [from_end] * len(op.operands))
        case SoftmaxOp() | LogSoftmaxOp() if axis != op.axis:
            return [axis]
        case ReduceOp():
            kept = [a for a in range(rank_of(op.data)) if op.keepdims or a not in op.axes]
            return None if kept[axis] in op.axes else [kept[axis]]
        case TransposeOp():
            return [op.permutation[axis]]
        case ReshapeOp() | DynamicReshapeOp() if all(map(is_named, dims)):
            source, before = dims_of(op.data), volume(dims[:axis])
            found = (
                a for a, s in enumerate(source) if s == dims[axis] and volume(source[:a]) == before
            )
            return next(([a, None][: len(op.operands)] for a in found), None)
        case MatMulOp() | AttentionOp() if from_end < -2:
            return _aligned(op, axis, [from_end] * len(op.operands))
        case MatMulOp() if from_end == -2:
            return _aligned(op, axis, [op.kept_axes[0], None])
        case AttentionOp() if from_end == -2:
            return _aligned(op, axis, [-2, None, None, *[-2] * len(op.masks)])
    return None


def _aligned(op: TensorOp, axis: int, from_end: _Axes) -> _Axes | None:
    """Leaves whole an operand that broadcasts along its axis."""
    length, axes = dims_of(op.results[0])[axis], _Axes()
    for dims, place in zip(map(dims_of, op.operands), from_end, strict=True):
        if place is None or -place > len(dims) or dims[place] == 1:
            axes.append(None)
        elif dims[place] == length:
            axes.append(len(dims) + place)
        else:
            return None
    return axes


def _on_selected_rows(selector: _Selector, steps: list[_Step], builder: TensorBuilder) -> Tensor:
    # A gather by one index keeps its axis until the end, so that no other axis moves.
    positions = builder[selector.operands[1]].with_rank(1)
    rows: dict[SSAValue, Tensor] = {}

    def read(value: SSAValue, axis: int | None) -> Tensor:
        if axis is None:
            return builder[value]
        return rows.get(value) or builder[value].apply(type(selector), positions, axis=axis)

    for op, axis, operand_axes in steps:
        builder.location = op.location
        operands = list(map(read, op.operands, operand_axes))
        if isinstance(op, AnyReshapeOp):
            count = operands[0].dims[operand_axes[0] or 0]
            narrowed = operands[0].reshape(with_axis(dims_of(op.results[0]), axis, count))
        else:
            narrowed = builder.emit(type(op), *operands, **op.plain_properties())
        rows[op.results[0]] = narrowed
    builder.location = selector.location
    selected = rows[selector.data]
    return (
        selected if selected.rank == rank_of(selector.result) else selected.squeeze(selector.axis)
    )
