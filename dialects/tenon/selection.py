"""Ops that find elements by their values."""

import numpy as np
from xdsl.irdl import operand_def, result_def

from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import unknown
from tenon.dialects.dtypes import BOOLEANS, FLOATS, I64, NUMBERS, Array, widened
from tenon.dialects.errors import TenonError
from tenon.dialects.properties import bool_prop, int_prop
from tenon.dialects.tenon.constants import sizes_operand
from tenon.dialects.types import Spec, dims_of, rank_of, with_axis

_LEAST_SURPLUS = 16
"""An axis must be this many times `k` long before a partition is faster than a sort."""


@tensor_op
class TopKOp(TensorOp):
    """The `k` largest or smallest elements along `axis` in order, and their indices.

    `count` is `[k]`. Of equal elements, the one with the lower index comes first. NaN ranks as
    positive infinity.
    """

    name = "tenon.top_k"

    data = operand_def()
    count = operand_def()
    axis = int_prop()
    largest = bool_prop(True)
    values = result_def()
    indices = result_def()

    def shape_rule(self, check: Check) -> list[Spec]:
        check.axes([self.axis], self.data)
        (count,), dims = sizes_operand(check, self.count, 1), dims_of(self.data)
        check.at_most(count, dims[self.axis], "the axis must hold as many elements as are taken")
        taken = with_axis(dims, self.axis, count)
        return [Spec(check.dtype([self.data], NUMBERS), taken), Spec(I64, taken)]

    def evaluate(self, data: Array, count: Array) -> list[Array]:
        if not 0 <= (k := count.item()) <= data.shape[self.axis]:
            raise TenonError(f"cannot take {k} of {data.shape[self.axis]} elements")
        indices = leading_indices(data, k, self.axis, self.largest)
        return [np.take_along_axis(data, indices, self.axis), indices]


def leading_indices(data: Array, count: int, axis: int, largest: bool) -> Array:
    keys = widened(data)
    if data.dtype in FLOATS:
        keys = np.where(np.isnan(keys), np.inf, keys)
    if largest:
        keys = -keys if data.dtype in FLOATS else ~keys
    if count == 1:
        return keys.argmin(axis, keepdims=True)
    if keys.size and 0 < count * _LEAST_SURPLUS <= keys.shape[axis]:
        return np.moveaxis(_lowest_few(np.moveaxis(keys, axis, -1), count), -1, axis)
    return keys.argsort(axis, stable=True).take(range(count), axis)


def _lowest_few(keys: Array, count: int) -> Array:
    """The start of a stable sort along the last axis, found without sorting the rest."""
    limit = np.partition(keys, count - 1)[..., count - 1 : count]
    below, ties = keys < limit, keys == limit
    if np.count_nonzero(below) + np.count_nonzero(ties) > limit.size * count:
        ties &= ties.cumsum(-1) <= count - below.sum(-1, keepdims=True)
    chosen = (np.flatnonzero(below | ties) % keys.shape[-1]).reshape(*keys.shape[:-1], count)
    return np.take_along_axis(chosen, np.take_along_axis(keys, chosen, -1).argsort(stable=True), -1)


@tensor_op
class NonZeroOp(TensorOp):
    """The positions at which a boolean vector is true, in order. Their number gets a new name."""

    name = "tenon.nonzero"

    mask = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        check.dtype([self.mask], BOOLEANS)
        check.that(rank_of(self.mask) == 1, "the mask must be a vector")
        return Spec(I64, (unknown(),))

    def evaluate(self, mask: Array) -> Array:
        return np.flatnonzero(mask)
