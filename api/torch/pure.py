"""A module as a pure function of tensors, which is the form that PyTorch is asked to export."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch

from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.torch.call import OUTSIDE, Call, Nest
from tenon.torch.state import Reading, held_tensors, restored
from tenon.torch.training import TrainingMode, custom_backwards

_TRACERS = ("torch", "tenon", *sys.stdlib_module_names)


class OutsideTensorsError(TenonError):
    """The module reads tensors that the call's state lacks."""

    def __init__(self, tensors: Sequence[torch.Tensor]) -> None:
        super().__init__("the module reads new tensors from outside each time it is traced")
        self.tensors = tensors


class Pure(torch.nn.Module):
    def __init__(self, call: Call, notes: dict[str, Any]) -> None:
        super().__init__()
        # In a closure, since the exporter restores the attributes of a module after a trace.
        self._context: Callable[[], tuple[Call, dict[str, Any]]] = lambda: (call, notes)

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        call, notes = self._context()
        # Here too, or the exporter would print all that it has traced.
        with export_errors(call.module):
            with restored(call.module):
                before = held_tensors(call.module)
                result, finals, reading, training = _run(call, tensors)
                notes["outputs"], outputs = Nest.split(result)
                notes["opaque"] = sorted({*custom_backwards(call.module, outputs), *training.hooks})
                # Copies, since ONNX cannot name one tensor as two outputs.
                results = tuple(tensor.clone() for tensor in (*outputs, *finals))
                _refuse_carried_state(call, tensors, before)
            if reading.outside:
                _refuse_frozen_tensors(call, tensors, reading.outside)
        notes["is_complex"] = [tensor.is_complex() for tensor in results]
        return results


class _Run(NamedTuple):
    result: Any
    finals: list[torch.Tensor]
    """The state and the inputs, as the module leaves them."""
    reading: Reading
    training: TrainingMode


def _run(call: Call, tensors: Sequence[torch.Tensor]) -> _Run:
    copies = [tensor.clone() for tensor in tensors]
    state, inputs = dict(zip(call.state, copies, strict=False)), copies[len(call.state) :]
    registered = {name: tensor for name, tensor in state.items() if not name.startswith(OUTSIDE)}
    stand_ins = {id(tensor): state[name] for name, tensor in call.state.items()}
    with TrainingMode() as training, Reading(stand_ins) as reading:
        result = torch.func.functional_call(call.module, registered, *call.arguments.filled(inputs))
    return _Run(result, [*(state | registered).values(), *inputs], reading, training)


def _refuse_carried_state(
    call: Call, tensors: Sequence[torch.Tensor], before: Mapping[str, Mapping[int, torch.Tensor]]
) -> None:
    """A second call tells a cache, and a value left for others to see, from state."""
    first = held_tensors(call.module)
    written = [name for name, held in first.items() if held.keys() - before.get(name, {}).keys()]
    if not written:
        return
    read = _run(call, tensors).reading.read
    second = held_tensors(call.module)
    for name in written:
        if second.get(name, {}).keys() - first[name].keys() and first[name].keys() & read.keys():
            raise UnsupportedError(
                f"the attribute {name!r} carries a tensor from one call to the next; "
                "make it a buffer, or an argument and a result"
            )


def _refuse_frozen_tensors(
    call: Call, tensors: Sequence[torch.Tensor], outside: Sequence[torch.Tensor]
) -> None:
    """One that each call makes anew, as from a NumPy array, is a constant."""
    with restored(call.module):
        read = _run(call, tensors).reading.read
    if lasting := [tensor for tensor in outside if id(tensor) in read]:
        raise OutsideTensorsError(lasting)


@contextmanager
def export_errors(module: torch.nn.Module) -> Iterator[None]:
    """Shortens an error to its root cause, and the last line that ran outside PyTorch and Tenon."""
    try:
        yield
    except TenonError:
        raise
    except Exception as error:
        root: BaseException = error
        while root.__cause__:
            root = root.__cause__
        cause = str(root).strip().partition("\n")[0] or type(root).__name__
        places = [
            f" at {frame.f_code.co_filename}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] not in _TRACERS
        ]
        subject = type(module).__name__ + "".join(places[-1:])
        raise TenonError(f"PyTorch cannot export {subject}: {cause}") from error
