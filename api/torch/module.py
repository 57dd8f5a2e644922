"""The compiled module, which traces its PyTorch module again whenever a call needs that."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

import tenon.compiling
from tenon.dialects.errors import TenonError
from tenon.runtime.backends import chosen_backend
from tenon.torch.capture import Call, Capture, capture
from tenon.torch.stage import Stage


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

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle leaves the traces behind."""
        return {**super().__getstate__(), "_families": {}}

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        call = Call.of(self.module, args, kwargs)
        captured, stage = self.trace_for(call)
        tensors = [*call.state.values(), *call.inputs]
        # The backward pass needs the old value of what is about to be overwritten.
        results = stage(*(t.clone() if i in captured.updated else t for i, t in enumerate(tensors)))
        split = len(results) - len(captured.updated)
        with torch.no_grad():
            for position, value in zip(captured.updated, results[split:], strict=True):
                tensors[position].copy_(value)
        return captured.outputs.filled(results[:split])

    def trace_for(self, call: Call) -> tuple[Capture, Stage]:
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
    call = Call.of(module, positional, dict(kwargs or {}))
    backend = chosen_backend(backend, call.gpu)
    compiled = CompiledModule(module, backend, precision, require_full, recompute)
    compiled.trace_for(call)
    return compiled
