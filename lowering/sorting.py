"""A sort from cumulative sums and scatters, since TensorRT has no layer for one."""

import numpy as np

from tenon.dialects.control_flow import loop
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import I32, I64
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.dialects.tenon.reductions import CumSumOp
from tenon.dialects.tensor import Tensor

RADIX = 16


def sorting_order(keys: Tensor, limit: Dim) -> Tensor:
    """The positions that put a vector of i64 keys, each in `[0, limit)`, in rising order.

    Equal keys keep their order. It takes one trip of a loop for each digit of `limit`.
    """
    builder = keys.builder
    weights, trips = powers_below(RADIX, builder.scalar(limit, I64))
    digits = builder.constant(np.arange(RADIX)[:, None], I64)

    def sort_by_digit(counter: Tensor, order: Tensor) -> list[Tensor]:
        shifted = keys.gather(order, 0) / weights.gather(counter, 0)
        has_digit = (shifted - shifted / RADIX * RADIX).equals(digits).cast(I32)
        with_lower_digit = has_digit.sum([1], keepdims=True).apply(CumSumOp, axis=0, exclusive=True)
        earlier_with_digit = has_digit.apply(CumSumOp, axis=1, exclusive=True)
        places = (has_digit * (with_lower_digit + earlier_with_digit)).sum([0])
        return [order.apply(ScatterNDOp, places.unsqueeze(1), order)]

    (order,) = loop(trips, [builder.iota(keys.dims[0])], sort_by_digit)
    return order


def powers_below(base: int, limit: Tensor) -> tuple[Tensor, Tensor]:
    """All powers of `base` that an i64 holds, and how many of them are less than `limit`."""
    powers = limit.builder.constant([base**k for k in range(63) if base**k < 2**63], I64)
    return powers, (powers < limit).cast(I64).sum()
