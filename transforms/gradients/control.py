"""Branches and loops. The backward region computes the forward one again, and goes back over it."""

from collections.abc import Collection, Sequence

from xdsl.ir import Operation, Region, SSAValue

from tenon.dialects.base import inputs_of
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.control_flow import Body, Replay, branch, loop, resized, stack_rows
from tenon.dialects.dims import is_named
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.locations import describe
from tenon.dialects.tenon.constants import DimsOp, elements_of
from tenon.dialects.tenon.control import IfOp, LoopOp, YieldOp
from tenon.dialects.tenon.indexing import GatherOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of
from tenon.transforms.backward import (
    GRADIENTS,
    Step,
    active_values,
    backpropagate,
    inactive,
)

MAX_PADDED_TRIPS = 1024

inactive(YieldOp)


@GRADIENTS.on(IfOp)
def if_(step: Step[IfOp], condition: Tensor, *outer: Tensor) -> list[Tensor | None]:
    """Another branch on the same condition, so nothing of the untaken side is ever computed."""
    builder, wanted = step.builder, [tensor for tensor in outer if step.needs(tensor)]
    step.op.require_repeatable("its gradient")
    reached: set[Tensor] = set()

    def backward(region: Region) -> Body:
        def body() -> list[Tensor]:
            start = len(builder.created)
            results = Replay(builder).block(region.block)
            parts = _pull_back(builder, builder.created[start:], results, step.cotangents, wanted)
            reached.update(t for t, part in zip(wanted, parts, strict=True) if part is not None)
            return _or_zeros(parts, wanted)

        return body

    on_true, on_false = map(backward, step.op.regions)
    parts = dict(zip(wanted, branch(condition, on_true, on_false), strict=True))
    return [None, *(parts[tensor] if tensor in reached else None for tensor in outer)]


@GRADIENTS.on(LoopOp)
def loop_(step: Step[LoopOp], *inputs: Tensor) -> list[Tensor | None]:
    """A loop in the other direction, over the values on which each forward trip began."""
    op, builder = step.op, step.builder
    if op.changes_shapes:
        raise UnsupportedError(f"{describe(op)} has no gradient, since a carried shape changes")
    op.require_repeatable("its gradient")
    split, first_outer = len(op.carried), len(op.operands)
    flows = _Flows(step, [tensor.value for tensor in inputs[first_outer:]])
    of_stacks, is_padded = step.cotangents[split:], _has_short_bound(op)
    if is_padded:
        history = _padded_history(op, builder)
    else:
        history = [builder[stack] for stack in stack_rows(op, op.carried, builder.scope)]
    trips = (history[0] if history else builder[op.results[-1]]).dims[0]
    summed = [builder[value] for value in flows.shared]

    def go_back(counter: Tensor, *state: Tensor) -> list[Tensor]:
        carried = [stack.gather(counter, 0) for stack in history]
        seeds = dict(zip(flows.carried, state, strict=False))
        cotangents = [seeds.get(position) for position in range(split)]
        cotangents += [stack and stack.gather(counter, 0) for stack in of_stacks]
        start, replay = len(builder.created), Replay(builder)
        results = replay.block(op.body.block, counter, *carried)
        rows = [replay[read.result] for read in flows.row_reads]
        reads = {row.value.owner for row in rows}
        forward = [inner for inner in builder.created[start:] if inner not in reads]
        wrt = [*(carried[position] for position in flows.carried), *summed, *rows]
        parts = _or_zeros(_pull_back(builder, forward, results, cotangents, wrt), wrt)
        for position in range(len(seeds), len(state)):
            parts[position] = state[position] + parts[position]
        return parts

    def go_back_if_made(counter: Tensor, *state: Tensor) -> list[Tensor]:
        def stay() -> list[Tensor]:
            return [*state, *(builder[read.result].full_like(0) for read in flows.row_reads)]

        return branch(history[0].gather(counter, 0), lambda: go_back(counter, *state), stay)

    finals = [builder[op.results[position]] for position in flows.carried]
    start = _or_zeros([step.cotangents[position] for position in flows.carried], finals)
    start += (tensor.full_like(0) for tensor in summed)
    count = builder.dims([trips], ())
    body = go_back_if_made if is_padded else go_back
    results = iter(loop(count, start, body, reverse=not op.reverse, same_shapes=True))
    of_initial = dict(zip(flows.carried, results, strict=False))
    of_outer = dict(zip(flows.shared, results, strict=False))
    for read, stack in zip(flows.row_reads, results, strict=True):
        part = resized(stack.move_axis(0, read.axis), dims_of(read.data))
        of_outer[read.data] = of_outer[read.data] + part if read.data in of_outer else part
    of_operands = (of_initial.get(position - 1) for position in range(first_outer))
    return [*of_operands, *(of_outer.get(tensor.value) for tensor in inputs[first_outer:])]


