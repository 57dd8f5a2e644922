"""Attention, as one op."""

import numpy as np
from xdsl.irdl import operand_def, result_def, var_operand_def

from tenon.dialects import numerics
from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import BOOL, FLOATS, Array, widened
from tenon.dialects.properties import bool_prop, float_prop
from tenon.dialects.types import Spec, dims_of, dtype_of


@tensor_op
class AttentionOp(TensorOp):
    """`softmax(scale * query @ key.T) @ value` in the last two axes. Those before them broadcast.

    The masks apply to the scores in order: a float mask is added, and a boolean one puts `fill`
    where it is false. A row that is -inf throughout has NaN for weights, as softmax has it.
    With `nan_to_zero`, such weights count as 0.
    """

    name = "tenon.attention"

    query = operand_def()
    key = operand_def()
    value = operand_def()
    masks = var_operand_def()
    scale = float_prop(1.0)
    fill = float_prop(-np.inf)
    nan_to_zero = bool_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        query, key, value, *masks = map(dims_of, self.operands)
        check.that(min(map(len, (query, key, value))) >= 2, "each operand needs at least two axes")
        check.equal(query[-1], key[-1], "queries and keys must have the same width")
        keys = check.equal(key[-2], value[-2], "there must be one value for each key")
        batch = check.broadcast(*(dims[:-2] for dims in (query, key, value, *masks)))
        for mask in masks:
            check.stretches(mask[-2:], (query[-2], keys))
        added = (mask for mask in self.masks if dtype_of(mask) != BOOL)
        dtype = check.dtype([self.query, self.key, self.value, *added], FLOATS)
        return Spec(dtype, (*batch, query[-2], value[-1]))

    def evaluate(self, query: Array, key: Array, value: Array, *masks: Array) -> Array:
        scores = (widened(query) * self.scale) @ widened(key).mT
        for mask in masks:
            is_boolean = mask.dtype == BOOL
            scores = np.where(mask, scores, self.fill) if is_boolean else scores + widened(mask)
        weights = numerics.softmax(scores, -1)
        if self.nan_to_zero:
            weights[np.isnan(weights)] = 0
        return weights @ widened(value)
