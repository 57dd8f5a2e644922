"""Branches and loops. Their regions are not isolated: they read the values around them."""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.irdl import operand_def, region_def, traits_def, var_operand_def, var_result_def
from xdsl.traits import IsTerminator, NoMemoryEffect

from tenon.dialects.base import RunBlock, TensorOp, inputs_of, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Dim, Read, if_less, is_named, leaves, maximum, names_in, unknown
from tenon.dialects.dtypes import BOOL, I64, Array
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.locations import describe
from tenon.dialects.properties import bool_prop
from tenon.dialects.tenon.constants import constant_of, elements_of, shape_operand
from tenon.dialects.types import Spec, dims_of, dtype_of, rank_of, spec_of

COUNTER = Spec(I64, ())
FLAG = Spec(BOOL, ())
NO_LIMIT = 2**63 - 1
"""The trip count of a loop that only its condition ends."""
ANY_SIZE = -1
"""In the shape of a stacked row: a size that only the body knows."""


@tensor_op
class YieldOp(TensorOp):
    """Ends a region of a branch or a loop, in either dialect."""

    name = "tenon.yield"

    values = var_operand_def()

    traits = traits_def(NoMemoryEffect(), IsTerminator())

    def shape_rule(self, check: Check) -> list[Spec]:
        check.that(isinstance(self.parent_op(), ControlOp), "must end a branch or a loop's body")
        return []


def yielded(block: Block) -> Sequence[SSAValue]:
    assert isinstance(block.last_op, YieldOp)
    return tuple(block.last_op.operands)


class ControlOp(TensorOp):
    """An op whose regions are one block each, which ends in `tenon.yield`."""

    def live_regions(self) -> Sequence[Region]:
        """The regions that may run. The ops in another need not fit the sizes they are given."""
        return self.regions

    def outer_dims(self) -> Callable[[Dim], bool]:
        """Tells whether a dim inside the regions is already known before the op runs."""
        known = ((*dims_of(value), *(elements_of(value) or ())) for value in inputs_of(self))
        names = {name for dims in known for name in names_in(*dims)}
        return lambda dim: is_named(dim) and names.issuperset(names_in(dim))

    def computes(self, dim: Dim) -> bool:
        """Whether the dim is read from a tensor inside the regions."""
        sources = (leaf.source for leaf in leaves(dim) if isinstance(leaf, Read))
        return any(isinstance(v, SSAValue) and self.is_ancestor(v.owner) for v in sources)

    def require_repeatable(self, purpose: str) -> None:
        if not all(op.REPEATS for op in self.walk() if isinstance(op, TensorOp)):
            raise UnsupportedError(
                f"{describe(self)} draws random numbers, and {purpose} would draw them again"
            )

    def check_regions(self, check: Check) -> None:
        for region in self.regions:
            is_closed = len(region.blocks) == 1 and isinstance(region.block.last_op, YieldOp)
            check.that(is_closed, "each region must be one block that ends in tenon.yield")


class AnyIfOp(ControlOp):
    condition = operand_def()
    then_region = region_def()
    else_region = region_def()
    outputs = var_result_def()

    def live_regions(self) -> Sequence[Region]:
        known = constant_of(self.condition)
        return self.regions if known is None else [self.regions[0 if known.all() else 1]]

    def shape_rule(self, check: Check) -> list[Spec]:
        self.check_regions(check)
        check.that(spec_of(self.condition) == FLAG, f"the condition must be {FLAG}")
        check.that(not any(region.block.args for region in self.regions), "takes no arguments")
        live = [list(map(spec_of, yielded(region.block))) for region in self.live_regions()]
        check.that(len(live[0]) == len(live[-1]), "the branches must give as many values")
        return [self._either(check, *specs) for specs in zip(live[0], live[-1], strict=True)]

    def _either(self, check: Check, first: Spec, second: Spec) -> Spec:
        if first.dtype != second.dtype or len(first.dims) != len(second.dims):
            check.fail(f"one branch gives {first} and the other {second}: type and rank must match")
        pairs = zip(first.dims, second.dims, strict=True)
        return Spec(first.dtype, tuple(self.either_size(check, *pair) for pair in pairs))

    def either_size(self, check: Check, first: Dim, second: Dim) -> Dim:
        if first == second and isinstance(first, int):
            return first
        (flag,) = elements_of(self.condition) or ()
        is_outer = self.outer_dims()
        return (
            if_less(0, flag, first, second) if is_outer(first) and is_outer(second) else unknown()
        )

    def evaluate_regions(self, run_block: RunBlock, *arrays: Array) -> list[Array]:
        return run_block(self.regions[0 if arrays[0] else 1].block, ())


@tensor_op
class IfOp(AnyIfOp):
    """Runs one of its two regions, and gives what that yields. The sizes may differ."""

    name = "tenon.if"


