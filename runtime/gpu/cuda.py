"""The CUDA driver, and the queue of work on each GPU."""

from __future__ import annotations

import importlib
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from tenon.dialects.errors import TenonError

T = TypeVar("T")

ALIGNMENT = 256
"""What TensorRT asks of every address."""
_POOL_KEEPS_BYTES = 256 << 20
_RETURNED_BLOCKS, _RETURNED_BYTES = 256, 64 << 20
"""Blocks that another library has let go are freed together, at this count or size."""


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


def checked(answer: tuple[Any, ...]) -> Any:
    """The last result of a call to the driver, whose first is its status."""
    if answer[0]:
        raise GpuError(f"CUDA failed with {answer[0].name}")
    return answer[-1]


_DEVICES: dict[int, Device] = {}
_OPENING = threading.Lock()


def open_device(ordinal: int) -> Device:
    with _OPENING:
        if ordinal not in _DEVICES:
            if ordinal not in range(count := checked(driver().cuDeviceGetCount())):
                raise GpuError(f"there is no GPU {ordinal!r}: CUDA sees {count}")
            _DEVICES[ordinal] = Device(ordinal)
        return _DEVICES[ordinal]


class Device:
    """One GPU. Work is queued on it only during `take_turn`.

    Turns may be on different streams, but each waits for the one before. So all of Tenon's work
    runs in one order, and buffers can be shared and freed with no further synchronization.
    """

    def __init__(self, ordinal: int) -> None:
        self.cuda = cuda = driver()
        self.ordinal, handle = ordinal, checked(cuda.cuDeviceGet(ordinal))
        self.name: str = checked(cuda.cuDeviceGetName(256, handle)).partition(b"\0")[0].decode()
        # The primary context is the one that torch, CuPy and JAX use.
        self._context = checked(cuda.cuDevicePrimaryCtxRetain(handle))
        self._lock = threading.Lock()
        with self.current():
            flags = cuda.CUstream_flags.CU_STREAM_NON_BLOCKING
            self.own_stream = int(checked(cuda.cuStreamCreate(flags)))
            self.guest_stream = int(checked(cuda.cuStreamCreate(flags)))
            """For other libraries to touch outside a turn, which would spoil a capture."""
            self._tail = checked(cuda.cuEventCreate(cuda.CUevent_flags.CU_EVENT_DISABLE_TIMING))
            self._pool = self._new_pool()
            self.spare_address = int(checked(cuda.cuMemAlloc(ALIGNMENT)))
            """For empty tensors: TensorRT refuses a null address."""
        self._stream = cuda.CUstream(self.own_stream)
        self._freed, self._returned = deque[int](), deque[int]()
        self._returned_bytes = 0

    @contextmanager
    def current(self) -> Iterator[None]:
        """For calls that need the CUDA context but queue no work."""
        checked(self.cuda.cuCtxPushCurrent(self._context))
        try:
            yield
        finally:
            self.cuda.cuCtxPopCurrent()

    def take_turn(self, work: Callable[[], T], stream: int | None = None) -> T:
        """Gives `work` sole use of the queue, on the caller's stream or else the device's own."""
        with self._lock:
            checked(self.cuda.cuCtxPushCurrent(self._context))
            try:
                self._begin(self.own_stream if stream is None else stream)
                result = work()
                self._collect()
                return result
            finally:
                self._end()
                self.cuda.cuCtxPopCurrent()

    def _begin(self, stream: int) -> None:
        self._stream = self.cuda.CUstream(stream)
        checked(self.cuda.cuStreamWaitEvent(self._stream, self._tail, 0))

    def _collect(self) -> None:
        if len(self._returned) >= _RETURNED_BLOCKS or self._returned_bytes >= _RETURNED_BYTES:
            count, self._returned_bytes = len(self._returned), 0
            # The borrower's kernels may still read these, on streams that Tenon does not know.
            checked(self.cuda.cuCtxSynchronize())
            self._freed.extend([self._returned.popleft() for _ in range(count)])
        while self._freed:
            checked(self.cuda.cuMemFreeAsync(self._freed.popleft(), self._stream))

    def _end(self) -> None:
        # It fails only once the context is lost, which the next turn reports.
        self.cuda.cuEventRecord(self._tail, self._stream)

    @contextmanager
    def on_own_stream(self) -> Iterator[None]:
        """For TensorRT, which synchronizes the whole GPU when it is given the default stream."""
        stream = int(self._stream)
        self._end()
        try:
            self._begin(self.own_stream)
            yield
        finally:
            self._end()
            self._begin(stream)

    def allocate(self, size: int) -> int:
        return int(checked(self.cuda.cuMemAllocFromPoolAsync(size, self._pool, self._stream)))

    def free(self, address: int, size: int, was_lent: bool) -> None:
        """Takes effect at the end of a turn: the garbage collector may call it at any time."""
        if was_lent:
            self._returned.append(address)
            self._returned_bytes += size
        else:
            self._freed.append(address)

    def copy(self, destination: int, source: int, size: int) -> None:
        """Either side may be on the host."""
        if size:
            checked(self.cuda.cuMemcpyAsync(destination, source, size, self._stream))

    def launch(self, graph: Any) -> None:
        checked(self.cuda.cuGraphLaunch(graph, self._stream))

    def synchronize(self) -> None:
        checked(self.cuda.cuStreamSynchronize(self._stream))

    def is_idle(self) -> bool:
        """Whether all earlier turns have run."""
        return not self.cuda.cuEventQuery(self._tail)[0]

    @contextmanager
    def releasing(self) -> Iterator[None]:
        """For finalizers: waits for the earlier turns, takes no lock, and never raises."""
        (refused,) = self.cuda.cuCtxPushCurrent(self._context)
        try:
            self.cuda.cuEventSynchronize(self._tail)
            yield
        finally:
            if not refused:
                self.cuda.cuCtxPopCurrent()

    def _new_pool(self) -> Any:
        cuda = self.cuda
        properties = cuda.CUmemPoolProps()
        properties.allocType = cuda.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
        properties.location.type = cuda.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
        properties.location.id = self.ordinal
        pool = checked(cuda.cuMemPoolCreate(properties))
        # Or the pool would unmap its free memory at each synchronization.
        threshold = cuda.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        checked(cuda.cuMemPoolSetAttribute(pool, threshold, cuda.cuuint64_t(_POOL_KEEPS_BYTES)))
        return pool


def capture(device: Device, enqueue: Callable[[], bool]) -> Any:
    """A graph of what `enqueue` puts on the device's own stream. None if it or CUDA refuses."""
    cuda, stream = device.cuda, device.own_stream
    # The relaxed mode leaves other threads, and finalizers in this one, free to call CUDA.
    mode = cuda.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
    checked(cuda.cuStreamBeginCapture(stream, mode))
    try:
        is_enqueued = enqueue()
    finally:
        refused, recording = cuda.cuStreamEndCapture(stream)
    if refused:
        return None
    refused, graph = cuda.cuGraphInstantiate(recording, 0) if is_enqueued else (True, None)
    cuda.cuGraphDestroy(recording)
    return None if refused else graph
