"""Branches and loops, written as Python functions of tensors."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import TensorOp
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, Shape, is_named, minimum, names_in, unknown
from tenon.dialects.dtypes import I64
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.locations import describe
from tenon.dialects.scope import DimScope
from tenon.dialects.tenon.control import (
    ANY_SIZE,
    COUNTER,
    AnyIfOp,
    AnyLoopOp,
    IfOp,
    LoopOp,
    YieldOp,
    enclosing_ops,
    yielded,
)
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, spec_of, tensor_type

MAX_LOOP_DEPTH = 8
"""A body may be traced several times, so the work grows exponentially with the depth."""

Body: TypeAlias = Callable[..., Sequence[Tensor]]
"""Builds the ops of a region from its arguments, and gives what the region yields."""


def branch(
    condition: Tensor, on_true: Body, on_false: Body, op_type: type[AnyIfOp] = IfOp
) -> list[Tensor]:
    """The tensors that one of two functions gives. Only that one runs.

    If the condition is known, only that one is even called.
    """
    builder, condition = condition.builder, condition.reshape(())
    if (known := condition.constant) is not None:
        return list(on_true() if known else on_false())
    regions = [_trace_region(builder, op_type, [], body) for body in (on_true, on_false)]
    return builder.emit_all(op_type, condition, regions=regions)


def loop(
    count: Tensor,
    carried: Sequence[Tensor],
    body: Body,
    *,
    conditional: bool = False,
    reverse: bool = False,
    same_shapes: bool = False,
    op_type: type[AnyLoopOp] = LoopOp,
) -> list[Tensor]:
    """Runs `body(counter, *carried)` `count` times. Gives the last carried values, then the stacks.

    The body gives the next carried values, then any rows to stack. See `LoopOp` for `conditional`
    and `reverse`. It is traced again while it finds a carried size that may change; with
    `same_shapes`, such a change is an error instead.
    """
    builder, count = count.builder, count.reshape(()).cast(I64)
    if op_type is LoopOp and not same_shapes and _loop_depth(builder) >= MAX_LOOP_DEPTH:
        raise UnsupportedError(f"loops are nested more than {MAX_LOOP_DEPTH} deep")
    types = [builder.type_for(spec_of(tensor.value)) for tensor in carried]
    while True:
        region = _trace_region(builder, op_type, [tensor_type(*COUNTER), *types], body)
        results = yielded(region.block)
        if len(results) < len(carried):
            raise TenonError(f"the body gives {len(results)} values for {len(carried)} carried")
        settled = list(map(_settled_type, region.block.args[1:], results))
        if same_shapes or settled == types:
            break
        region.drop_all_references()
        types = settled
    shapes = [row_shape(builder, dims_of(row)) for row in results[len(carried) :]]
    options = {"conditional": conditional, "reverse": reverse}
    return builder.emit_all(op_type, count, *carried, *shapes, regions=[region], **options)


def _loop_depth(builder: TensorBuilder) -> int:
    parent = builder.point.block.parent_op()
    around = [] if parent is None else [*enclosing_ops(parent), parent]
    return sum(isinstance(op, AnyLoopOp) for op in around)


def _settled_type(argument: SSAValue, updated: SSAValue) -> TensorType:
    """The argument's type, with a plain `?` for each size that the body changes."""
    dtype, dims = spec_of(argument)
    following = dims_of(updated)
    kept = (dim if following[i : i + 1] == (dim,) else unknown() for i, dim in enumerate(dims))
    return tensor_type(dtype, kept)


def row_shape(builder: TensorBuilder, dims: Shape) -> Tensor:
    """What is known of a row's shape at the builder's place, outside the loop."""

    return builder.dims([dim if is_known_here(builder, dim) else ANY_SIZE for dim in dims])