class AnyLoopOp(ControlOp):
    count = operand_def()
    inputs = var_operand_def()
    conditional = bool_prop()
    reverse = bool_prop()
    body = region_def()
    outputs = var_result_def()

    @property
    def carried(self) -> Sequence[SSAValue]:
        """The body's arguments after the counter."""
        return self.body.block.args[1:]

    @property
    def initial(self) -> Sequence[SSAValue]:
        return self.inputs[: len(self.carried)]

    @property
    def row_shapes(self) -> Sequence[SSAValue]:
        return self.inputs[len(self.carried) :]

    @property
    def updated(self) -> Sequence[SSAValue]:
        return yielded(self.body.block)[: len(self.carried)]

    @property
    def rows(self) -> Sequence[SSAValue]:
        return yielded(self.body.block)[len(self.carried) :]

    @property
    def changes_shapes(self) -> bool:
        return not all(is_named(dim) for value in self.carried for dim in dims_of(value))

    @property
    def has_uneven_trips(self) -> bool:
        """Whether some tensor's shape may differ from one trip to the next."""
        values = (*self.carried, *(result for op in self.body.walk() for result in op.results))
        return not all(map(self.outer_dims(), (dim for v in values for dim in dims_of(v))))

    def shape_rule(self, check: Check) -> list[Spec]:
        self._check_structure(check)
        triples = zip(self.initial, self.carried, self.updated, strict=True)
        finals = [_final_spec(check, *triple) for triple in triples]
        if self.conditional:
            check.that(finals[:1] == [FLAG], f"the first carried value must be {FLAG}")
            check.that(not self.reverse, "a loop with a condition cannot run in reverse")
        (count,) = elements_of(self.count) or ()
        trips = unknown() if self.conditional else maximum(count, 0)
        pairs = zip(self.rows, self.row_shapes, strict=True)
        return [*finals, *(_stack_spec(check, trips, *pair) for pair in pairs)]

    def _check_structure(self, check: Check) -> None:
        self.check_regions(check)
        block = self.body.block
        check.that(spec_of(self.count) == COUNTER, f"the trip count must be {COUNTER}")
        has_tensors = all(isinstance(type, TensorType) for type in block.arg_types)
        has_counter = has_tensors and bool(block.args) and spec_of(block.args[0]) == COUNTER
        check.that(has_counter, f"the body takes a counter of {COUNTER}, then the carried tensors")
        check.that(
            len(self.carried) <= len(self.inputs) == len(yielded(block)),
            "needs an operand and a yielded value for each carried value and each stacked row",
        )

    def evaluate_regions(self, run_block: RunBlock, *arrays: Array) -> list[Array]:
        block, split = self.body.block, len(self.carried)
        state, row_shapes = arrays[1 : split + 1], arrays[split + 1 :]
        fixed = [
            (position, axis, size)
            for position, argument in enumerate(self.carried)
            for axis, size in enumerate(state[position].shape)
            if is_named(dims_of(argument)[axis])
        ]
        stacks: list[list[Array]] = [[] for _ in row_shapes]
        order, conditional = -1 if self.reverse else 1, self.conditional
        for counter in range(int(arrays[0]))[::order]:
            if conditional and not state[0]:
                break
            results = run_block(block, (np.array(counter, I64), *state))
            state = tuple(results[:split])
            if any(state[position].shape[axis] != size for position, axis, size in fixed):
                Check(self).fail(_KEEPS_SIZES)
            for stack, row in zip(stacks, results[split:], strict=True):
                stack.append(row)
        in_order = (rows[::order] for rows in stacks)
        return [*state, *map(self._stacked, in_order, row_shapes, self.rows)]

    def _stacked(self, rows: list[Array], shape: Array, row: SSAValue) -> Array:
        if not rows:
            return np.empty((0, *shape.clip(min=0)), dtype_of(row))
        if any(other.shape != rows[0].shape for other in rows):
            Check(self).fail("the rows of a stacked output must all have one shape")
        return np.stack(rows)


_KEEPS_SIZES = "a carried value must keep each size that its type states"


def _final_spec(check: Check, initial: SSAValue, argument: SSAValue, updated: SSAValue) -> Spec:
    for other in (argument, updated):
        if (dtype_of(other), rank_of(other)) != (dtype_of(initial), rank_of(initial)):
            change = f"from {spec_of(initial)} to {spec_of(other)}"
            check.fail(f"a carried value cannot change its type or rank, {change}")
    dims = []
    for first, stated, following in zip(*map(dims_of, (initial, argument, updated)), strict=True):
        if is_named(stated):
            check.equal(first, stated, _KEEPS_SIZES)
            check.equal(following, stated, _KEEPS_SIZES)
        dims.append(first if is_named(stated) else unknown())
    return Spec(dtype_of(initial), tuple(dims))


def _stack_spec(check: Check, trips: Dim, row: SSAValue, shape: SSAValue) -> Spec:
    dims = [trips]
    for stated, size in zip(shape_operand(check, shape, rank_of(row)), dims_of(row), strict=True):
        if stated == ANY_SIZE:
            dims.append(unknown())
        else:
            check.equal(stated, size, "a stacked row must have its stated shape")
            dims.append(stated)
    return Spec(dtype_of(row), tuple(dims))


@tensor_op
class LoopOp(AnyLoopOp):
    """Runs its body `count` times, on a counter and the carried values.

    The body yields the next carried values, then a row for each stacked output. `inputs` are the
    first carried values, then the shape of each row, so that a loop of no trips has one too. The
    results are the last carried values, then the stacks.

    Only an axis that is a plain `?` in the body's argument may change its size between trips.
    With `conditional`, the loop also ends once the first carried value is false. With `reverse`,
    the counter runs down to 0; a row still goes to the place that the counter names.
    """

    name = "tenon.loop"


def enclosing_ops(op: Operation) -> list[ControlOp]:
    """The branches and loops around an op, from the outermost inward."""
    parent = op.parent_op()
    return [*enclosing_ops(parent), parent] if isinstance(parent, ControlOp) else []
