"""The compiled module, which traces its PyTorch module again whenever a call needs that."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

import tenon.compiling
from tenon.dialects.errors import TenonError
from tenon.runtime.backends import chosen_backend
from tenon.torch.call import Call
from tenon.torch.capture import Capture, capture
from tenon.torch.pure import OutsideTensorsError
from tenon.torch.stage import Stage
from tenon.torch.state import Source, source_of


@dataclass
class _Family:
    """The traces of calls that differ only in their sizes."""

    shapes: Sequence[torch.Size]
    """Of the first such call."""
    dynamic: set[tuple[int, int]]
    """Each is the position of an input, and an axis."""
    traces: list[tuple[Capture, Stage]] = field(default_factory=list)


class CompiledModule(torch.nn.Module):
    """Shares the parameters and buffers of `module`, and reads them at each call."""

    def __init__(
        self,
        module: torch.nn.Module,
        backend: str,
        precision: str | None,
        require_full: bool,
        recompute: bool,
    ) -> None:
        super().__init__()
        self.module, self.training, self.backend = module, module.training, backend
        self._options: dict[str, Any] = {"precision": precision, "require_full": require_full}
        self._recompute = recompute
        self._families: dict[Hashable, _Family] = {}
        self._sources: list[Source] = []

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle leaves the traces behind."""
        return {**super().__getstate__(), "_families": {}, "_sources": []}

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        call, captured, stage = self.traced(args, kwargs)
        tensors = [*call.state.values(), *call.inputs]
        # The backward pass needs the old value of what is about to be overwritten.
        given = (t.clone() if i in captured.updated else t for i, t in enumerate(tensors))
        results = list(stage(*map(_as_real, given)))
        for position in captured.complex_results:
            results[position] = torch.view_as_complex(results[position])
        split = len(results) - len(captured.updated)
        with torch.no_grad():
            for position, value in zip(captured.updated, results[split:], strict=True):
                tensors[position].copy_(value)
        return captured.outputs.filled(results[:split])

    def traced(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Call, Capture, Stage]:
        """Only a trace shows which tensors the module reads besides its parameters and buffers."""
        call = Call.of(self.module, args, kwargs, self._sources)
        try:
            return call, *self._trace_for(call)
        except OutsideTensorsError as error:
            self._sources += (source_of(tensor, self.module) for tensor in error.tensors)
        call = Call.of(self.module, args, kwargs, self._sources)
        return call, *self._trace_for(call)

    def _trace_for(self, call: Call) -> tuple[Capture, Stage]:
        """The first axis of each input is dynamic, and so is any other that was seen to change."""
        shapes = tuple(tensor.shape for tensor in call.inputs)
        if (family := self._families.get(key := call.key())) is None:
            batches = {(position, 0) for position, shape in enumerate(shapes) if shape}
            family = self._families[key] = _Family(shapes, batches)
        if known := next((trace for trace in family.traces if trace[0].holds_for(shapes)), None):
            return known
        for position, (first, shape) in enumerate(zip(family.shapes, shapes, strict=True)):
            family.dynamic |= {(position, a) for a, size in enumerate(shape) if size != first[a]}
        captured = capture(call, family.dynamic)
        compiler = partial(
            tenon.compiling.compile, backend=self.backend, device=call.gpu, **self._options
        )
        stage = Stage(captured.function, compiler, self._recompute, captured.opaque)
        family.traces.append((captured, stage))
        return family.traces[-1]


def _as_real(tensor: torch.Tensor) -> torch.Tensor:
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def compile(
    module: torch.nn.Module,
    args: torch.Tensor | Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    backend: str = "auto",
    precision: str | None = None,
    require_full: bool = False,
    recompute: bool = False,
) -> CompiledModule:
    """A module that computes what `module` does, and works under `torch.autograd`.

    `args` and `kwargs` are example inputs. With `recompute`, the backward pass computes every
    forward value again, to save memory. The other options are those of `tenon.compile`.
    """
    if not isinstance(module, torch.nn.Module):
        raise TenonError(f"expected a torch.nn.Module, not {type(module).__name__}")
    positional = (args,) if isinstance(args, torch.Tensor) else tuple(args)
    if any(map(torch.nn.parameter.is_lazy, module.parameters())):
        raise TenonError("the module has lazy parameters; call it once to give them their shapes")
    kwargs = dict(kwargs or {})
    backend = chosen_backend(backend, Call.of(module, positional, kwargs).gpu)
    compiled = CompiledModule(module, backend, precision, require_full, recompute)
    compiled.traced(positional, kwargs)
    return compiled
