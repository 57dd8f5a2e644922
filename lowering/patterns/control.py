"""Branches and loops. If one op inside cannot lower, the branch or loop stays on the host."""

from collections.abc import Sequence
from itertools import repeat

from xdsl.ir import Region

from tenon.dialects.base import TensorOp
from tenon.dialects.control_flow import Body, Replay, branch, loop, resized
from tenon.dialects.dims import Shape, maximum
from tenon.dialects.dtypes import I64
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.functions import enclosing_function
from tenon.dialects.tenon.constants import elements_of
from tenon.dialects.tenon.control import (
    AnyLoopOp,
    ControlOp,
    IfOp,
    LoopOp,
    enclosing_ops,
    yielded,
)
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.control import IfLayer, LoopLayer
from tenon.dialects.trt.layer import LayerOp
from tenon.dialects.trt.movement import ShuffleLayer
from tenon.dialects.types import dims_of, dtype_of, static_shape
from tenon.lowering.legalize import LOWERING
from tenon.transforms.conditions import Ledger


@LOWERING.on(IfOp)
def conditional(op: IfOp, condition: Tensor) -> Sequence[Tensor]:
    """Where the branches' shapes differ, both are padded to the larger, and cut again after."""
    if len(live := op.live_regions()) == 1:
        return Replay(condition.builder).block(live[0].block)
    _require_safe_when_untaken(op)
    pairs = zip(*(map(dims_of, yielded(region.block)) for region in op.regions), strict=True)
    common: list[Shape] = [tuple(map(maximum, *pair)) for pair in pairs]
    if not all(map(op.outer_dims(), (dim for dims in common for dim in dims))):
        raise UnsupportedError(_LATE_SHAPE)

    builder = condition.builder
    shapes = [builder.dims(dims) for dims in common]

    def padded(region: Region) -> Body:
        return lambda *_: list(map(_padded, Replay(builder).block(region.block), shapes))

    on_true, on_false = map(padded, op.regions)
    if _fits_a_conditional(op):
        results = branch(condition, on_true, on_false, IfLayer)
        _require_early_shapes(results)
    else:
        # Each side becomes a loop of one trip or none.
        zeros = list(map(builder.full, common, repeat(0), map(dtype_of, op.results)))
        results = loop(condition, zeros, on_true, same_shapes=True)
        results = loop(~condition, results, on_false, same_shapes=True)
    return [_cut(result, spec.dims) for result, spec in zip(results, op.infer(), strict=True)]


def _fits_a_conditional(op: IfOp) -> bool:
    """The builder fails on a conditional around a region, and on one inside two regions."""
    is_innermost = not any(inner.regions for region in op.regions for inner in region.walk())
    return is_innermost and len(enclosing_ops(op)) < 2


def _padded(tensor: Tensor, shape: Tensor) -> Tensor:
    tensor = resized(tensor, shape.elements or ())
    # The builder must see that dynamic sizes agree, so both branches take them from one tensor.
    return tensor.apply(ShuffleLayer, shape) if shape.constant is None else tensor


def _cut(tensor: Tensor, dims: Shape) -> Tensor:
    for axis, size in enumerate(dims):
        tensor = tensor.slice(axis, 0, size)
    return tensor


def _require_safe_when_untaken(op: IfOp) -> None:
    """TensorRT checks the shapes of both branches at every call."""
    first, second = (
        {
            requirement.condition: None
            for inner in region.walk()
            if isinstance(inner, TensorOp)
            for requirement in inner.requirements()
        }
        for region in op.regions
    )
    ledger = Ledger(enclosing_function(op))
    for needed in first | second:
        if not (needed in first and needed in second) and not ledger.implies(needed):
            raise UnsupportedError(f"only one branch needs {needed}, and TensorRT checks both")


@LOWERING.on(LoopOp)
def count_trips_first(op: LoopOp, count: Tensor, *inputs: Tensor) -> Sequence[Tensor] | None:
    """TensorRT must know the length of a stack, so one loop counts the trips for another."""
    if not op.conditional or not op.rows or op.changes_shapes:
        return None
    op.require_repeatable("counting its trips")
    builder, initial = count.builder, inputs[: len(op.carried)]
    body = Replay(builder).body(op.body)

    def counting(counter: Tensor, *state: Tensor) -> list[Tensor]:
        return [*body(counter, *state[:-1])[: len(initial)], counter + 1]

    start = [*initial, builder.scalar(0, I64)]
    *_, trips = loop(count, start, counting, conditional=True, same_shapes=True)
    return loop(trips, initial, body, same_shapes=True)


@LOWERING.on(LoopOp)
def count_upward(op: LoopOp, count: Tensor, *inputs: Tensor) -> Sequence[Tensor] | None:
    if not op.reverse or op.changes_shapes:
        return None
    split, last, replay = len(op.carried), count - 1, Replay(count.builder)

    def body(counter: Tensor, *state: Tensor) -> list[Tensor]:
        return replay.block(op.body.block, last - counter, *state)

    results = loop(count, inputs[:split], body, same_shapes=True)
    return [*results[:split], *(stack.flip(0) for stack in results[split:])]


@LOWERING.on(LoopOp)
def loop_layer(op: LoopOp, count: Tensor, *inputs: Tensor) -> Sequence[Tensor]:
    if op.has_uneven_trips:
        raise UnsupportedError("TensorRT cannot change a shape from trip to trip")
    builder = count.builder
    if not op.conditional:
        (limit,) = count.elements or ()
        count = builder.scalar(maximum(limit, 0), I64)
    initial, body = inputs[: len(op.carried)], Replay(builder).body(op.body)
    results = loop(
        count, initial, body, conditional=op.conditional, same_shapes=True, op_type=LoopLayer
    )
    _require_early_shapes(results)
    _require_shallow_stacks(op)
    return results


def _require_shallow_stacks(op: LoopOp) -> None:
    depth = len(enclosing_ops(op))
    for inner in op.walk():
        if isinstance(inner, AnyLoopOp) and len(enclosing_ops(inner)) >= depth + 2:
            stacks = inner.results[len(inner.carried) :]
            if any(static_shape(dims_of(stack)) is None for stack in stacks):
                raise UnsupportedError("TensorRT's builder crashes on a dynamic stack 3 loops deep")


_LATE_SHAPE = "TensorRT must know every shape inside before the branch or the loop starts"


def _require_early_shapes(results: Sequence[Tensor]) -> None:
    op = results[0].value.owner
    assert isinstance(op, ControlOp)
    for inner in (inner for region in op.regions for inner in region.walk()):
        for position in inner.SHAPE_OPERANDS if isinstance(inner, LayerOp) else ():
            for operand in inner.operands[position : position + 1]:
                if any(map(op.computes, elements_of(operand) or ())):
                    raise UnsupportedError(_LATE_SHAPE)
