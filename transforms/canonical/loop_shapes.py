"""Rewrites after which every trip of a loop has the same shapes, as TensorRT needs."""

from collections.abc import Sequence
from functools import partial

from xdsl.ir import SSAValue

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.control_flow import Replay, loop
from tenon.dialects.dims import Dim, Read, Symbol, bounds, is_named, substitute, symbol
from tenon.dialects.dims.expr import complexity
from tenon.dialects.dtypes import I64
from tenon.dialects.tenon.binary import AddOp, MulOp, SubOp
from tenon.dialects.tenon.constants import DimsOp, elements_of
from tenon.dialects.tenon.control import ANY_SIZE, LoopOp, enclosing_ops
from tenon.dialects.tenon.movement import ConcatOp, SliceOp
from tenon.dialects.tenon.reshapes import ReshapeOp
from tenon.dialects.tenon.unary import CastOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, with_axis
from tenon.transforms.patterns import CANONICAL

MAX_UNROLLED_OPS = 4096
"""A loop that changes shapes is unrolled if that gives no more ops than this."""
_INDEX_ARITHMETIC = (AddOp, SubOp, MulOp, CastOp, ReshapeOp, ConcatOp)
_MAX_INDEX_OPS = 4


@CANONICAL.on(LoopOp)
def append_to_stack(op: LoopOp, count: Tensor, *inputs: Tensor) -> Sequence[Tensor] | None:
    """A carried value to which each trip only appends becomes a stack, joined on afterward."""
    split = len(op.carried)
    position = next((i for i in range(split) if _only_appends(op, i)), None)
    if position is None or op.reverse:
        return None
    builder, concat = count.builder, op.updated[position].owner
    assert isinstance(concat, ConcatOp)
    replay, start, axis = Replay(builder), inputs[position], concat.axis

    def body(counter: Tensor, *state: Tensor) -> list[Tensor]:
        results = replay.block(op.body.block, counter, *state[:position], start, *state[position:])
        del results[position]
        return [*results, builder.concat([replay[part] for part in concat.parts[1:]], axis)]

    others = [*inputs[:position], *inputs[position + 1 : split]]
    *results, stack = loop(count, others, body, conditional=op.conditional)
    trips, dims = stack.dims[0], stack.dims[1:]
    appended = stack.move_axis(0, axis).reshape(with_axis(dims, axis, trips * dims[axis]))
    return [*results[:position], builder.concat([start, appended], axis), *results[position:]]


def _only_appends(op: LoopOp, position: int) -> bool:
    argument, updated = op.carried[position], op.updated[position]
    if not isinstance(concat := updated.owner, ConcatOp) or concat.parts[0] is not argument:
        return False
    sizes = (dim for part in concat.parts[1:] for dim in dims_of(part))
    is_private = argument.has_one_use() and updated.has_one_use()
    return is_private and len(concat.parts) > 1 and all(map(op.outer_dims(), sizes))


@CANONICAL.on(DimsOp)
def bound_by_trip_count(op: DimsOp, *sources: Tensor) -> Tensor | None:
    """Drops the clamps that a counter never reaches, as in ONNX's spelling of `x[i : i + 1]`."""
    for outer in enclosing_ops(op):
        if isinstance(outer, LoopOp) and any(map(outer.computes, values := op.symbolic_elements())):
            expand = partial(_by_counter, outer, sources[0].builder)
            expanded = [substitute(value, expand) for value in values]
            simpler = [_within_trips(value, outer) for value in expanded]
            if sum(map(complexity, simpler)) < sum(map(complexity, expanded)):
                return sources[0].builder.dims(simpler, op.shape, op.dtype)
    return None


def _by_counter(op: LoopOp, builder: TensorBuilder, leaf: Symbol | Read) -> Dim | None:
    """An element that a few integer ops compute from the counter, as an expression in it."""

    def folded(value: SSAValue, depth: int) -> Tensor:
        owner, tensor = value.owner, builder[value]
        if value is op.body.block.args[0]:
            return builder.dims(tensor.elements or (), ())
        if depth == 0 or not isinstance(owner, _INDEX_ARITHMETIC):
            return tensor
        operands = (folded(operand, depth - 1) for operand in owner.operands)
        result = builder.emit(type(owner), *operands, **owner.plain_properties())
        return result if result.producer(DimsOp) else tensor

    if isinstance(leaf, Read) and leaf.kind == "element" and isinstance(leaf.source, SSAValue):
        return (folded(leaf.source, _MAX_INDEX_OPS).elements or ())[leaf.index]
    return None


def _within_trips(dim: Dim, op: LoopOp) -> Dim:
    """Simplifies by writing the trip count as the counter, plus 1, plus the trips still to come."""
    (count,), (counter,) = (elements_of(v) or () for v in (op.count, op.body.block.args[0]))
    last = bounds(count)[1] - 1
    if last < 1:
        return dim
    made, to_come = Symbol("trips made", 0, last).as_dim(), symbol("trips to come")
    forward = {counter: made, count: made + 1 + to_come}
    backward = {made: counter, to_come: count - 1 - counter}
    bounded = substitute(dim, lambda leaf: forward.get(leaf.as_dim()))
    return substitute(bounded, lambda leaf: backward.get(leaf.as_dim()))


@CANONICAL.on(LoopOp)
def settle_shapes(op: LoopOp, count: Tensor, *inputs: Tensor) -> Sequence[Tensor] | None:
    """Finds the axes of carried values and rows that were left open, yet keep their size."""
    if not _open_axes(op):
        return None
    results = Replay(count.builder).loop(op)
    new = results[0].producer(LoopOp)
    return results if new is not None and _open_axes(new) < _open_axes(op) else None


def _open_axes(op: LoopOp) -> int:
    of_carried = sum(not is_named(dim) for argument in op.carried for dim in dims_of(argument))
    return of_carried + sum((elements_of(shape) or ()).count(ANY_SIZE) for shape in op.row_shapes)


@CANONICAL.on(LoopOp)
def unroll(op: LoopOp, count: Tensor, *inputs: Tensor) -> Sequence[Tensor] | None:
    """A loop of one trip, or a short one whose shapes differ from trip to trip."""
    if (trips := count.constant) is None or op.conditional or trips < 1:
        return None
    if trips > 1 and not (
        op.has_uneven_trips and int(trips) * len(list(op.walk())) <= MAX_UNROLLED_OPS
    ):
        return None
    builder, split = count.builder, len(op.carried)
    replay, state, rows = Replay(builder), inputs[:split], []
    order = -1 if op.reverse else 1
    for counter in range(int(trips))[::order]:
        results = replay.block(op.body.block, builder.scalar(counter, I64), *state)
        state = tuple(results[:split])
        rows.append([row.unsqueeze(0) for row in results[split:]])
    return [*state, *(builder.concat(stack, 0) for stack in zip(*rows[::order], strict=True))]


@CANONICAL.on(SliceOp)
def moving_slice_to_gather(op: SliceOp, data: Tensor, window: Tensor) -> Tensor | None:
    """TensorRT must know a slice's start before the loop runs, but not a gather's indices."""
    start, size, step = op.bounds()
    loops = [outer for outer in enclosing_ops(op) if isinstance(outer, LoopOp)]
    if not loops or not loops[0].computes(start) or loops[0].computes(size):
        return None
    builder = data.builder
    if size == 1:
        counter = builder[loops[-1].body.block.args[0]]
        index = counter if counter.elements == (start,) else builder.scalar(start, I64)
        return data.gather(index, op.axis).unsqueeze(op.axis)
    return data.gather(builder.iota(size) * step + start, op.axis)
