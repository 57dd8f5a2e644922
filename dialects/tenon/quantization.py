"""Linear quantization: a float is `(code - zero_point) * scale`.

A scale of rank 0 serves the whole tensor, and one of rank 1 has an element for each position along
`axis`. With a `block_size`, the scale has the tensor's shape but for `axis`, along which that many
neighbours share an element. The zero point has the scale's shape, or rank 0.
"""

from typing import ClassVar

import ml_dtypes
import numpy as np
from xdsl.ir import SSAValue
from xdsl.irdl import operand_def, opt_operand_def, result_def

from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Shape, ceil_div
from tenon.dialects.dtypes import BF16, F16, F32, F64, FLOATS, NUMBERS, Array, DType, widened
from tenon.dialects.properties import int_prop
from tenon.dialects.types import Spec, dims_of, dtype_of, rank_of, with_axis

_SCALES = frozenset({F16, BF16, F32, F64})


def code_range(dtype: DType) -> tuple[float, float]:
    limits = (ml_dtypes.finfo if dtype in FLOATS else ml_dtypes.iinfo)(dtype)
    return float(limits.min), float(limits.max)


class ScalingOp(TensorOp):
    FOLDS: ClassVar = False
    """TensorRT picks its quantized kernels by seeing these ops, on weights too."""

    axis = int_prop(0)
    block_size = int_prop(0)
    result = result_def()

    def _check_scale(self, check: Check) -> Shape:
        data, scale = self.operands[:2]
        dims = dims_of(data)
        check.dtype([scale], _SCALES)
        check.that(self.block_size >= 0, "the block size cannot be negative")
        if rank_of(scale):
            check.axes([self.axis], data)
            size = dims[self.axis]
            blocks = with_axis(dims, self.axis, ceil_div(size, self.block_size))
            expected = blocks if self.block_size else (size,)
            reason = f"the scale must have the shape [{', '.join(map(str, expected))}]"
            check.that(rank_of(scale) == len(expected), reason)
            for actual, wanted in zip(dims_of(scale), expected, strict=True):
                check.equal(actual, wanted, reason)
        return dims

    def _check_zero_point(self, check: Check, zero_point: SSAValue) -> None:
        fits = dims_of(zero_point) in ((), dims_of(self.operands[1]))
        check.that(fits, "the zero point must have the shape of the scale, or rank 0")

    def _spread(self, parameter: Array, data: Array) -> Array:
        if not parameter.ndim:
            return parameter
        if self.block_size:
            return parameter.take(np.arange(data.shape[self.axis]) // self.block_size, self.axis)
        return parameter.reshape(parameter.size, *[1] * (data.ndim - self.axis - 1))

    def quantized(self, data: Array, scale: Array, zero_point: Array) -> Array:
        steps = widened(data / self._spread(scale, data))
        if zero_point.dtype not in FLOATS:
            steps = np.rint(steps)
        if zero_point.any():
            steps = steps + self._spread(zero_point, data).astype(steps.dtype)
        return np.clip(steps, *code_range(zero_point.dtype))

    def dequantized(self, codes: Array, scale: Array, zero_point: Array) -> Array:
        scale = widened(scale)
        steps = codes.astype(scale.dtype) - self._spread(zero_point, codes).astype(scale.dtype)
        return steps * self._spread(scale, codes)


@tensor_op
class QuantizeOp(ScalingOp):
    """The nearest code of the zero point's type. Halves go to the even one, and it saturates."""

    name = "tenon.quantize"

    data = operand_def()
    scale = operand_def()
    zero_point = operand_def()

    def shape_rule(self, check: Check) -> Spec:
        check.dtype([self.data, self.scale], _SCALES)
        self._check_zero_point(check, self.zero_point)
        codes = check.dtype([self.zero_point], {dtype for dtype in NUMBERS if dtype.itemsize <= 2})
        return Spec(codes, self._check_scale(check))

    def evaluate(self, data: Array, scale: Array, zero_point: Array) -> Array:
        return self.quantized(data, scale, zero_point)


@tensor_op
class DequantizeOp(ScalingOp):
    """The floats that codes stand for, in the scale's type.

    `original` is the tensor that was quantized to these codes. It does not change the result:
    the gradient passes straight to it, but for the elements that saturated.
    """

    name = "tenon.dequantize"

    data = operand_def()
    scale = operand_def()
    zero_point = operand_def()
    original = opt_operand_def()

    def shape_rule(self, check: Check) -> Spec:
        check.dtype([self.data, self.zero_point], NUMBERS)
        self._check_zero_point(check, self.zero_point)
        spec = Spec(dtype_of(self.scale), self._check_scale(check))
        if self.original is not None:
            check.dtype([self.original, self.scale], _SCALES)
            check.stretches(dims_of(self.original), spec.dims)
        return spec

    def evaluate(self, codes: Array, scale: Array, zero_point: Array, *original: Array) -> Array:
        return self.dequantized(codes, scale, zero_point)
