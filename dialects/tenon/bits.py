"""Ops on the bits of the elements."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import FLOATS, INTEGERS, Array, dtype_name
from tenon.dialects.properties import choice_prop, dtype_prop
from tenon.dialects.tenon.binary import BinaryOp
from tenon.dialects.tenon.unary import UnaryOp
from tenon.dialects.types import Spec, dims_of

WHOLE_BYTE_INTEGERS = frozenset(dtype for dtype in INTEGERS if dtype.kind in "iu")
_WHOLE_BYTE_NUMBERS = WHOLE_BYTE_INTEGERS | {
    dtype for dtype in FLOATS if not dtype.name.startswith(("float4_", "float6_"))
}


@tensor_op
class BitwiseOp(BinaryOp):
    """Combines the bits of two integers, or shifts those of `lhs` by `rhs` places.

    A right shift keeps the sign. A negative count shifts every bit out, as a large one does.
    """

    name = "tenon.bitwise"

    ACCEPTS: ClassVar = WHOLE_BYTE_INTEGERS
    KINDS: ClassVar[dict[str, Callable[..., Array]]] = {
        "and": np.bitwise_and,
        "or": np.bitwise_or,
        "xor": np.bitwise_xor,
        "shift_left": np.left_shift,
        "shift_right": np.right_shift,
    }

    kind = choice_prop(*KINDS)

    def evaluate(self, *arrays: Array) -> Array:
        return self.KINDS[self.kind](*arrays)


@tensor_op
class BitcastOp(UnaryOp):
    """The same bits, read as another type of the same width."""

    name = "tenon.bitcast"

    dtype = dtype_prop()

    def shape_rule(self, check: Check) -> Spec:
        source = check.dtype([self.data], _WHOLE_BYTE_NUMBERS)
        fits = self.dtype in _WHOLE_BYTE_NUMBERS and self.dtype.itemsize == source.itemsize
        check.that(fits, f"{dtype_name(self.dtype)} is not a number of the same width")
        return Spec(self.dtype, dims_of(self.data))

    def evaluate(self, *arrays: Array) -> Array:
        return arrays[0].view(self.dtype)
