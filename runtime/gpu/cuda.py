"""The CUDA driver: one lock, one stream and one memory pool for each GPU.

All of Tenon's work on a GPU is queued on that stream, so memory can be freed and shared in
stream order, with no further synchronization.
"""

from __future__ import annotations

import ctypes
import importlib
import threading
import weakref
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tenon.dialects.dtypes import Array, DType
from tenon.dialects.errors import TenonError

_RETURNED_BUFFERS, _RETURNED_BYTES = 256, 64 << 20
"""Buffers that another library has let go are freed together, at this count or size."""


class GpuError(TenonError):
    """The GPU is missing, or refuses the work."""


@cache
def driver() -> Any:
    try:
        module = importlib.import_module("cuda.bindings.driver")
        (status,) = module.cuInit(0)
    except ImportError:
        raise GpuError("cuda-bindings is not installed") from None
    except RuntimeError:
        raise GpuError("no NVIDIA driver was found") from None
    if status:
        raise GpuError(f"CUDA does not start ({status.name})")
    return module


def call(function: str, *arguments: Any) -> Any:
    """Calls the driver, and gives the function's one result, if it has any."""
    status, *results = getattr(driver(), function)(*arguments)
    if status:
        raise GpuError(f"{function} failed with {status.name}")
    return results[0] if results else None


_DEVICES: dict[int, Device] = {}
_OPENING = threading.Lock()


def open_device(ordinal: int) -> Device:
    with _OPENING:
        if ordinal not in _DEVICES:
            if not 0 <= ordinal < (count := call("cuDeviceGetCount")):
                raise GpuError(f"there is no GPU {ordinal}: CUDA sees {count}")
            _DEVICES[ordinal] = Device(ordinal)
        return _DEVICES[ordinal]


class Device:
    """Queue work only inside `with device:`, which holds its lock and makes its context current."""

    def __init__(self, ordinal: int) -> None:
        cuda, handle = driver(), call("cuDeviceGet", ordinal)
        self.ordinal = ordinal
        self.name: str = call("cuDeviceGetName", 256, handle).partition(b"\0")[0].decode()
        # The primary context is the one that torch, CuPy and JAX use.
        self._context = call("cuDevicePrimaryCtxRetain", handle)
        self._lock = threading.RLock()
        self._returned = deque[tuple[int, int]]()
        self._returned_bytes = 0
        self._in_flight = deque[tuple[Any, object]]()
        with self:
            non_blocking = cuda.CUstream_flags.CU_STREAM_NON_BLOCKING
            self._stream = call("cuStreamCreate", non_blocking)
            self._capture_stream = call("cuStreamCreate", non_blocking)
            self._handover = self._new_event()
            self._pool = _new_pool(ordinal)
        self.stream = int(self._stream)

    def __enter__(self) -> None:
        self._lock.acquire()
        try:
            call("cuCtxPushCurrent", self._context)
        except BaseException:
            self._lock.release()
            raise

    def __exit__(self, *_: object) -> None:
        driver().cuCtxPopCurrent()
        self._lock.release()

    def allocate(self, size: int) -> int:
        # TensorRT refuses a null address, even for an empty tensor.
        return int(call("cuMemAllocFromPoolAsync", max(size, 1), self._pool, self._stream))

    def free(self, address: int, size: int, was_lent: bool) -> None:
        """Takes no lock, because the garbage collector calls it."""
        if was_lent:
            self._returned.append((address, size))
            self._returned_bytes += size
        else:
            driver().cuMemFreeAsync(address, self._stream)

    def copy(self, destination: int, source: int, size: int) -> None:
        """Either side may be on the host. Pageable memory can be reused as soon as this returns."""
        if size:
            call("cuMemcpyAsync", destination, source, size, self._stream)

    def synchronize(self) -> None:
        call("cuStreamSynchronize", self._stream)

    def drain(self) -> None:
        """`synchronize` for the garbage collector. It also gives idle memory back."""
        driver().cuStreamSynchronize(self._stream)
        driver().cuMemPoolTrimTo(self._pool, 0)

    def make_wait(self, stream: int) -> None:
        """Holds another stream until all that is queued here has run."""
        call("cuEventRecord", self._handover, self._stream)
        call("cuStreamWaitEvent", driver().CUstream(stream), self._handover, 0)

    def mark(self) -> Event:
        """The present end of the queue."""
        event = Event(self._new_event())
        call("cuEventRecord", event.handle, self._stream)
        return event

    def keep(self, objects: object) -> None:
        """Keeps objects alive until all that is queued has run."""
        self._in_flight.append((self.mark(), objects))

    def collect(self) -> None:
        """Lets go of what finished work was using."""
        while self._in_flight and self._in_flight[0][0].has_passed():
            self._in_flight.popleft()
        if len(self._returned) >= _RETURNED_BUFFERS or self._returned_bytes >= _RETURNED_BYTES:
            count, self._returned_bytes = len(self._returned), 0
            # The borrower's kernels may still read these, on streams that Tenon does not know.
            call("cuCtxRecordEvent", self._context, self._handover)
            call("cuStreamWaitEvent", self._stream, self._handover, 0)
            for _ in range(count):
                self.free(*self._returned.popleft(), was_lent=False)

    def capture(self, enqueue: Callable[[int], bool]) -> Graph | None:
        """Records what `enqueue` puts on the stream it is given. None if CUDA or it refuses."""
        cuda, stream = driver(), self._capture_stream
        # The relaxed mode leaves other threads, and finalizers in this one, free to call CUDA.
        call(
            "cuStreamBeginCapture", stream, cuda.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        )
        try:
            is_enqueued = enqueue(int(stream))
        finally:
            status, recording = cuda.cuStreamEndCapture(stream)
        if status:
            return None
        status, executable = cuda.cuGraphInstantiate(recording, 0)
        call("cuGraphDestroy", recording)
        graph = None if status else Graph(executable, self._stream)
        return graph if is_enqueued else None

    def _new_event(self) -> Any:
        return call("cuEventCreate", driver().CUevent_flags.CU_EVENT_DISABLE_TIMING)


