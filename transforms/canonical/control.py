"""Branches and loops."""

from collections.abc import Sequence

from xdsl.ir import OpResult, SSAValue

from tenon.dialects.base import inputs_of
from tenon.dialects.control_flow import Replay, branch, loop
from tenon.dialects.tenon.constants import DataOp, DimsOp, constant_of
from tenon.dialects.tenon.control import IfOp, LoopOp, yielded
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import spec_of
from tenon.transforms.patterns import CANONICAL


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
    initial = inputs[: len(op.carried)]
    return loop(initial[0].where(count, 0), initial, body, same_shapes=not op.changes_shapes)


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


def _chosen(tensors: Sequence[Tensor], positions: Sequence[int]) -> list[Tensor]:
    return [tensors[position] for position in positions]


def _placed(results: dict[int, Tensor], op: IfOp | LoopOp, filler: Tensor) -> list[Tensor]:
    """A replacement for each of the op's results, where any tensor will do for an unused one."""
    return [results.get(position, filler) for position in range(len(op.results))]
