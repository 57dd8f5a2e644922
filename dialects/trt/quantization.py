"""Quantize and dequantize layers. They have no zero point, and their scale is a constant."""

from typing import ClassVar

import ml_dtypes
import numpy as np
from xdsl.irdl import operand_def

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import Array, DType, dtype_name
from tenon.dialects.properties import dtype_prop
from tenon.dialects.tenon.constants import constant_of
from tenon.dialects.tenon.quantization import ScalingOp
from tenon.dialects.trt.layer import TRT_CODES, TRT_FLOATS, LayerOp
from tenon.dialects.types import Spec, dims_of, dtype_of, volume


def layer_problem(op: ScalingOp, codes: DType) -> str | None:
    """Why TensorRT has no layer that scales as `op` does."""
    data, scale = op.operands[:2]
    dims, scales = dims_of(data), constant_of(scale)
    if codes not in TRT_CODES or dtype_of(scale) not in TRT_FLOATS:
        return f"TensorRT does not scale {dtype_name(codes)} by {dtype_name(dtype_of(scale))}"
    if scales is None or not ((scales > 0) & np.isfinite(scales)).all():
        return "the scale must be a positive constant"
    if not dims or 0 in dims:
        return "needs at least one axis, and an element"
    if op.block_size and (len(dims) != 2 or dims[op.axis] != op.block_size * scales.shape[op.axis]):
        return "the blocks must fill an axis of a matrix"
    count = volume(dims)
    if codes == ml_dtypes.int4 and (not isinstance(count, int) or count % 2):
        return "i4 needs a fixed, even number of elements"
    return None


class ScalingLayer(LayerOp, ScalingOp):
    DTYPES: ClassVar = TRT_FLOATS | TRT_CODES

    data = operand_def()
    scale = operand_def()

    def _spec(self, check: Check, codes: DType, result: DType) -> Spec:
        dims = self._check_scale(check)
        if problem := layer_problem(self, codes):
            check.fail(problem)
        return Spec(result, dims)


@tensor_op
class QuantizeLayer(ScalingLayer):
    """`IQuantizeLayer`."""

    name = "trt.quantize"

    dtype = dtype_prop()

    def shape_rule(self, check: Check) -> Spec:
        check.dtype(self.operands, TRT_FLOATS)
        return self._spec(check, self.dtype, self.dtype)

    def evaluate(self, data: Array, scale: Array) -> Array:
        return self.quantized(data, scale, np.zeros((), self.dtype))


@tensor_op
class DequantizeLayer(ScalingLayer):
    """`IDequantizeLayer`."""

    name = "trt.dequantize"

    def shape_rule(self, check: Check) -> Spec:
        return self._spec(check, dtype_of(self.data), dtype_of(self.scale))

    def evaluate(self, codes: Array, scale: Array) -> Array:
        return self.dequantized(codes, scale, np.zeros((), codes.dtype))
