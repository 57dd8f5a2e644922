"""Index errors that an engine found, for calls that return before the GPU has run."""

import ctypes
import logging
import threading

import numpy as np

from tenon.dialects.base import TensorOp
from tenon.dialects.errors import TenonError
from tenon.runtime.gpu.arrays import DeviceArray
from tenon.runtime.gpu.cuda import Device, checked

_BYTES = 64 << 10


class PendingChecks:
    """Statuses are copied to pinned memory with no wait, and read once the GPU has caught up."""

    _address = 0

    def __init__(self, device: Device) -> None:
        self._device = device
        self._address = int(checked(device.cuda.cuMemAllocHost(_BYTES)))
        self._used = 0
        self._entries: list[tuple[TensorOp, int, DeviceArray]] = []
        self._errors: dict[int, TenonError] = {}
        """The first that each thread has caused and not yet seen."""

    def __del__(self) -> None:
        if self._address:
            with self._device.releasing():
                self._read()
                self._device.cuda.cuMemFreeHost(self._address)
            for error in self._errors.values():
                logging.getLogger("tenon").error("tenon: %s", error)

    def defer(self, check: TensorOp, status: DeviceArray) -> bool:
        """False if there is no room, and the caller must check it now."""
        if self._used + status.nbytes > _BYTES:
            self._device.synchronize()
            self._read()
            return False
        target = DeviceArray(self._address + self._used, status.shape, status.dtype, None)
        self._device.copy(target.address, status.address, status.nbytes)
        self._entries.append((check, threading.get_ident(), target))
        self._used += status.nbytes
        return True

    def raise_finished(self) -> None:
        """At the start of a turn: what this thread's earlier calls are known to have met."""
        if self._entries and self._device.is_idle():
            self._read()
        if self._errors and (error := self._errors.pop(threading.get_ident(), None)):
            raise error

    def raise_all(self) -> None:
        """Waits, and raises this thread's error, or else that of any other."""
        self._device.synchronize()
        self._read()
        self.raise_finished()
        if self._errors:
            raise self._errors.popitem()[1]

    def _read(self) -> None:
        entries, contents = self._entries, ctypes.string_at(self._address, self._used)
        self._entries, self._used = [], 0
        if contents.count(0) == len(contents):
            return
        for check, thread, status in entries:
            array = np.frombuffer(ctypes.string_at(status.address, status.nbytes), status.dtype)
            try:
                check.run([array.reshape(status.shape)])
            except TenonError as error:
                self._errors.setdefault(thread, TenonError(f"in an earlier call, {error}"))
