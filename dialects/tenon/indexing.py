"""Gathers and scatters. A negative index counts from the end; one out of range is an error."""

from typing import ClassVar

import numpy as np
from xdsl.ir import SSAValue
from xdsl.irdl import operand_def, result_def

from tenon.dialects.base import RearrangingOp, TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import ALL_DTYPES, INDICES, Array, widened
from tenon.dialects.numerics import check_indices, element_index, index_tuple, reduce_at
from tenon.dialects.properties import choice_prop, int_prop
from tenon.dialects.tenon.constants import elements_of
from tenon.dialects.types import Spec, dims_of, dtype_of, rank_of, static_shape, with_axis


def gathered_slices(check: Check, data: SSAValue, indices: SSAValue, axis: int) -> Shape:
    check.dtype([indices], INDICES)
    check.axes([axis], data)
    return with_axis(dims_of(data), axis, *dims_of(indices))


def gathered_elements(check: Check, data: SSAValue, indices: SSAValue, axis: int) -> Shape:
    check.dtype([indices], INDICES)
    check.axes([axis], data)
    check.that(rank_of(data) == rank_of(indices), "the ranks must match")
    for i, (count, size) in enumerate(zip(dims_of(indices), dims_of(data), strict=True)):
        if i != axis:
            check.at_most(count, size, "the indices cannot be larger than the data")
    return dims_of(indices)


def gathered_tuples(check: Check, data: SSAValue, indices: SSAValue) -> Shape:
    check.dtype([indices], INDICES)
    depth = dims_of(indices)[-1] if rank_of(indices) else None
    if not isinstance(depth, int) or not 1 <= depth <= rank_of(data):
        check.fail("the last axis of the indices must have a fixed size, from 1 to the data's rank")
    return dims_of(indices)[:-1] + dims_of(data)[depth:]


def scattered(check: Check, data: SSAValue, updates: SSAValue, expected: Shape) -> Spec:
    reason = "the updates must have the shape that a gather would give"
    check.that(rank_of(updates) == len(expected), reason)
    for size, wanted in zip(dims_of(updates), expected, strict=True):
        check.equal(size, wanted, reason)
    return Spec(check.dtype([data, updates], ALL_DTYPES), dims_of(data))


class AnyGatherOp(RearrangingOp):
    data = operand_def()
    indices = operand_def()
    result = result_def()


@tensor_op
class GatherOp(AnyGatherOp):
    """Takes whole slices: the axes of `indices` replace `axis`."""

    name = "tenon.gather"

    axis = int_prop()

    def shape_rule(self, check: Check) -> Spec:
        dims = gathered_slices(check, self.data, self.indices, self.axis)
        length, known = dims_of(self.data)[self.axis], static_shape(elements_of(self.indices) or ())
        if known and not isinstance(length, int):
            farthest = max(known, key=lambda index: max(index, ~index))
            reason = f"index {farthest} is out of range"
            check.at_most(max(farthest, ~farthest) + 1, length, reason)
        return Spec(dtype_of(self.data), dims)

    def evaluate(self, data: Array, indices: Array) -> Array:
        check_indices(indices, data.shape[self.axis])
        if data.flags.c_contiguous:  # Any other, `take` would copy whole.
            return data.take(indices, self.axis)
        return data[(slice(None),) * self.axis + (indices,)]


@tensor_op
class GatherElementsOp(AnyGatherOp):
    """Takes one element for each index: along `axis` it replaces the element's own position."""

    name = "tenon.gather_elements"

    axis = int_prop()

    def shape_rule(self, check: Check) -> Spec:
        dims = gathered_elements(check, self.data, self.indices, self.axis)
        return Spec(dtype_of(self.data), dims)

    def evaluate(self, data: Array, indices: Array) -> Array:
        return data[element_index(data, indices, self.axis)]


@tensor_op
class GatherNDOp(AnyGatherOp):
    """Indexes the leading axes by the tuples along the last axis of `indices`.

    One tuple that uses up every axis gives rank 0.
    """

    name = "tenon.gather_nd"

    def shape_rule(self, check: Check) -> Spec:
        return Spec(dtype_of(self.data), gathered_tuples(check, self.data, self.indices))

    def evaluate(self, data: Array, indices: Array) -> Array:
        return data[index_tuple(data, indices)]


@tensor_op
class ScatterNDOp(TensorOp):
    """`data` with `updates` written where `gather_nd` would read.

    A `reduction` combines each update with what is there. Without one, indices must not repeat.
    """

    name = "tenon.scatter_nd"

    REDUCTIONS: ClassVar = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}

    data = operand_def()
    indices = operand_def()
    updates = operand_def()
    reduction = choice_prop("none", *REDUCTIONS, default="none")
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        expected = gathered_tuples(check, self.data, self.indices)
        return scattered(check, self.data, self.updates, expected)

    def evaluate(self, data: Array, indices: Array, updates: Array) -> Array:
        result, positions = np.array(widened(data), order="C"), index_tuple(data, indices)
        if self.reduction == "none":
            result[positions] = updates
        else:
            reduce_at(self.REDUCTIONS[self.reduction], result, positions, widened(updates))
        return result
