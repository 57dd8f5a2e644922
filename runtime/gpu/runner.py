"""Runs one engine at any shapes: frequent ones by a CUDA graph, the rest by a plain enqueue."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tenon.dialects.dtypes import DType
from tenon.runtime.built_engine import BuiltEngine
from tenon.runtime.gpu.arrays import Allocator, Tensor, on_host, pool_array
from tenon.runtime.gpu.context import Context
from tenon.runtime.gpu.cuda import Device, GpuError
from tenon.runtime.gpu.engine import LoadedEngine, RefusedError
from tenon.runtime.gpu.frequent import FrequentCache
from tenon.runtime.gpu.replay import Replay
from tenon.runtime.widening import Demand, Rebuilder

MAX_GRAPHS = 16


class EngineRunner:
    def __init__(
        self, built: BuiltEngine, dtypes: Sequence[DType], rebuilder: Rebuilder, device: Device
    ) -> None:
        self._dtypes, self._rebuilder, self._device = dtypes, rebuilder, device
        spans = [built.profiles[0][name] for name in built.inputs]
        self._shape_inputs = [i for i, span in enumerate(spans) if span.values is not None]
        self.may_capture = True
        try:
            self._load(rebuilder.up_to_date(built))
        except RefusedError as error:
            self._load(rebuilder.after_refusal(built, error))

    def run(self, inputs: list[Tensor], allocate: Allocator) -> list[Tensor]:
        """A result that `allocate` did not make is valid only until this engine runs again."""
        key: list[object] = [tensor.shape for tensor in inputs]
        for position in self._shape_inputs:
            inputs[position] = values = on_host(self._device, inputs[position])
            key.append(values.tobytes())
        runnable = self.frequent.get(tuple(key)) or self._runnable(tuple(key), inputs)
        return runnable.run(inputs, allocate)

    def general_context(self, inputs: Sequence[Tensor]) -> Context:
        """One that takes these inputs, among others. It may need a wider engine first."""
        built = self._engine.built
        demand = Demand(
            {name: tensor.shape for name, tensor in zip(built.inputs, inputs, strict=True)},
            {built.inputs[i]: on_host(self._device, inputs[i]) for i in self._shape_inputs},
        )
        if (profile := demand.profile_in(built)) is None:
            self._load(built := self._rebuilder.wider(built, demand))
            profile = demand.profile_in(built) or 0
        if profile not in self._general:
            self._general[profile] = Context(self._engine, profile)
        return self._general[profile]

    def _load(self, built: BuiltEngine) -> None:
        engine = LoadedEngine(built, self._dtypes, self._device)
        self._engine, self._general = engine, {0: Context(engine, 0)}
        self.frequent = FrequentCache[Context | Replay](MAX_GRAPHS)

    def _runnable(self, key: tuple[object, ...], inputs: Sequence[Tensor]) -> Context | Replay:
        general = self.general_context(inputs)
        return self.frequent.offer(key, lambda: self._specialized(general, inputs)) or general

    def _specialized(self, general: Context, inputs: Sequence[Tensor]) -> Context | Replay:
        """The fastest way that works. What fails here only costs speed."""
        with suppress(GpuError):
            if self.may_capture and Replay.suits(general, inputs):
                replay = Replay(Context(self._engine, general.profile, specialized=True), inputs)
                if replay.graph is not None:
                    return replay
                self.may_capture = False
            context = Context(self._engine, general.profile, specialized=True)
            context.run(inputs, partial(pool_array, self._device))
            return context
        return general
