"""An execution context. Make it, and run it, during a turn."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from tenon.dialects.dtypes import Array, DType
from tenon.lowering.tensorrt_api import tensorrt
from tenon.runtime.gpu.arrays import (
    Allocator,
    DeviceArray,
    PoolBlock,
    Tensor,
    fill,
    on_host,
    pool_array,
)
from tenon.runtime.gpu.cuda import ALIGNMENT, Device, GpuError
from tenon.runtime.gpu.engine import LoadedEngine, last_errors


class Context:
    """Runs an engine within one profile. If `specialized`, on kernels compiled for each shape."""

    _context: Any = None

    def __init__(self, engine: LoadedEngine, profile: int, specialized: bool = False) -> None:
        self.engine, self.profile, self.device = engine, profile, engine.device
        self._context, self._config = engine.new_context(specialized)
        if profile:
            with self.device.on_own_stream():
                stream = self.device.own_stream
                _require(self._context.set_optimization_profile_async(profile, stream))
        self._scratch = engine.scratch()
        self._context.set_device_memory(self._scratch.address, self._scratch.size)
        self._values: list[Array] = []
        self._allocators: dict[str, Any] = {}
        self._has_run = False
        self._host_outputs = {
            name: _aligned(np.zeros(engine.host_outputs[name], dtype))
            for name, dtype in zip(engine.built.outputs, engine.dtypes, strict=True)
            if name in engine.host_outputs
        }
        for name, array in self._host_outputs.items():
            _require(self._context.set_tensor_address(name, array.ctypes.data))

    def __del__(self) -> None:
        if self._context is not None:
            with self.device.releasing():
                self._context = self._config = None

    def output_shapes(self, inputs: Sequence[Tensor]) -> list[tuple[int, ...]]:
        """Sets the inputs' shapes. A size that depends on the data comes back negative."""
        context, built, values = self._context, self.engine.built, []
        for name, tensor in zip(built.inputs, inputs, strict=True):
            if name in self.engine.host_inputs:
                values.append(_aligned(on_host(self.device, tensor)))
                _require(context.set_tensor_address(name, values[-1].ctypes.data))
            elif tensor.shape:
                _require(context.set_input_shape(name, tensor.shape))
        self._values = values
        try:
            _require(not context.infer_shapes())
        except RuntimeError:
            _require(False)
        return [tuple(context.get_tensor_shape(name)) for name in built.outputs]

    def run(self, inputs: Sequence[Tensor], allocate: Allocator) -> list[Tensor]:
        engine, built, shapes = self.engine, self.engine.built, self.output_shapes(inputs)
        arrays = {
            name: self._readable(tensor)
            for name, tensor in zip(built.inputs, inputs, strict=True)
            if name not in engine.host_inputs
        }
        for name, shape, dtype in zip(built.outputs, shapes, engine.dtypes, strict=True):
            if name not in self._allocators and min(shape, default=0) < 0:
                self._allocators[name] = _allocator_type()(self.device, dtype)
                _require(self._context.set_output_allocator(name, self._allocators[name]))
            if name not in self._allocators and name not in self._host_outputs:
                arrays[name] = allocate(shape, dtype)
        for name, array in arrays.items():
            address = array.address if array.nbytes else self.device.spare_address
            _require(self._context.set_tensor_address(name, address))
        with self.device.on_own_stream():
            _require(self.enqueue())
            if self._host_outputs:
                self.device.synchronize()
        if not self._has_run:
            self._has_run = True
            engine.save_kernels()
        results: dict[str, Tensor] = {
            **arrays,
            **{name: allocator.result() for name, allocator in self._allocators.items()},
            **{name: array.copy() for name, array in self._host_outputs.items()},
        }
        return [results[name] for name in built.outputs]

    def enqueue(self) -> bool:
        """Runs again what `run` ran last, on the device's own stream."""
        return self._context.execute_async_v3(self.device.own_stream)

    def is_capturable(self) -> bool:
        """Only TensorRT-RTX tells beforehand."""
        ask = getattr(self._context, "is_stream_capturable", None)
        return ask is None or ask(self.device.own_stream)

    def set_profiler(self, profiler: Any) -> None:
        self._context.profiler = profiler

    def describe(self) -> str:
        """Its kernels at the present shapes, as JSON."""
        inspector = self._context.engine.create_engine_inspector()
        inspector.execution_context = self._context
        return inspector.get_engine_information(tensorrt().LayerInformationFormat.JSON)

    def _readable(self, tensor: Tensor) -> DeviceArray:
        if isinstance(tensor, DeviceArray) and tensor.address % ALIGNMENT == 0:
            return tensor
        return fill(self.device, pool_array(self.device, tensor.shape, tensor.dtype), tensor)


def _require(succeeded: bool) -> None:
    if not succeeded:
        raise GpuError(f"TensorRT could not run the engine: {last_errors()}")


def _aligned(values: Array) -> Array:
    """A copy for TensorRT, which asks the same alignment of the host as of the GPU."""
    memory = np.empty(values.nbytes + ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % ALIGNMENT
    copy = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@cache
def _allocator_type() -> Any:
    base = tensorrt().IOutputAllocator

    class OutputAllocator(base):  # type: ignore[misc, valid-type]
        """Gives memory to an output whose size TensorRT learns only as it runs."""

        def __init__(self, device: Device, dtype: DType) -> None:
            base.__init__(self)
            self._block, self._shape, self._dtype = PoolBlock(device, 0), (0,), dtype

        def reallocate_output(self, name: str, memory: int | None, size: int, *_: int) -> int:
            if self._block.size < size:
                self._block = PoolBlock(self._block.device, size)
            return self._block.address

        reallocate_output_async = reallocate_output

        def notify_shape(self, name: str, shape: Any) -> None:
            self._shape = tuple(shape)

        def result(self) -> DeviceArray:
            """Valid until the context runs again."""
            return DeviceArray(self._block.address, self._shape, self._dtype, self._block)

    return OutputAllocator
