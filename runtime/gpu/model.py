"""A model on the `tensorrt` back end."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.runtime.building import Builder
from tenon.runtime.built_engine import BuiltEngine
from tenon.runtime.gpu.arrays import (
    DeviceArray,
    NewArray,
    ResidentArray,
    Tensor,
    fill,
    lasting_array,
    on_host,
    pool_array,
)
from tenon.runtime.gpu.cuda import open_device
from tenon.runtime.gpu.libraries import Library, borrow_by_dlpack, library_of
from tenon.runtime.gpu.session import Call, Session
from tenon.runtime.gpu.status import PendingChecks
from tenon.runtime.model import CompiledModel
from tenon.runtime.program import Program
from tenon.runtime.signature import UNREADABLE


class GpuModel(CompiledModel):
    """The outputs are of the library of the first input that is on the GPU, or else NumPy's."""

    def __init__(
        self, program: Program, builder: Builder, engines: Sequence[BuiltEngine] | None
    ) -> None:
        """Given no `engines`, the first call builds them."""
        super().__init__(program, "tensorrt")
        self.builder, self.device = builder, open_device(builder.device)
        self.session: Session | None = None
        self.device.take_turn(partial(self._set_up, engines))

    def _set_up(self, engines: Sequence[BuiltEngine] | None) -> None:
        device = self.device
        self._pending = PendingChecks(device)
        self._weights: dict[str, DeviceArray] = {}
        for name, array in self.program.weights.items():
            place = lasting_array(device, array.shape, array.dtype, ResidentArray)
            self._weights[name] = fill(device, place, array)
        if engines is not None:
            self.session = Session(self.program, engines, self.builder, device)

    def synchronize(self) -> None:
        self.device.take_turn(self._pending.raise_all)

    def _swap(self, weights: Mapping[str, Array]) -> None:
        device = self.device
        device.take_turn(lambda: [fill(device, self._weights[n], a) for n, a in weights.items()])

    def _run(self, values: Sequence[Any]) -> Sequence[Any]:
        caller: Library | None = None
        must_wait = False
        inputs: list[Tensor] = []
        for name, value in zip(self.signature.inputs, values, strict=True):
            library = library_of(value.__class__, self.device)
            try:
                if library is None or (gpu := library.gpu_of(value)) is None:
                    inputs.append(self.signature.array(name, value))
                    continue
                if gpu != self.device.ordinal:
                    raise TenonError(
                        f"input {name!r} is on GPU {gpu}, but the model is on GPU "
                        f"{self.device.ordinal}; move it, or pass device={gpu}"
                    )
                caller = caller or library
                if library.shares_its_stream and type(library) is type(caller):
                    inputs.append(library.borrow(value))
                else:
                    inputs.append(borrow_by_dlpack(value, caller.stream()))
                    must_wait = True
            except UNREADABLE as error:
                raise TenonError(f"input {name!r} cannot be read as an array: {error}") from None
            self.signature.check_dtype(name, inputs[-1].dtype)
        self._sizes(tuple([tensor.shape for tensor in inputs]))
        if caller is None:
            return self.device.take_turn(partial(self._run_for_host, inputs))
        work = partial(self._run_for, caller, inputs, must_wait)
        return [caller.give(array) for array in self.device.take_turn(work, caller.stream())]

    def _run_for_host(self, inputs: Sequence[Tensor]) -> list[Array]:
        results = self._results(inputs, Call(partial(pool_array, self.device), None))
        # What the host computed may be a view of an input or a constant.
        return [
            on_host(self.device, r) if isinstance(r, DeviceArray) else r.copy() for r in results
        ]

    def _run_for(self, caller: Library, inputs: Sequence[Tensor], waits: bool) -> list[DeviceArray]:
        device, outputs = self.device, list[DeviceArray]()
        call = Call(caller.empty, None if waits else self._pending)
        try:
            for result in self._results(inputs, call):
                if not isinstance(result, NewArray) or result in outputs:
                    result = fill(device, caller.empty(result.shape, result.dtype), result)
                outputs.append(result)
        finally:
            if waits:
                device.synchronize()
        return outputs

    def _results(self, inputs: Sequence[Tensor], call: Call) -> list[Tensor]:
        self._pending.raise_finished()
        if self.session is None:
            arrays = [on_host(self.device, tensor) for tensor in inputs]
            engines = self.builder.build_all(self.program.spanning([arrays]), [arrays])
            self.session = Session(self.program, engines, self.builder, self.device)
        return self.session.steps.run([*inputs, *self._weights.values()], call)
