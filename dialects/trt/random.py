"""The layer that draws random numbers."""

from typing import ClassVar

import numpy as np

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import F32, Array
from tenon.dialects.tenon.constants import sizes_operand
from tenon.dialects.tenon.random import AnyRandomOp
from tenon.dialects.trt.layer import LayerOp
from tenon.dialects.types import Spec


@tensor_op
class RandomFillLayer(LayerOp, AnyRandomOp):
    """`IFillLayer` with `RANDOM_UNIFORM` or `RANDOM_NORMAL`. It takes no seed."""

    name = "trt.random_fill"

    SHAPE_OPERANDS: ClassVar = (0,)

    def shape_rule(self, check: Check) -> Spec:
        dims = sizes_operand(check, self.shape)
        check.that(len(dims) > 0, "needs at least one axis")
        return Spec(F32, dims)

    def evaluate(self, shape: Array) -> Array:
        return self.draw(np.random.RandomState(), shape, F32)
