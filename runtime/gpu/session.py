"""A plan's engines on a GPU, and the host ops between them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from xdsl.dialects.func import CallOp
from xdsl.ir import Operation

from tenon.dialects.dtypes import Array
from tenon.dialects.functions import entry_function
from tenon.dialects.trt.boundary import CheckOp
from tenon.dialects.types import dtype_of
from tenon.lowering.partition import engines_in
from tenon.runtime.building import Builder
from tenon.runtime.built_engine import BuiltEngine
from tenon.runtime.gpu.arrays import Allocator, DeviceArray, on_host, pool_array
from tenon.runtime.gpu.cuda import Device
from tenon.runtime.gpu.runner import EngineRunner
from tenon.runtime.gpu.status import PendingChecks
from tenon.runtime.interpreter import Interpreter
from tenon.runtime.program import Program
from tenon.runtime.steps import Action, Steps, alone, reads_elements
from tenon.runtime.widening import Rebuilder


class Call(NamedTuple):
    allocate: Allocator
    pending: PendingChecks | None
    """Where index checks go if the call does not wait for the GPU."""


class Session:
    """Make it, and run it, during a turn."""

    def __init__(
        self, program: Program, engines: Sequence[BuiltEngine], builder: Builder, device: Device
    ) -> None:
        self._device, entry = device, entry_function(program.module)
        functions = {function.sym_name.data: function for function in engines_in(program.module)}
        calls = {op.callee.string_value(): op for op in entry.walk() if isinstance(op, CallOp)}
        self.runners = {
            built.name: EngineRunner(
                built,
                [dtype_of(result) for result in calls[built.name].results],
                Rebuilder(builder, functions.get(built.name)),
                device,
            )
            for built in engines
        }
        callees = {name: partial(_run_from_host, device, r) for name, r in self.runners.items()}
        self._interpreter = Interpreter(program.module, callees)
        self.steps = Steps(entry, self._action)

    def _action(self, op: Operation) -> Action:
        """No action refers to the session, so that its memory goes without a garbage collection."""
        device, interpreter = self._device, self._interpreter
        if isinstance(op, CallOp):
            runner = self.runners[op.callee.string_value()]
            return lambda inputs, call: runner.run(inputs, call.allocate)
        function, is_read = alone(op), reads_elements(op)

        def compute(inputs: list[Any], call: Call) -> list[Array]:
            pairs = zip(inputs, is_read, strict=True)
            return interpreter.run(
                function, [on_host(device, t) if read else t for t, read in pairs]
            )

        if not isinstance(op, CheckOp):
            return compute

        def check(inputs: list[Any], call: Call) -> list[Array]:
            if (
                call.pending
                and isinstance(inputs[0], DeviceArray)
                and call.pending.defer(op, inputs[0])
            ):
                return []
            return compute(inputs, call)

        return check


def _run_from_host(device: Device, runner: EngineRunner, arrays: Sequence[Array]) -> list[Array]:
    """For an engine inside a branch or a loop that stays on the host."""
    return [
        on_host(device, result) for result in runner.run([*arrays], partial(pool_array, device))
    ]
