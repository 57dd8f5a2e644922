"""DLPack capsules, read and written. Nothing here touches the memory that a capsule describes."""

import ctypes
import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tenon.dialects.dtypes import BF16, BOOL, DType
from tenon.dialects.errors import TenonError

CPU, CUDA, CUDA_MANAGED = 1, 2, 13

# DLDataTypeCode and the width in bits.
_CODES: dict[DType, tuple[int, int]] = {
    **{np.dtype(f"int{bits}"): (0, bits) for bits in (8, 16, 32, 64)},
    **{np.dtype(f"uint{bits}"): (1, bits) for bits in (8, 16, 32, 64)},
    **{np.dtype(f"float{bits}"): (2, bits) for bits in (16, 32, 64)},
    BF16: (4, 16),
    BOOL: (6, 8),
}
_DTYPES = {code: dtype for dtype, code in _CODES.items()}


class _DLTensor(ctypes.Structure):
    """The first member of DLManagedTensor, with its nested structs spelt out."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Contents(NamedTuple):
    address: int
    shape: tuple[int, ...]
    dtype: DType
    is_dense: bool
    """Whether the elements lie in row-major order, with no gaps."""


def read_capsule(capsule: Any) -> Contents:
    """Leaves the capsule unconsumed, so the memory lives for as long as the capsule does."""
    tensor = _tensor_in(capsule)
    if (dtype := _DTYPES.get((tensor.code, tensor.bits))) is None or tensor.lanes != 1:
        raise TenonError(f"DLPack's type {tensor.code} of {tensor.bits} bits is not supported")
    shape = tuple(tensor.shape[: tensor.ndim]) if tensor.ndim else ()
    is_dense = (
        not tensor.strides
        or 0 in shape
        or all(
            size == 1 or tensor.strides[axis] == math.prod(shape[axis + 1 :])
            for axis, size in enumerate(shape)
        )
    )
    return Contents((tensor.data or 0) + tensor.byte_offset, shape, dtype, is_dense)


def make_capsule(
    owner: object, address: int, shape: tuple[int, ...], dtype: DType, device: tuple[int, int]
) -> Any:
    """A capsule of dense memory, which keeps `owner` alive until its consumer lets go.

    NumPy makes it, and it is then relabelled: NumPy's deleter, unlike one written in Python,
    can be called from any thread, during an exception, and at exit.
    """
    if dtype not in _CODES:
        raise BufferError(f"DLPack cannot carry {dtype}")
    interface = {
        "version": 3,
        "data": (address, False),
        "shape": shape,
        "typestr": np.dtype(f"u{dtype.itemsize}").str,
    }
    capsule = np.asarray(SimpleNamespace(owner=owner, __array_interface__=interface)).__dlpack__()
    tensor = _tensor_in(capsule)
    tensor.device_type, tensor.device_id = device
    tensor.code, tensor.bits = _CODES[dtype]
    return capsule


def _tensor_in(capsule: Any) -> _DLTensor:
    return _DLTensor.from_address(_capsule_pointer(capsule, b"dltensor"))
