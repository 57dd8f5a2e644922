"""An engine on a GPU, with the memory and the kernels that its contexts share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tenon.dialects.dtypes import DType
from tenon.lowering.tensorrt_api import logger, tensorrt
from tenon.runtime import cache as disk
from tenon.runtime.built_engine import BuiltEngine
from tenon.runtime.gpu.arrays import (
    LastingBlock,
)
from tenon.runtime.gpu.cuda import ALIGNMENT, Device, GpuError


class RefusedError(GpuError):
    """TensorRT does not load this engine on this GPU."""


def last_errors() -> str:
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
            raise RefusedError(f"TensorRT cannot load the engine: {last_errors()}")
        self.host_inputs = {
            name
            for name in built.inputs
            if engine.is_shape_inference_io(name)
            or engine.get_tensor_location(name) == trt.TensorLocation.HOST
        }
        self.host_outputs = {
            name: tuple(engine.get_tensor_shape(name))
            for name in built.outputs
            if engine.get_tensor_location(name) == trt.TensorLocation.HOST
        }
        """Those that TensorRT works out with the shapes. Their own shapes are fixed."""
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
        with self.device.releasing():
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
            raise RefusedError(f"TensorRT cannot start the engine: {last_errors()}")
        return context, config

    def scratch(self) -> LastingBlock:
        """The contexts share it, since no two of them run at once."""
        size = self._engine.device_memory_size_v2
        if self._scratch is None or self._scratch.size < size:
            try:
                self._scratch = LastingBlock(self.device, max(size, ALIGNMENT))
            except GpuError as error:
                needs = f"the engine needs {size >> 20:,} MiB at the top of its ranges"
                raise GpuError(f"{error}: {needs}") from None
        return self._scratch

    def save_kernels(self) -> None:
        if self._kernels is None or not disk.is_enabled():
            return
        if (
            kernels := self._kernels.serialize()
        ) is not None and kernels.nbytes > self._saved_bytes:
            self._saved_bytes = kernels.nbytes
            disk.store(self._kernels_key, bytes(kernels))
