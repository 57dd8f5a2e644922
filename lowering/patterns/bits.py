"""Ops on bits, as integer arithmetic: TensorRT's logical operations take only booleans."""

from tenon.dialects.dtypes import INTEGERS
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.shifts import as_index_type, floor_div, powers_of_two, shifted
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.bits import BitcastOp, BitwiseOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.legalize import LOWERING


@LOWERING.on(BitwiseOp)
def bitwise(op: BitwiseOp, lhs: Tensor, rhs: Tensor) -> Tensor:
    if op.kind.startswith("shift"):
        return shifted(op, lhs, rhs)
    first, second = as_index_type(lhs), as_index_type(rhs)
    common = _common_bits(first, second, 8 * lhs.dtype.itemsize, is_signed=lhs.dtype.kind == "i")
    if op.kind == "and":
        return common.cast(lhs.dtype)
    # In this order, no step overflows.
    only_first = first - common
    return (only_first + (second if op.kind == "or" else second - common)).cast(lhs.dtype)


def _modulus_of(mask: Tensor) -> int | None:
    """`2**k`, for a mask that is one constant with just its `k` lowest bits set."""
    if (known := mask.constant) is None or known.size != 1:
        return None
    modulus = known.item() + 1
    return modulus if 0 < modulus <= 2**30 and modulus.bit_count() == 1 else None


def _common_bits(lhs: Tensor, rhs: Tensor, width: int, is_signed: bool) -> Tensor:
    for data, mask in ((lhs, rhs), (rhs, lhs)):
        if mask.rank <= data.rank and (modulus := _modulus_of(mask)):
            return data.apply(ModOp, modulus)
    powers = powers_of_two(lhs, width - is_signed)
    first, second = (floor_div(x.unsqueeze(-1), powers).apply(ModOp, 2) for x in (lhs, rhs))
    common = (first * second * powers).sum([-1])
    return (
        ((lhs < 0) & (rhs < 0)).where(common + -(2 ** (width - 1)), common) if is_signed else common
    )


@LOWERING.on(BitcastOp)
def bitcast(op: BitcastOp, data: Tensor) -> Tensor:
    if data.dtype not in INTEGERS or op.dtype not in INTEGERS:
        raise UnsupportedError("TensorRT cannot read the bits of a float")
    return data.cast(op.dtype)
