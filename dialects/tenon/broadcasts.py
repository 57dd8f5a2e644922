"""Broadcasting, and the sums that undo it."""

import numpy as np
from xdsl.irdl import operand_def, result_def

from tenon.dialects.base import RearrangingOp, TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import NUMBERS, Array
from tenon.dialects.numerics import reduce
from tenon.dialects.tenon.constants import sizes_operand
from tenon.dialects.types import Spec, dims_of, dtype_of


@tensor_op
class BroadcastToOp(RearrangingOp):
    """Adds leading axes and stretches axes of size 1, to give exactly `shape`."""

    name = "tenon.broadcast_to"

    data = operand_def()
    shape = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return _broadcast_spec(check, self, sizes_operand(check, self.shape))

    def evaluate(self, data: Array, shape: Array) -> Array:
        return np.broadcast_to(data, shape.tolist())


@tensor_op
class BroadcastToLikeOp(TensorOp):
    """`broadcast_to` the shape of `like`."""

    name = "tenon.broadcast_to_like"

    data = operand_def()
    like = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return _broadcast_spec(check, self, dims_of(self.like))

    def evaluate(self, data: Array, like: Array) -> Array:
        return np.broadcast_to(data, like.shape)


@tensor_op
class CollapseSumToOp(TensorOp):
    """Sums over each axis that broadcasting from `shape` would add or stretch.

    Which axes those are may be known only at run time.
    """

    name = "tenon.collapse_sum_to"

    data = operand_def()
    shape = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return _collapsed_spec(check, self, sizes_operand(check, self.shape))

    def evaluate(self, data: Array, shape: Array) -> Array:
        return _collapse(self, data, tuple(shape.tolist()))


@tensor_op
class CollapseSumLikeOp(TensorOp):
    """`collapse_sum_to` the shape of `like`."""

    name = "tenon.collapse_sum_like"

    data = operand_def()
    like = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return _collapsed_spec(check, self, dims_of(self.like))

    def evaluate(self, data: Array, like: Array) -> Array:
        return _collapse(self, data, like.shape)


def _broadcast_spec(check: Check, op: BroadcastToOp | BroadcastToLikeOp, dims: Shape) -> Spec:
    check.stretches(dims_of(op.data), dims)
    return Spec(dtype_of(op.data), dims)


def _collapsed_spec(check: Check, op: CollapseSumToOp | CollapseSumLikeOp, dims: Shape) -> Spec:
    check.stretches(dims, dims_of(op.data))
    return Spec(check.dtype([op.data], NUMBERS), dims)


def _collapse(op: TensorOp, data: Array, shape: tuple[int, ...]) -> Array:
    Check(op).stretches(shape, data.shape)
    padded = (1,) * (data.ndim - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(padded) if size != data.shape[axis])
    return reduce(data, "sum", axes, keepdims=True).reshape(shape)
