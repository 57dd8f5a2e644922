"""Builds the engines of a partitioned module, or takes them from the cache."""

import functools
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

import tenon.lowering
from tenon.dialects.dtypes import Array
from tenon.dialects.file_mapping import chunks_of
from tenon.dialects.functions import entry_function, input_names, output_names
from tenon.formats.mlir_file import pack_module
from tenon.lowering.engine import Engine, build_engine
from tenon.lowering.partition import engines_in
from tenon.lowering.profiles import Profile
from tenon.lowering.size_ranges import profiles_for
from tenon.lowering.tensorrt_api import installed_package, tensorrt
from tenon.runtime import cache
from tenon.runtime.built_engine import BuiltEngine, profile_facts
from tenon.runtime.gpu.cuda import Device, open_device
from tenon.runtime.interpreter import Interpreter, Observer
from tenon.runtime.program import Program
from tenon.runtime.progress import monitored

_COUNT_BYTES = 8


@dataclass(frozen=True)
class Builder:
    tf32: bool = False
    device: int = 0
    progress: bool = False
    detailed: bool = False
    """Whether an engine can tell which source nodes each of its kernels computes."""

    @property
    def target(self) -> str:
        """An engine loads only where this is the same as where it was built."""
        release = f"{installed_package()} {tensorrt().__version__}"
        return f"{release} on {gpu.name}" if (gpu := self._gpu()) else release

    def build_all(self, program: Program, examples: Sequence[Sequence[Array]]) -> list[BuiltEngine]:
        arguments = [[*arrays, *program.weights.values()] for arrays in examples]
        module = program.module

        def run(arrays: Sequence[Array], observer: Observer) -> None:
            Interpreter(module, observer=observer).run(entry_function(module), arrays)

        profiles = profiles_for(module, program.ranges, arguments, run)
        return [self.build(e, [p]) for e, p in zip(engines_in(module), profiles, strict=True)]

    def build(self, function: FuncOp, profiles: Sequence[Profile]) -> BuiltEngine:
        key = self._key(function, profiles) if cache.is_enabled() else None
        if key and (entry := cache.load(key)):
            engine = Engine(entry[_COUNT_BYTES:], int.from_bytes(entry[:_COUNT_BYTES]))
        else:
            engine = self._build(function, profiles)
            if key:
                cache.store(key, engine.num_layers.to_bytes(_COUNT_BYTES) + engine.serialized)
        return BuiltEngine(
            function.sym_name.data,
            input_names(function),
            output_names(function),
            profiles,
            self.target,
            engine.num_layers,
            engine.serialized,
        )

    def _build(self, function: FuncOp, profiles: Sequence[Profile]) -> Engine:
        def build(monitor: Any) -> Engine:
            def configure(config: Any) -> None:
                config.progress_monitor = monitor
                if self.detailed:
                    config.profiling_verbosity = tensorrt().ProfilingVerbosity.DETAILED

            with gpu.current() if (gpu := self._gpu()) else nullcontext():
                return build_engine(function, profiles, tf32=self.tf32, configure=configure)

        return monitored(build, self.progress)

    def _gpu(self) -> Device | None:
        """TensorRT times its kernels on a GPU. TensorRT-RTX builds for every GPU, with none."""
        return open_device(self.device) if installed_package() == "tensorrt" else None

    def _key(self, function: FuncOp, profiles: Sequence[Profile]) -> str:
        text, arrays = pack_module(ModuleOp([function.clone()]))
        settings = [_lowering_digest(), self.target, self.tf32, self.detailed]
        facts = [*settings, text, *map(profile_facts, profiles)]
        contents = (chunk.data for array in arrays.values() for chunk in chunks_of(array))
        return cache.key_of(facts, contents)


@functools.cache
def _lowering_digest() -> str:
    """Stands for the emitters and the builder's settings, which a version number may not."""
    sources = sorted(Path(tenon.lowering.__file__).parent.rglob("*.py"))
    return cache.key_of([], (source.read_bytes() for source in sources))
