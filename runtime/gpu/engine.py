"""An engine on a GPU, and the execution contexts that run it. All of it needs a turn."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from tenon.dialects.dtypes import Array, DType
from tenon.lowering.tensorrt_api import logger, tensorrt
from tenon.runtime import cache as disk
from tenon.runtime.built_engine import BuiltEngine
from tenon.runtime.gpu.arrays import (
    Allocator,
    DeviceArray,
    LastingBlock,
    PoolBlock,
    Tensor,
    fill,
    on_host,
    pool_array,
)
from tenon.runtime.gpu.cuda import ALIGNMENT, Device, GpuError


class RefusedError(GpuError):
    """TensorRT does not load this engine on this GPU."""


def _reason() -> str:
    errors = logger().errors
    reason = " ".join(errors[-2:]) or "it gave no reason"
    errors.clear()
    return reason


class LoadedEngine:
    def __init__(self, built: BuiltEngine, dtypes: Sequence[DType], device: Device) -> None:
        """`dtypes` are those of the outputs."""
        trt = tensorrt()
        self.built, self.dtypes, self.device = built, dtypes, device
        self._runtime = trt.Runtime(logger())
        self._engine = engine = self._runtime.deserialize_cuda_engine(built.serialized)
        if engine is None:
            raise RefusedError(f"TensorRT cannot load the engine: {_reason()}")
        self.host_inputs = {
            name
            for name in built.inputs
            if engine.is_shape_inference_io(name)
            or engine.get_tensor_location(name) == trt.TensorLocation.HOST
        }
        self._scratch: LastingBlock | None = None
        self._config = engine.create_runtime_config()
        self._kernels = None
        # TensorRT-RTX compiles its kernels at run time. TensorRT's are in the engine.
        if hasattr(self._config, "create_runtime_cache"):
            self._kernels = self._config.create_runtime_cache()
            facts = ["kernels", built.target, device.name, device.cuda.cuDriverGetVersion()[1]]
            self._kernels_key = disk.key_of(facts, [built.serialized])
            self._saved_bytes = len(saved := disk.load(self._kernels_key) or b"")
            if saved and not self._kernels.deserialize(saved):
                self._saved_bytes = 0

    def __del__(self) -> None:
        # TensorRT's objects must go before those that made them.
        self._config = self._kernels = self._engine = None

    def new_context(self, specialized: bool) -> tuple[Any, Any]:
        """An IExecutionContext, and the IRuntimeConfig that must outlive it."""
        trt, config = tensorrt(), self._engine.create_runtime_config()
        managed = trt.ExecutionContextAllocationStrategy.USER_MANAGED
        config.set_execution_context_allocation_strategy(managed)
        if self._kernels is not None:
            config.set_runtime_cache(self._kernels)
            # The default, LAZY, compiles in the background for every new shape with no bound,
            # and a graph that is captured meanwhile keeps the slower kernels.
            strategies = trt.DynamicShapesKernelSpecializationStrategy
            strategy = strategies.EAGER if specialized else strategies.NONE
            config.dynamic_shapes_kernel_specialization_strategy = strategy
        if (context := self._engine.create_execution_context(config)) is None:
            raise RefusedError(f"TensorRT cannot start the engine: {_reason()}")
        return context, config

    def scratch(self) -> LastingBlock:
        """The contexts share it, since no two of them run at once."""
        size = self._engine.device_memory_size_v2
        if self._scratch is None or self._scratch.size < size:
            self._scratch = LastingBlock(self.device, max(size, ALIGNMENT))
        return self._scratch

    def save_kernels(self) -> None:
        if self._kernels is None or not disk.is_enabled():
            return
        if (
            kernels := self._kernels.serialize()
        ) is not None and kernels.nbytes > self._saved_bytes:
            self._saved_bytes = kernels.nbytes
            disk.store(self._kernels_key, bytes(kernels))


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

    def run(self, inputs: Sequence[Tensor], allocate: Allocator) -> list[DeviceArray]:
        engine, shapes = self.engine, self.output_shapes(inputs)
        arrays = {
            name: self._readable(tensor)
            for name, tensor in zip(engine.built.inputs, inputs, strict=True)
            if name not in engine.host_inputs
        }
        outputs = list(zip(engine.built.outputs, shapes, engine.dtypes, strict=True))
        for name, shape, dtype in outputs:
            if name not in self._allocators and min(shape, default=0) < 0:
                self._allocators[name] = _allocator_type()(self.device)
                _require(self._context.set_output_allocator(name, self._allocators[name]))
            if name not in self._allocators:
                arrays[name] = allocate(shape, dtype)
        for name, array in arrays.items():
            address = array.address if array.nbytes else self.device.spare_address
            _require(self._context.set_tensor_address(name, address))
        with self.device.on_own_stream():
            _require(self.enqueue())
        if not self._has_run:
            self._has_run = True
            engine.save_kernels()
        return [
            arrays.get(name) or self._allocators[name].take(dtype) for name, _, dtype in outputs
        ]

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
        raise GpuError(f"TensorRT could not run the engine: {_reason()}")


def _aligned(values: Array) -> Array:
    """A copy of a shape input. TensorRT reads it later, and asks its alignment of the host too."""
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

        def __init__(self, device: Device) -> None:
            base.__init__(self)
            self._device, self._shape = device, tuple[int, ...]()
            self._block: PoolBlock | None = None

        def reallocate_output(self, name: str, memory: int, size: int, *_: int) -> int:
            if self._block is None or self._block.size < size:
                self._block = PoolBlock(self._device, size)
            return self._block.address

        reallocate_output_async = reallocate_output

        def notify_shape(self, name: str, shape: Any) -> None:
            self._shape = tuple(shape)

        def take(self, dtype: DType) -> DeviceArray:
            """Valid until the context runs again."""
            return DeviceArray(
                self._block.address if self._block else 0, self._shape, dtype, self._block
            )

    return OutputAllocator
