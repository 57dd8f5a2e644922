"""Element types. Python code uses NumPy dtypes; the IR holds their builtin twins."""

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerType, Signedness
from xdsl.ir import Attribute

from tenon.dialects.errors import UnsupportedError

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

BOOL: DType = np.dtype(np.bool_)
I32: DType = np.dtype(np.int32)
I64: DType = np.dtype(np.int64)
F16: DType = np.dtype(np.float16)
BF16: DType = np.dtype(ml_dtypes.bfloat16)
F32: DType = np.dtype(np.float32)
F64: DType = np.dtype(np.float64)

_FLOAT_TYPES: dict[DType, Attribute] = {
    F16: builtin.f16,
    BF16: builtin.bf16,
    F32: builtin.f32,
    F64: builtin.f64,
    np.dtype(ml_dtypes.float8_e4m3fn): builtin.Float8E4M3FNType(),
    np.dtype(ml_dtypes.float8_e4m3fnuz): builtin.Float8E4M3FNUZType(),
    np.dtype(ml_dtypes.float8_e5m2): builtin.Float8E5M2Type(),
    np.dtype(ml_dtypes.float8_e5m2fnuz): builtin.Float8E5M2FNUZType(),
    np.dtype(ml_dtypes.float8_e8m0fnu): builtin.Float8E8M0FNUType(),
    np.dtype(ml_dtypes.float6_e2m3fn): builtin.Float6E2M3FNType(),
    np.dtype(ml_dtypes.float6_e3m2fn): builtin.Float6E3M2FNType(),
    np.dtype(ml_dtypes.float4_e2m1fn): builtin.Float4E2M1FNType(),
}
_WIDTHS = (2, 4, 8, 16, 32, 64)
_INTEGER_TYPES: dict[DType, Attribute] = {
    **{np.dtype(f"int{width}"): IntegerType(width) for width in _WIDTHS},
    **{np.dtype(f"uint{width}"): IntegerType(width, Signedness.UNSIGNED) for width in _WIDTHS},
}
_ELEMENT_TYPES: dict[DType, Attribute] = {BOOL: builtin.i1, **_FLOAT_TYPES, **_INTEGER_TYPES}
_DTYPES: dict[Attribute, DType] = {
    **{IntegerType(width, Signedness.SIGNED): np.dtype(f"int{width}") for width in _WIDTHS},
    **{element_type: dtype for dtype, element_type in _ELEMENT_TYPES.items()},
}

FLOATS = frozenset(_FLOAT_TYPES)
INTEGERS = frozenset(_INTEGER_TYPES)
NUMBERS = FLOATS | INTEGERS
BOOLEANS = frozenset({BOOL})
INDICES = frozenset({I32, I64})
ALL_DTYPES = NUMBERS | BOOLEANS


def to_element_type(dtype: DType) -> Attribute:
    if dtype not in _ELEMENT_TYPES:
        raise UnsupportedError(f"tensors of {dtype} are not supported")
    return _ELEMENT_TYPES[dtype]


def to_dtype(element_type: Attribute) -> DType:
    dtype = _DTYPES.get(element_type)
    if dtype is None:
        raise UnsupportedError(f"tensors of {element_type} are not supported")
    return dtype


def dtype_name(dtype: DType) -> str:
    return str(_ELEMENT_TYPES.get(dtype, dtype))


def widened(array: Array) -> Array:
    """Narrow floats as f32, in which NumPy computes them faster and sums them accurately."""
    return array.astype(F32) if array.itemsize < 4 and array.dtype in FLOATS else array


def extremes(dtype: DType) -> tuple[Any, Any]:
    """The identities of `max` and of `min`."""
    if dtype == BOOL:
        return False, True
    if dtype in FLOATS:
        return -np.inf, np.inf
    limits = ml_dtypes.iinfo(dtype)
    return limits.min, limits.max