def stack_rows(op: LoopOp, rows: Sequence[SSAValue], scope: DimScope) -> Sequence[OpResult]:
    """Gives the loop a further result for each of these values of its body: its value in each trip.

    The loop is changed in place so that it runs once. Stacks that nothing reads go again later.
    """
    before = TensorBuilder(InsertPoint.before(op), scope)
    shapes = [row_shape(before, dims_of(row)).value for row in rows]
    terminator, known = op.body.block.last_op, len(op.results)
    assert terminator is not None
    terminator.set_operands([*terminator.operands, *rows])
    op.set_operands([*op.operands, *shapes])
    specs = op.infer()[known:]
    if known > len(op.carried):
        trips = dims_of(op.results[-1])[0]
        specs = [spec._replace(dims=(trips, *spec.dims[1:])) for spec in specs]
    stacks = [OpResult(before.type_for(spec), op, i) for i, spec in enumerate(specs, known)]
    op.set_results((*op.results, *stacks))
    return stacks


def is_known_here(builder: TensorBuilder, dim: Dim) -> bool:
    """Whether the dim can be read from the tensors before the builder's place."""
    try:
        for name in names_in(dim):
            builder.scope.witness(name, builder.point)
    except TenonError:
        return False
    return is_named(dim)


def resized(tensor: Tensor, dims: Shape) -> Tensor:
    """Cuts each axis to its new size, or fills it up with zeros.

    TensorRT works out the shapes of a branch even when it does not run, so an op that passes
    between the shapes of two branches must hold for any sizes.
    """
    for axis, size in enumerate(dims):
        kept = minimum(tensor.dims[axis], size)
        tensor = tensor.slice(axis, 0, kept).pad(axis, 0, size - kept)
    return tensor


def _trace_region(
    builder: TensorBuilder, op_type: type[TensorOp], types: Sequence[TensorType], body: Body
) -> Region:
    block = Block(arg_types=types)
    with _inside(builder, op_type, block):
        results = body(*(builder[argument] for argument in block.args))
        block.add_op(YieldOp.create(operands=[tensor.value for tensor in results]))
    for op in list(reversed(block.ops))[1:]:
        if all(result.first_use is None for result in op.results):
            Rewriter.erase_op(op)
    return Region(block)


@contextmanager
def _inside(builder: TensorBuilder, op_type: type[TensorOp], block: Block) -> Iterator[None]:
    """Makes the builder, and so every tensor of it, build in `block`."""
    # The block stands in the function meanwhile, so that outer dims can be read from it.
    holder = op_type.create(regions=[region := Region(block)])
    Rewriter.insert_op(holder, builder.point)
    outer = builder.point, builder.created, builder.location
    builder.point, builder.created = InsertPoint.at_end(block), []
    try:
        yield
        region.detach_block(block)
    finally:
        builder.point, builder.created, builder.location = outer
        Rewriter.erase_op(holder)


class Replay:
    """Builds the ops of regions again, with their types inferred anew.

    Indexing by a value gives its latest copy, or the value itself if it stands outside.
    """

    def __init__(self, builder: TensorBuilder) -> None:
        self.builder = builder
        self._copies: dict[SSAValue, Tensor] = {}

    def __getitem__(self, value: SSAValue) -> Tensor:
        return self._copies.get(value) or self.builder[value]

    def block(self, block: Block, *arguments: Tensor) -> list[Tensor]:
        """Gives what the block yields for these arguments."""
        self._copies.update(zip(block.args, arguments, strict=True))
        location = self.builder.location
        for op in list(block.ops)[:-1]:
            self.builder.location = op.location
            self._copies.update(zip(op.results, self._op(op), strict=True))
        self.builder.location = location
        return [self[value] for value in yielded(block)]

    def body(self, region: Region) -> Body:
        return partial(self.block, region.block)

    def loop(self, op: AnyLoopOp, **changes: Any) -> list[Tensor]:
        """`changes` are keywords of `loop`."""
        options = {**op.plain_properties(), "same_shapes": not op.changes_shapes, **changes}
        initial = [self[value] for value in op.initial]
        return loop(self[op.count], initial, self.body(op.body), **options)

    def _op(self, op: Operation) -> list[Tensor]:
        if isinstance(op, AnyIfOp):
            on_true, on_false = map(self.body, op.regions)
            return branch(self[op.condition], on_true, on_false, type(op))
        if isinstance(op, AnyLoopOp):
            return self.loop(op, op_type=type(op))
        if not isinstance(op, TensorOp):
            raise UnsupportedError(f"{describe(op)} inside a branch or a loop is not supported")
        operands = (self[operand] for operand in op.operands)
        return self.builder.emit_all(type(op), *operands, **op.plain_properties())
