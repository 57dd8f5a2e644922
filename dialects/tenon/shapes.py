"""Ops that turn a tensor's shape into data."""

import numpy as np
from xdsl.irdl import operand_def, result_def

from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import I64, NUMBERS, Array
from tenon.dialects.properties import dtype_prop
from tenon.dialects.tenon.constants import ShapeValueOp, sizes_operand
from tenon.dialects.types import Spec, dims_of, rank_of, volume


@tensor_op
class ShapeOfOp(ShapeValueOp):
    """The sizes of all axes. A tensor of rank 0 gives an empty vector."""

    name = "tenon.shape_of"

    data = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return Spec(I64, (rank_of(self.data),))

    def symbolic_elements(self) -> Shape:
        return dims_of(self.data)

    def evaluate(self, data: Array) -> Array:
        return np.array(data.shape, I64)


@tensor_op
class SizeOp(ShapeValueOp):
    """The number of elements, as a tensor of rank 0."""

    name = "tenon.size"

    data = operand_def()
    dtype = dtype_prop(I64)
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        check.that(self.dtype in NUMBERS, "the count must have a numeric type")
        return Spec(self.dtype, ())

    def symbolic_elements(self) -> Shape:
        return (volume(dims_of(self.data)),)

    def evaluate(self, data: Array) -> Array:
        return np.array(data.size)


@tensor_op
class IotaOp(TensorOp):
    """The i64 vector 0, 1, ..., n - 1, for a `length` of `[n]`."""

    name = "tenon.iota"

    length = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return Spec(I64, sizes_operand(check, self.length, 1))

    def evaluate(self, length: Array) -> Array:
        return np.arange(length.item(), dtype=I64)
