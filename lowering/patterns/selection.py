"""Top-k with ONNX's order among ties, and the positions of true elements."""

import numpy as np

from tenon.dialects.dims import clamp
from tenon.dialects.dtypes import FLOATS, I64
from tenon.dialects.selecting import inverse_permutation, take_along
from tenon.dialects.tenon.reductions import CumSumOp
from tenon.dialects.tenon.selection import NonZeroOp, TopKOp
from tenon.dialects.tenon.unary import IsNanOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.lowering.legalize import LOWERING
from tenon.lowering.ranking import smallest_index, smallest_indices


@LOWERING.on(TopKOp)
def top_k(op: TopKOp, data: Tensor, counts: Tensor) -> list[Tensor]:
    (count,) = counts.elements or ()
    keys = data.apply(IsNanOp).where(np.inf, data) if data.dtype in FLOATS else data
    if op.largest:
        keys = -keys if data.dtype in FLOATS else -1 - keys
    if count == 1:
        indices = smallest_index(keys, op.axis)
    else:
        keys = keys.move_axis(op.axis, -1)
        *rows, length = keys.dims
        found = smallest_indices(keys.reshape([volume(rows), length]), count)
        indices = found.reshape([*rows, count]).move_axis(-1, op.axis)
    return [take_along(data, indices, op.axis), indices]


@LOWERING.on(NonZeroOp)
def nonzero(op: NonZeroOp, mask: Tensor) -> Tensor:
    """Moves the true positions to the front. The slice that keeps them opens the next engine."""
    (length,), ones = mask.dims, mask.cast(I64)
    before = ones.apply(CumSumOp, axis=0, exclusive=True)
    places = mask.where(before, before + (length - 1) - mask.builder.iota(length))
    (count,) = ones.sum().elements or ()
    return inverse_permutation(places).slice(0, 0, clamp(count, 0, length))
