"""Tensor cores read matrices fastest when each row fills whole 16-byte words."""

from tenon.dialects.decompositions import at_least_f32, plain_factors
from tenon.dialects.dtypes import F32
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.layer import TRT_FLOATS
from tenon.transforms.speed.weights import LATE, SPEED, Dense

MULTIPLE = 8
_LEAST_WIDTH = 256
"""Below it, the copy that pads or trims an activation costs about what the product gains."""


@LATE.on(MatMulOp)
def pad_awkward_widths(op: MatMulOp, data: Tensor, weight: Tensor) -> Tensor | None:
    """As for a vocabulary of 50,257 words."""
    if data.dtype == F32 or (dense := Dense.of(data.builder[op.result])) is None:
        return None
    inputs, outputs = dense.width(dense.input_axis), dense.width(dense.output_axis)
    more_inputs, more_outputs = -inputs % MULTIPLE, -outputs % MULTIPLE
    if min(inputs, outputs) < _LEAST_WIDTH or not (more_inputs or more_outputs):
        return None
    weight = weight.pad(dense.input_axis, 0, more_inputs).pad(dense.output_axis, 0, more_outputs)
    return dense.product(data.pad(-1, 0, more_inputs), weight).slice(-1, 0, outputs)


@LATE.on(MatMulOp)
def sum_narrow_products(op: MatMulOp, data: Tensor, weight: Tensor) -> Tensor | None:
    """TensorRT would pad so few columns, and cut them again in a kernel of its own."""
    if op.transpose_lhs or weight.rank != 2 or data.dtype not in TRT_FLOATS:
        return None
    if weight.dims[op.kept_axes[1]] not in (1, 3):
        return None
    rows = at_least_f32(weight if op.transpose_rhs else weight.transpose([1, 0]))
    return (at_least_f32(data).unsqueeze(-2) * rows).sum([-1]).cast(data.dtype)


@SPEED.on(MatMulOp)
def multiply_single_terms(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    """As in the gradient of a head with one output, whose cotangent then need not be stretched."""
    if op.summed_sizes != (1, 1) or lhs.dtype not in TRT_FLOATS:
        return None
    lhs, rhs = plain_factors(op, lhs, rhs)
    return lhs * rhs
