"""Ops that give the same elements, in the same order, under another shape."""

from typing import cast

from xdsl.irdl import operand_def, result_def

from tenon.dialects.base import RearrangingOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import Array
from tenon.dialects.properties import bool_prop, int_prop, ints_prop
from tenon.dialects.reshape_targets import (
    INFER,
    require_same_volume,
    resolve_run_time_target,
    resolve_target,
)
from tenon.dialects.tenon.constants import constant_of, shape_operand
from tenon.dialects.types import Spec, dims_of, dtype_of

END = 2**63 - 1


class AnyReshapeOp(RearrangingOp):
    """The base of the three reshapes."""


@tensor_op
class ReshapeOp(AnyReshapeOp):
    """Reshapes to a fixed `target`, whose entries are sizes or the codes 0 and -1 to -4.

    With `reverse`, the codes apply from the last axis backward.
    """

    name = "tenon.reshape"

    data = operand_def()
    target = ints_prop()
    allowzero = bool_prop()
    reverse = bool_prop()
    result = result_def()

    def _resolve(self, check: Check, source: Shape) -> Shape:
        return resolve_target(check, source, self.target, self.allowzero, self.reverse)

    def shape_rule(self, check: Check) -> Spec:
        return Spec(dtype_of(self.data), self._resolve(check, dims_of(self.data)))

    def evaluate(self, data: Array) -> Array:
        return reshaped(data, self._resolve(Check(self), data.shape))


@tensor_op
class DynamicReshapeOp(AnyReshapeOp):
    """Reshapes to a target that is a tensor. Unless that is a constant, its codes are 0 and -1."""

    name = "tenon.dynamic_reshape"

    data = operand_def()
    target = operand_def()
    allowzero = bool_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        entries = shape_operand(check, self.target)
        self._check_codes(check, entries)
        dims = resolve_run_time_target(check, dims_of(self.data), entries, self.allowzero)
        return Spec(dtype_of(self.data), dims)

    def _check_codes(self, check: Check, entries: Shape) -> None:
        if constant_of(self.target) is None:
            allowed = all(not isinstance(entry, int) or entry >= INFER for entry in entries)
            check.that(allowed, "a target computed at run time takes only sizes, 0 and -1")

    def evaluate(self, data: Array, target: Array) -> Array:
        check, entries = Check(self), tuple(target.tolist())
        self._check_codes(check, entries)
        return reshaped(data, resolve_target(check, data.shape, entries, self.allowzero))


@tensor_op
class ReshapeLikeOp(AnyReshapeOp):
    """Replaces the axes `[lhs_begin, lhs_end)` of `data` by `[rhs_begin, rhs_end)` of `like`.

    By default both ranges span every axis. Negative bounds count from the end.
    """

    name = "tenon.reshape_like"

    data = operand_def()
    like = operand_def()
    lhs_begin = int_prop(0)
    lhs_end = int_prop(END)
    rhs_begin = int_prop(0)
    rhs_end = int_prop(END)
    result = result_def()

    def _resolve(self, check: Check, source: Shape, like: Shape) -> Shape:
        replaced = _axis_range(check, self.lhs_begin, self.lhs_end, len(source))
        taken = _axis_range(check, self.rhs_begin, self.rhs_end, len(like))
        dims = (*source[: replaced.start], *like[taken], *source[replaced.stop :])
        require_same_volume(check, source, dims)
        return dims

    def shape_rule(self, check: Check) -> Spec:
        dims = self._resolve(check, dims_of(self.data), dims_of(self.like))
        return Spec(dtype_of(self.data), dims)

    def evaluate(self, data: Array, like: Array) -> Array:
        return reshaped(data, self._resolve(Check(self), data.shape, like.shape))


def _axis_range(check: Check, begin: int, end: int, rank: int) -> slice:
    start, stop = (rank if i == END else i + rank if i < 0 else i for i in (begin, end))
    check.that(0 <= start <= stop <= rank, f"[{start}, {stop}) is no range of {rank} axes")
    return slice(start, stop)


def reshaped(data: Array, shape: Shape) -> Array:
    return data.reshape(cast(tuple[int, ...], shape))