def _new_pool(ordinal: int) -> Any:
    cuda = driver()
    properties = cuda.CUmemPoolProps()
    properties.allocType = cuda.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
    properties.location.type = cuda.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
    properties.location.id = ordinal
    pool = call("cuMemPoolCreate", properties)
    # Or the pool would unmap its free memory at each synchronization.
    threshold = cuda.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
    call("cuMemPoolSetAttribute", pool, threshold, cuda.cuuint64_t(2**64 - 1))
    return pool


def when_collected(owner: object, release: Callable[..., object], *arguments: object) -> None:
    """Not at exit, when the driver may be gone already."""
    weakref.finalize(owner, release, *arguments).atexit = False


class Event:
    def __init__(self, handle: Any) -> None:
        self.handle = handle
        when_collected(self, driver().cuEventDestroy, handle)

    def has_passed(self) -> bool:
        return driver().cuEventQuery(self.handle)[0] != driver().CUresult.CUDA_ERROR_NOT_READY

    def wait(self) -> None:
        call("cuEventSynchronize", self.handle)


class Graph:
    def __init__(self, executable: Any, stream: Any) -> None:
        self._executable, self._stream = executable, stream
        when_collected(self, driver().cuGraphExecDestroy, executable)

    def launch(self) -> None:
        call("cuGraphLaunch", self._executable, self._stream)


def pinned_array(shape: tuple[int, ...], dtype: DType) -> Array:
    """Host memory that a copy from the GPU can fill without blocking the host."""
    size = int(np.prod(shape)) * dtype.itemsize
    address = call("cuMemAllocHost", size)
    memory = (ctypes.c_byte * size).from_address(address)
    when_collected(memory, driver().cuMemFreeHost, address)
    return np.frombuffer(memory, dtype).reshape(shape)