class _Flows:
    """Where derivatives pass through a loop: from an active input to a result with a cotangent.

    A zero for the rest would be more than waste: it gives NaN where a slope is infinite.
    """

    def __init__(self, step: Step[LoopOp], outer: Sequence[SSAValue]) -> None:
        op = step.op
        self._op, self._body = op, list(op.body.ops)
        outer = [value for value in outer if value in step.active]
        initial = zip(op.carried, op.initial, strict=True)
        active = self._reached([*outer, *(arg for arg, value in initial if value in step.active)])
        pairs = zip(step.cotangents, (*op.updated, *op.rows), strict=False)
        seeded = {value for cotangent, value in pairs if cotangent is not None}

        def matters(value: SSAValue) -> bool:
            return value in active and not seeded.isdisjoint(self._reached([value]))

        self.carried = [
            position
            for position, argument in enumerate(op.carried)
            if argument in active and (step.cotangents[position] is not None or matters(argument))
        ]
        """The positions of the carried values that need a cotangent."""
        outer = list(filter(matters, outer))
        self.row_reads = [
            inner
            for inner in self._body
            if isinstance(inner, GatherOp)
            and inner.indices is op.body.block.args[0]
            and inner.data in outer
        ]
        """Each trip has its own row of these, so their cotangents stack and need no sum."""
        others = (inner for inner in self._body if inner not in self.row_reads)
        read = {v for inner in others if not isinstance(inner, DimsOp) for v in inputs_of(inner)}
        self.shared = [value for value in outer if value in read]
        """The outer values to whose cotangent every trip adds."""

    def _reached(self, sources: Collection[SSAValue]) -> set[SSAValue]:
        """The values in the body that change with `sources`, in this trip or a later one."""
        while True:
            reached = active_values(self._body, sources)
            pairs = zip(self._op.carried, self._op.updated, strict=True)
            later = [arg for arg, updated in pairs if updated in reached and arg not in reached]
            if not later:
                return reached
            sources = [*sources, *later]


def _has_short_bound(op: LoopOp) -> bool:
    """Whether to keep history up to a conditional loop's bound, so that no size depends on data."""
    (bound,) = elements_of(op.count) or ()
    is_short = bound <= MAX_PADDED_TRIPS if isinstance(bound, int) else is_named(bound)
    return op.conditional and not op.rows and is_short


def _padded_history(op: LoopOp, builder: TensorBuilder) -> list[Tensor]:
    """Each carried value before each trip. After the condition has ended the loop, it rests."""
    body = Replay(builder).body(op.body)

    def trip(counter: Tensor, *state: Tensor) -> list[Tensor]:
        return [*branch(state[0], lambda: body(counter, *state), lambda: state), *state]

    initial = [builder[value] for value in op.initial]
    return loop(builder[op.count], initial, trip, same_shapes=True)[len(initial) :]


def _pull_back(
    builder: TensorBuilder,
    forward: Sequence[Operation],
    results: Sequence[Tensor],
    cotangents: Sequence[Tensor | None],
    wrt: Sequence[Tensor],
) -> list[Tensor | None]:
    pairs = zip(results, cotangents, strict=False)
    seeds = [(result.value, resized(seed, result.dims)) for result, seed in pairs if seed]
    return backpropagate(builder, forward, seeds, [tensor.value for tensor in wrt])


def _or_zeros(parts: Sequence[Tensor | None], likes: Sequence[Tensor]) -> list[Tensor]:
    return [part or like.full_like(0) for part, like in zip(parts, likes, strict=True)]
