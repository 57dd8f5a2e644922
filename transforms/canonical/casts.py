"""Casts that change nothing go, and one that loses nothing merges with the next."""

from tenon.dialects.dtypes import BF16, BOOL, F16, F32, F64, I32, I64
from tenon.dialects.tenon.unary import CastOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.matching import operand_of
from tenon.transforms.patterns import CANONICAL

_HOLDS_EXACTLY = {
    BOOL: {I32, I64, F16, BF16, F32, F64},
    I32: {I64},
    I64: set(),
    F16: {F32, F64},
    BF16: {F32, F64},
    F32: {F64},
    F64: set(),
}
"""For each type, the wider ones of its kind. Every target casts between any two of the keys."""


@CANONICAL.on(CastOp)
def drop_cast(op: CastOp, data: Tensor) -> Tensor | None:
    return data if op.dtype == data.dtype else None


@CANONICAL.on(CastOp)
def merge_casts(op: CastOp, data: Tensor) -> Tensor | None:
    source = operand_of(data, CastOp)
    if source is None or data.dtype not in _HOLDS_EXACTLY.get(source.dtype, ()):
        return None
    return source.cast(op.dtype) if op.dtype in _HOLDS_EXACTLY else None
