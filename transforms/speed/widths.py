"""Tensor cores read 16-bit matrices fastest when each row fills whole 16-byte words."""

from tenon.dialects.dtypes import F32
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.patterns import PatternSet
from tenon.transforms.speed.weights import Dense

ALIGNMENT = PatternSet("tenon.transforms.speed")

_MULTIPLE = 8
_LEAST_WIDTH = 256
"""Below it, the copy that pads or trims an activation costs about what the product gains."""


@ALIGNMENT.on(MatMulOp)
def pad_awkward_widths(op: MatMulOp, data: Tensor, weight: Tensor) -> Tensor | None:
    """As for a vocabulary of 50,257 words."""
    if data.dtype == F32 or (dense := Dense.of(data.builder[op.result])) is None:
        return None
    inputs, outputs = dense.width(dense.input_axis), dense.width(dense.output_axis)
    more_inputs, more_outputs = -inputs % _MULTIPLE, -outputs % _MULTIPLE
    if min(inputs, outputs) < _LEAST_WIDTH or not (more_inputs or more_outputs):
        return None
    weight = weight.pad(dense.input_axis, 0, more_inputs).pad(dense.output_axis, 0, more_outputs)
    return dense.product(data.pad(-1, 0, more_inputs), weight).slice(-1, 0, outputs)
