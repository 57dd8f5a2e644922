"""Takes arrays from the caller's library, and gives it arrays back, with no trip to the host."""

from __future__ import annotations

import sys
from functools import lru_cache
from typing import Any

import numpy as np

from tenon.dialects.dtypes import ALL_DTYPES, DType
from tenon.runtime.gpu import dlpack
from tenon.runtime.gpu.arrays import DeviceArray, GpuResult, NewArray, pool_array
from tenon.runtime.gpu.cuda import Device

_LEGACY_DEFAULT_STREAM = 1


class Library:
    """Any library that speaks DLPack, such as JAX.

    DLPack does not say which stream the library uses next, so such a call waits for the GPU.
    """

    shares_its_stream = False

    def __init__(self, device: Device, module: Any) -> None:
        self._device, self._module = device, module

    def gpu_of(self, value: Any) -> int | None:
        kind, ordinal = value.__dlpack_device__()
        return ordinal if kind in (dlpack.CUDA, dlpack.CUDA_MANAGED) else None

    def stream(self) -> int:
        return self._device.guest_stream

    def borrow(self, value: Any) -> DeviceArray:
        return borrow_by_dlpack(value, self.stream())

    def empty(self, shape: tuple[int, ...], dtype: DType) -> DeviceArray:
        array = pool_array(self._device, shape, dtype)
        return NewArray(array.address, shape, dtype, array.owner)

    def give(self, array: DeviceArray) -> Any:
        """What `empty` made, as the library's own type."""
        return self._module.from_dlpack(GpuResult(array)) if self._module else GpuResult(array)


class _StreamLibrary(Library):
    """Tells its current stream and allocates on it, so a call is queued like one of its own ops.

    Its arrays are read directly: their `__dlpack__` alone takes longer than a whole call.
    """

    shares_its_stream = True

    def give(self, array: DeviceArray) -> Any:
        return array.owner


class _Torch(_StreamLibrary):
    def __init__(self, device: Device, torch: Any) -> None:
        super().__init__(device, torch)
        self._place = torch.device("cuda", device.ordinal)
        self._theirs = {d: getattr(torch, d.name) for d in ALL_DTYPES if hasattr(torch, d.name)}
        self._ours = {theirs: ours for ours, theirs in self._theirs.items()}

    def gpu_of(self, value: Any) -> int | None:
        return value.get_device() if value.is_cuda else None

    def stream(self) -> int:
        # As torch's own generated code reads it: `current_stream` costs many times more.
        return self._module._C._cuda_getCurrentRawStream(self._device.ordinal)

    def borrow(self, value: Any) -> DeviceArray:
        if (dtype := self._ours.get(value.dtype)) is None:
            raise TypeError(f"{value.dtype} is not supported")
        dense = value if value.is_contiguous() else value.detach().contiguous()
        return DeviceArray(dense.data_ptr(), tuple(dense.shape), dtype, dense)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> DeviceArray:
        tensor = self._module.empty(shape, dtype=self._theirs[dtype], device=self._place)
        return NewArray(tensor.data_ptr(), shape, dtype, tensor)


class _Cupy(_StreamLibrary):
    def gpu_of(self, value: Any) -> int | None:
        return value.device.id

    def stream(self) -> int:
        return self._module.cuda.get_current_stream(self._device.ordinal).ptr

    def borrow(self, value: Any) -> DeviceArray:
        dense = value if value.flags.c_contiguous else value.copy(order="C")
        return DeviceArray(dense.data.ptr, dense.shape, dense.dtype, dense)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> DeviceArray:
        array = self._module.empty(shape, dtype)
        return NewArray(array.data.ptr, shape, dtype, array)


@lru_cache(maxsize=256)
def library_of(kind: Any, device: Device) -> Library | None:
    """None for a type whose values are always on the host."""
    if issubclass(kind, np.ndarray | np.generic) or not hasattr(kind, "__dlpack_device__"):
        return None
    for package, base, library in (("torch", "Tensor", _Torch), ("cupy", "ndarray", _Cupy)):
        if (module := sys.modules.get(package)) and issubclass(kind, getattr(module, base)):
            return library(device, module)
    if (jax := sys.modules.get("jax")) and kind.__module__.startswith("jax"):
        return Library(device, jax.numpy)
    return Library(device, None)


def borrow_by_dlpack(value: Any, stream: int) -> DeviceArray:
    """The array's owner makes `stream` wait for the work that fills it."""
    if getattr(value, "requires_grad", False):
        value = value.detach()
    stream = stream or _LEGACY_DEFAULT_STREAM
    contents = dlpack.read_capsule(capsule := value.__dlpack__(stream=stream))
    # The owner has the kernels to make it dense: torch says `contiguous`, and the others `copy`.
    if not contents.is_dense and (
        copy := getattr(value, "contiguous", getattr(value, "copy", None))
    ):
        contents = dlpack.read_capsule(capsule := copy().__dlpack__(stream=stream))
    if not contents.is_dense:
        raise ValueError("its elements are not in row-major order")
    return DeviceArray(contents.address, contents.shape, contents.dtype, capsule)
