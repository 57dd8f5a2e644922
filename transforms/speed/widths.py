"""Tensor cores read matrices fastest when each row fills whole 16-byte words."""

from tenon.dialects.decompositions import at_least_f32, attention_weights, plain_factors
from tenon.dialects.dtypes import F32
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.layer import MAX_RANK, TRT_FLOATS
from tenon.dialects.types import dims_of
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
def sum_narrow_products(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    """TensorRT would pad so few columns, and cut them again in a kernel of its own."""
    if rhs.dims[op.kept_axes[1]] not in (1, 3) or lhs.dtype not in TRT_FLOATS:
        return None
    # A sum would read a shared matrix for each sample, and give a weight's gradient few threads.
    is_shared = lhs.dims[:-2] != dims_of(op.result)[:-2]
    if is_shared or (op.transpose_lhs and lhs.rank == 2) or lhs.rank >= MAX_RANK:
        return None
    if rhs.rank > 2 and lhs.dtype != F32 and not lhs.value.has_one_use():
        return None  # Its readers would share a copy in f32.
    # The wide operand keeps its order, since TensorRT would copy it to transpose it.
    narrow = at_least_f32(rhs.move_axis(-1, -2) if op.transpose_lhs == op.transpose_rhs else rhs)
    if op.transpose_lhs:
        total = (at_least_f32(lhs).unsqueeze(-1) * narrow.unsqueeze(-2)).sum([-3])
    else:
        narrow = narrow.unsqueeze(-3) if narrow.rank > 2 else narrow
        total = (at_least_f32(lhs).unsqueeze(-2) * narrow).sum([-1])
    return total.cast(lhs.dtype)


@LATE.on(AttentionOp)
def decompose_attention_to_one_key(
    op: AttentionOp, query: Tensor, key: Tensor, value: Tensor, *masks: Tensor
) -> Tensor | None:
    """The scores are then a narrow product. A second product would be recognized again."""
    if (key.dims[-2], value.dims[-2]) != (1, 1):
        return None
    return attention_weights(op, query, key, *masks) * value


@SPEED.on(MatMulOp)
def multiply_single_terms(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    """As in the gradient of a head with one output, whose cotangent then need not be stretched."""
    if op.summed_sizes != (1, 1) or lhs.dtype not in TRT_FLOATS:
        return None
    lhs, rhs = plain_factors(op, lhs, rhs)
    return lhs * rhs
