"""A sort from cumulative sums and scatters, since TensorRT has no layer for one."""

from collections.abc import Callable

from tenon.dialects.dims import Dim, if_less
from tenon.dialects.dtypes import I32, I64
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.dialects.tenon.reductions import CumSumOp
from tenon.dialects.tensor import Tensor

_LEAST_RADIX = 16
_MOST_DIGITS = 4
"""Longer keys get a larger radix. A loop over digits would make the host wait for the GPU."""


def sorting_order(keys: Tensor, limit: Dim, at_most: Callable[[Dim, Dim], bool]) -> Tensor:
    """The positions that put a vector of i64 keys, each in `[0, limit)`, in rising order.

    Equal keys keep their order. `at_most` tells what is proved of the sizes.
    """
    enough = (count for count in range(1, _MOST_DIGITS + 1) if at_most(limit, _LEAST_RADIX**count))
    digits = next(enough, None)
    radix = _LEAST_RADIX if digits else _radix_for(limit)
    order = _by_last_digit(keys.builder.iota(keys.dims[0]), keys, radix)
    for _ in range(1, digits or _MOST_DIGITS):
        keys /= keys.builder.scalar(radix, I64)
        order = _by_last_digit(order, keys.gather(order, 0), radix)
    return order


def _radix_for(limit: Dim) -> Dim:
    """It doubles each time that it is too small, up to what any size needs."""
    radices = (_LEAST_RADIX << doublings for doublings in range(4))
    return _LEAST_RADIX + sum(if_less(radix**_MOST_DIGITS, limit, radix, 0) for radix in radices)


def _by_last_digit(order: Tensor, keys: Tensor, radix: Dim) -> Tensor:
    builder = keys.builder
    base, digits = builder.scalar(radix, I64), builder.iota(radix).unsqueeze(1)
    has_digit = (keys - keys / base * base).equals(digits).cast(I32)
    with_lower_digit = has_digit.sum([1], keepdims=True).apply(CumSumOp, axis=0, exclusive=True)
    earlier_with_digit = has_digit.apply(CumSumOp, axis=1, exclusive=True)
    places = (has_digit * (with_lower_digit + earlier_with_digit)).sum([0])
    return order.apply(ScatterNDOp, places.unsqueeze(1), order)
