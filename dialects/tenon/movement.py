"""Ops that pass elements on, reorder them, or cut and join tensors."""

import numpy as np
from xdsl.irdl import operand_def, result_def, var_operand_def

from tenon.dialects.base import RearrangingOp, TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Dim, Shape, at_most
from tenon.dialects.dtypes import ALL_DTYPES, Array
from tenon.dialects.numerics import strided_window
from tenon.dialects.properties import int_prop, ints_prop, string_prop
from tenon.dialects.tenon.constants import ShapeValueOp, elements_of, shape_operand
from tenon.dialects.types import Spec, dims_of, dtype_of, rank_of, spec_of, with_axis


class PassThroughOp(RearrangingOp):
    data = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return spec_of(self.data)

    def evaluate(self, data: Array) -> Array:
        return data


@tensor_op
class IdentityOp(PassThroughOp):
    """The same tensor, perhaps under a type that says more or less about its dims.

    With a `label`, rewrites keep the op and do not look through it.
    """

    name = "tenon.identity"

    label = string_prop("")


@tensor_op
class TransposeOp(RearrangingOp):
    """Axis `i` of the result is axis `permutation[i]` of `data`."""

    name = "tenon.transpose"

    data = operand_def()
    permutation = ints_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return Spec(dtype_of(self.data), permuted(check, dims_of(self.data), self.permutation))

    def evaluate(self, data: Array) -> Array:
        return data.transpose(self.permutation)


def permuted(check: Check, dims: Shape, permutation: tuple[int, ...]) -> Shape:
    if sorted(permutation) != list(range(len(dims))):
        check.fail(f"{list(permutation)} is no permutation of {len(dims)} axes")
    return tuple(dims[axis] for axis in permutation)


@tensor_op
class SliceOp(RearrangingOp):
    """Takes `size` positions along `axis`, for a `window` of `[start, size, step]`.

    Nothing is clamped and nothing wraps: every position must exist.
    """

    name = "tenon.slice"

    data = operand_def()
    window = operand_def()
    axis = int_prop()
    result = result_def()

    def bounds(self) -> Shape:
        """The start, size and step."""
        return shape_operand(Check(self), self.window, 3)

    def shape_rule(self, check: Check) -> Spec:
        check.axes([self.axis], self.data)
        dims = dims_of(self.data)
        start, size, step = self.bounds()
        check_window(check, start, size, step, dims[self.axis])
        return Spec(dtype_of(self.data), with_axis(dims, self.axis, size))

    def evaluate(self, data: Array, window: Array) -> Array:
        start, size, step = window.tolist()
        positions = strided_window(start, size, step, data.shape[self.axis])
        return data[(slice(None),) * self.axis + (positions,)]


def check_window(check: Check, start: Dim, size: Dim, step: Dim, length: Dim) -> None:
    check.at_most(0, size, "a size cannot be negative")
    if step == 1 and isinstance(start, int) and at_most(0, start) and at_most(start, length):
        check.at_most(start + size, length, "the slice must end inside the axis")
    elif at_most(1, size):
        for position in (start, start + (size - 1) * step):
            check.at_most(0, position, "the slice must start inside the axis")
            check.at_most(position + 1, length, "the slice must end inside the axis")


class JoiningOp(TensorOp):
    parts = var_operand_def()
    axis = int_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        check.that(len(self.parts) > 0, "needs at least one operand")
        check.axes([self.axis], self.parts[0])
        joined, axis = list(dims_of(self.parts[0])), self.axis
        for part in self.parts[1:]:
            check.that(rank_of(part) == len(joined), "the ranks must match")
            for i, size in enumerate(dims_of(part)):
                if i == axis:
                    joined[i] += size
                else:
                    joined[i] = check.equal(joined[i], size, "the other axes must match")
        return Spec(check.dtype(self.parts, ALL_DTYPES), tuple(joined))

    def evaluate(self, *parts: Array) -> Array:
        return np.concatenate(parts, self.axis)


@tensor_op
class ConcatOp(JoiningOp, ShapeValueOp):
    """Joins tensors along `axis`."""

    name = "tenon.concat"

    def evaluate_symbolically(self, *parts: Array) -> Array:
        return self.evaluate(*(part.astype(object) for part in parts))

    def symbolic_elements(self) -> Shape | None:
        # One level only, so that a long chain of concats costs nothing to look at.
        if self.axis != 0 or any(isinstance(part.owner, ConcatOp) for part in self.parts):
            return None
        known = [elements_of(part) for part in self.parts]
        return None if None in known else tuple(dim for part in known for dim in part or ())
