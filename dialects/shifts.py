"""Shifts of bits as integer arithmetic, for targets that have no shifts."""

import numpy as np

from tenon.dialects.dtypes import I32, I64
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.bits import BitwiseOp
from tenon.dialects.tensor import Tensor


def as_index_type(x: Tensor) -> Tensor:
    """As i32 or i64, where one of them holds every value."""
    return x.cast(next((dtype for dtype in (I32, I64) if np.can_cast(x.dtype, dtype)), x.dtype))


def powers_of_two(like: Tensor, count: int) -> Tensor:
    return like.builder.constant((1 << np.arange(count, dtype=np.uint64)).astype(like.dtype))


def floor_div(lhs: Tensor, rhs: Tensor) -> Tensor:
    return (lhs - lhs.apply(ModOp, rhs)) / rhs


def shifted(op: BitwiseOp, data: Tensor, count: Tensor) -> Tensor:
    wide, width = as_index_type(data), 8 * data.dtype.itemsize
    if op.kind == "shift_right" and data.dtype.kind == "i":
        # The highest power of two is not a signed number, and leaves only the sign anyway.
        width -= 1
    places = as_index_type(count).cast(I64 if count.dtype.itemsize > 2 else I32)
    is_gone = (places < 0) | (places > width - 1)
    power = powers_of_two(wide, width).gather(is_gone.where(0, places), 0)
    if op.kind == "shift_left":
        return (wide * (power * (~is_gone).cast(wide.dtype))).cast(data.dtype)
    sign = 0 - (wide < 0).cast(wide.dtype)
    return is_gone.where(sign, floor_div(wide, power)).cast(data.dtype)
