"""Dense arrays on a GPU, and the memory that Tenon owns there."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tenon.dialects.dtypes import Array, DType
from tenon.runtime.gpu import dlpack
from tenon.runtime.gpu.cuda import Device, checked


class DeviceArray:
    """Elements in row-major order, at an address that `owner` keeps valid."""

    __slots__ = ("address", "dtype", "nbytes", "owner", "shape")

    def __init__(self, address: int, shape: tuple[int, ...], dtype: DType, owner: Any) -> None:
        self.address, self.shape, self.dtype, self.owner = address, shape, dtype, owner
        self.nbytes = math.prod(shape) * dtype.itemsize


class NewArray(DeviceArray):
    """Made during this call by the caller's library, so it can be returned with no copy."""

    __slots__ = ()


class ResidentArray(DeviceArray):
    """At one address for as long as the model lives, so a CUDA graph can read it in place."""

    __slots__ = ()


Tensor: TypeAlias = Array | DeviceArray
Allocator: TypeAlias = Callable[[tuple[int, ...], DType], DeviceArray]


class PoolBlock:
    """Memory for one call, which is quick to get. Take it only during a turn."""

    address = 0

    def __init__(self, device: Device, size: int) -> None:
        self.device, self.size, self.was_lent = device, max(size, 1), False
        self.address = device.allocate(self.size)

    def __del__(self) -> None:
        if self.address:
            self.device.free(self.address, self.size, self.was_lent)


class LastingBlock:
    """Memory that goes back to the driver as soon as its model goes."""

    address = 0

    def __init__(self, device: Device, size: int) -> None:
        self._device, self.size = device, max(size, 1)
        self.address = int(checked(device.cuda.cuMemAlloc(self.size)))

    def __del__(self) -> None:
        if self.address:
            with self._device.releasing():
                self._device.cuda.cuMemFree(self.address)


def pool_array(device: Device, shape: tuple[int, ...], dtype: DType) -> DeviceArray:
    block = PoolBlock(device, math.prod(shape) * dtype.itemsize)
    return DeviceArray(block.address, shape, dtype, block)


def lasting_array(
    device: Device, shape: tuple[int, ...], dtype: DType, kind: type[DeviceArray] = DeviceArray
) -> DeviceArray:
    block = LastingBlock(device, math.prod(shape) * dtype.itemsize)
    return kind(block.address, shape, dtype, block)


def fill(device: Device, target: DeviceArray, source: Tensor) -> DeviceArray:
    if isinstance(source, DeviceArray):
        device.copy(target.address, source.address, target.nbytes)
    else:
        dense = np.ascontiguousarray(source)
        device.copy(target.address, dense.ctypes.data, target.nbytes)
        # The copy may read the host's memory after it returns.
        device.synchronize()
    return target


def on_host(device: Device, tensor: Tensor) -> Array:
    if not isinstance(tensor, DeviceArray):
        return tensor
    array = np.empty(tensor.shape, tensor.dtype)
    device.copy(array.ctypes.data, tensor.address, tensor.nbytes)
    device.synchronize()
    return array


class GpuResult:
    """A finished output on a GPU. Any library reads it by DLPack, and `np.asarray` copies it."""

    def __init__(self, array: DeviceArray) -> None:
        self._array, self.shape, self.dtype = array, array.shape, array.dtype
        self._block: PoolBlock = array.owner

    def __array__(self, dtype: DType | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an array on a GPU cannot be read without a copy")
        device = self._block.device
        return np.asarray(device.take_turn(lambda: on_host(device, self._array)), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self._block.device.ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """No stream need wait. The protocol allows the unversioned capsule for any version."""
        place = self.__dlpack_device__()
        if copy or dl_device not in (None, place):
            raise BufferError("Tenon lends its arrays only in place")
        self._block.was_lent = True
        return dlpack.make_capsule(self, self._array.address, self.shape, self.dtype, place)
