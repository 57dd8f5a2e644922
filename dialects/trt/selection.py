"""TensorRT's partial sort."""

from typing import ClassVar

import numpy as np
from xdsl.irdl import operand_def, result_def

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import I32, Array, widened
from tenon.dialects.properties import int_prop
from tenon.dialects.tenon.selection import leading_indices
from tenon.dialects.trt.layer import TRT_NUMBERS, LayerOp, UndefinedBehaviourError
from tenon.dialects.types import Spec, dims_of, dtype_of

MAX_TOP_K = 3840


@tensor_op
class TopKLayer(LayerOp):
    """`ITopKLayer` with `MIN`, along the last axis.

    TensorRT promises no order among equal elements, so here the last of them comes first.
    """

    name = "trt.top_k"

    DTYPES: ClassVar = TRT_NUMBERS

    data = operand_def()
    k = int_prop()
    values = result_def()
    indices = result_def()

    def shape_rule(self, check: Check) -> list[Spec]:
        dims = dims_of(self.data)
        check.that(len(dims) >= 2, "needs at least two axes")
        check.that(1 <= self.k <= MAX_TOP_K, f"k must be from 1 to {MAX_TOP_K}")
        check.at_most(self.k, dims[-1], "the axis must hold as many elements as are taken")
        taken = (*dims[:-1], self.k)
        return [Spec(dtype_of(self.data), taken), Spec(I32, taken)]

    def evaluate(self, data: Array) -> list[Array]:
        if self.k > data.shape[-1] or np.isnan(widened(data)).any():
            raise UndefinedBehaviourError("the axis is shorter than k, or holds NaN")
        indices = data.shape[-1] - 1 - leading_indices(data[..., ::-1], self.k, -1, largest=False)
        return [np.take_along_axis(data, indices, -1), indices]
