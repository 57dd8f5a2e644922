"""ui64, carried as the i64 of the same bits. Sums and products need nothing more."""

import numpy as np

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import F32, I64, DType
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.bits import BitwiseOp
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.dialects.tenon.reductions import ReduceOp
from tenon.dialects.tenon.selection import TopKOp
from tenon.dialects.tensor import Tensor

U64: DType = np.dtype(np.uint64)
_TOP_BIT = -(2**63)


def compute(op: TensorOp, first: Tensor, *others: Tensor) -> list[Tensor] | None:
    """The results of an op for which the sign matters, or else None."""
    builder, options = first.builder, op.plain_properties()
    match op:
        case binary.LessOp():
            return [_is_less(first, *others)]
        case binary.MinOp() | binary.MaxOp() | ReduceOp(kind="min" | "max"):
            return [_flipped(builder.emit(type(op), *map(_flipped, (first, *others)), **options))]
        case TopKOp():
            values, indices = builder.emit_all(TopKOp, _flipped(first), *others, **options)
            return [_flipped(values), indices]
        case binary.DivOp():
            return [_quotient(first, *others)]
        case binary.ModOp():
            return [others[0].equals(0).where(0, first - _quotient(first, *others) * others[0])]
        case BitwiseOp(kind="shift_right"):
            shifted = _halved(first).apply(BitwiseOp, others[0] - 1, **options)
            return [others[0].equals(0).where(first, shifted)]
        case unary.AbsOp() | unary.ReluOp():
            return [first]
        case unary.SignOp():
            return [(~first.equals(0)).cast(I64)]
        case binary.PowOp() | ScatterNDOp(reduction="min" | "max"):
            raise UnsupportedError("TensorRT has no type that holds ui64")
    return None


def _flipped(bits: Tensor) -> Tensor:
    """With the top bit inverted, which turns unsigned order into signed order and back."""
    return (bits < 0).where(bits - _TOP_BIT, bits + _TOP_BIT)


def _is_less(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _flipped(lhs) < _flipped(rhs)


def _halved(bits: Tensor) -> Tensor:
    half = (bits - bits.apply(binary.ModOp, 2)) / 2
    return (bits < 0).where(half - _TOP_BIT, half)


def _quotient(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Half the numerator fits a signed division, which leaves the quotient at most 1 short."""
    estimate = (rhs < 0).where(0, _halved(lhs) / rhs * 2)
    is_right = _is_less(lhs - estimate * rhs, rhs) | rhs.equals(0)
    return is_right.where(estimate, estimate + 1)


def to_float(bits: Tensor, dtype: DType) -> Tensor:
    """Halving keeps the lowest bit set if either was, so that the one rounding is right."""
    half = _halved(bits)
    sticky = half + bits.apply(binary.ModOp, 2) * (1 - half.apply(binary.ModOp, 2))
    return (bits < 0).where(sticky.cast(dtype) * 2, bits.cast(dtype))


def from_float(values: Tensor) -> Tensor:
    values = values.cast(F32) if values.dtype.itemsize < 4 else values
    is_small = values < 2.0**63
    return is_small.where(values, values - 2.0**64).cast(I64)
