"""Branches and loops."""

from collections.abc import Sequence

from xdsl.ir import OpResult, SSAValue

from tenon.dialects.base import inputs_of
from tenon.dialects.control_flow import Replay, branch, loop
from tenon.dialects.dims import is_named
from tenon.dialects.dtypes import I64
from tenon.dialects.tenon.constants import DataOp, DimsOp, constant_of
from tenon.dialects.tenon.control import IfOp, LoopOp, enclosing_ops, yielded
from tenon.dialects.tenon.movement import SliceOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, spec_of
from tenon.transforms.patterns import CANONICAL

MAX_UNROLLED_OPS = 4096
"""A loop that changes shapes is unrolled if that gives no more ops than this."""


@CANONICAL.on(IfOp)
def inline_known_branch(op: IfOp, condition: Tensor) -> Sequence[Tensor] | None:
    live = op.live_regions()
    return Replay(condition.builder).block(live[0].block) if len(live) == 1 else None


@CANONICAL.on(IfOp)
def branch_to_select(op: IfOp, condition: Tensor) -> Sequence[Tensor] | None:
    """Where the branches compute nothing, so that a choice between shapes stays symbolic."""
    blocks = [region.block for region in op.regions]
    if not all(isinstance(i, DataOp | DimsOp) for b in blocks for i in list(b.ops)[:-1]):
        return None
    if any(spec_of(a) != spec_of(b) for a, b in zip(*map(yielded, blocks), strict=True)):
        return None
    pairs = zip(*map(Replay(condition.builder).block, blocks), strict=True)
    return [condition.where(on_true, on_false) for on_true, on_false in pairs]


@CANONICAL.on(IfOp)
def drop_unused_branch_results(op: IfOp, condition: Tensor) -> Sequence[Tensor] | None:
    kept = [result.index for result in op.results if result.first_use is not None]
    if len(kept) == len(op.results):
        return None
    replay = Replay(condition.builder)
    results = branch(
        condition,
        lambda: _chosen(replay.block(op.then_region.block), kept),
        lambda: _chosen(replay.block(op.else_region.block), kept),
    )
    return _placed(dict(zip(kept, results, strict=True)), op, condition)


@CANONICAL.on(LoopOp)
def hoist_fixed_condition(op: LoopOp, count: Tensor, *inputs: Tensor) -> Sequence[Tensor] | None:
    """A condition that no trip makes false decides only whether the loop starts."""
    if not op.conditional or not (op.updated[0] is op.carried[0] or constant_of(op.updated[0])):
        return None
    body = Replay(count.builder).body(op.body)
    options = {"same_shapes": not op.changes_shapes}
    return loop(inputs[0].where(count, 0), inputs[: len(op.carried)], body, **options)


@CANONICAL.on(LoopOp)
def drop_idle_loop_values(op: LoopOp, count: Tensor, *inputs: Tensor) -> Sequence[Tensor] | None:
    """Removes the carried values that never change, and whatever no used result depends on."""
    split = len(op.carried)
    fixed = [
        i for i in range(op.conditional, split) if op.updated[i] in (op.carried[i], op.initial[i])
    ]
    kept = sorted(_needed_outputs(op) - set(fixed))
    if len(kept) == len(op.results):
        return None
    carried = [position for position in kept if position < split]
    replay = Replay(count.builder)

    def body(counter: Tensor, *state: Tensor) -> list[Tensor]:
        current = dict(zip(carried, state, strict=True))
        arguments = (current.get(position, inputs[position]) for position in range(split))
        return _chosen(replay.block(op.body.block, counter, *arguments), kept)

    options = {**op.plain_properties(), "same_shapes": not op.changes_shapes}
    results = loop(count, _chosen(inputs, carried), body, **options) if kept else []
    known = {position: inputs[position] for position in fixed}
    return _placed(known | dict(zip(kept, results, strict=True)), op, count)


def _needed_outputs(op: LoopOp) -> set[int]:
    """The positions of the yielded values that some used result depends on."""
    block = op.body.block
    needed = {result.index for result in op.results if result.first_use is not None}
    needed |= {0} if op.conditional else set()
    pending, seen = [yielded(block)[position] for position in needed], set[SSAValue]()
    while pending:
        if (value := pending.pop()) in seen:
            continue
        seen.add(value)
        if value in op.carried:
            needed.add(position := op.carried.index(value))
            pending.append(op.updated[position])
        elif isinstance(value, OpResult) and value.op.parent is block:
            pending += inputs_of(value.op)
    return needed


@CANONICAL.on(LoopOp)
def settle_carried_shapes(op: LoopOp, count: Tensor, *inputs: Tensor) -> Sequence[Tensor] | None:
    """Finds the axes that are a plain `?` in the body's arguments, yet keep their size."""
    if not op.changes_shapes:
        return None
    results = Replay(count.builder).loop(op)
    new = results[0].producer(LoopOp)
    return results if new is not None and _changing_axes(new) < _changing_axes(op) else None


def _changing_axes(op: LoopOp) -> int:
    return sum(not is_named(dim) for argument in op.carried for dim in dims_of(argument))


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
        return data.gather(builder.scalar(start, I64), op.axis).unsqueeze(op.axis)
    return data.gather(builder.iota(size) * step + start, op.axis)


def _chosen(tensors: Sequence[Tensor], positions: Sequence[int]) -> list[Tensor]:
    return [tensors[position] for position in positions]


def _placed(results: dict[int, Tensor], op: IfOp | LoopOp, filler: Tensor) -> list[Tensor]:
    """A replacement for each of the op's results, where any tensor will do for an unused one."""
    return [results.get(position, filler) for position in range(len(op.results))]
