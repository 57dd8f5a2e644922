"""Exports one call of a PyTorch module as a pure function of its parameters, buffers and inputs."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from types import NoneType
from typing import Any, NamedTuple

import torch
from torch.utils import _pytree as pytree
from xdsl.dialects.func import FuncOp

from tenon.dialects.errors import TenonError
from tenon.dialects.functions import output_names, returned_values
from tenon.files import load
from tenon.formats.names import UniqueNames
from tenon.runtime.model import REMEMBERED_SHAPES
from tenon.torch.training import TrainingMode, custom_backwards
from tenon.transforms.canonicalize import canonicalize
from tenon.transforms.grad import flat_entry_function, select_outputs

_LEAVES = (torch.Tensor, torch.dtype, torch.device, int, float, str, Enum, NoneType)
"""Any other object could hide a tensor, or change between calls."""
_TRACERS = ("torch", "tenon", *sys.stdlib_module_names)


class Nest(NamedTuple):
    """Nested containers, with a hole for each tensor."""

    structure: pytree.TreeSpec
    leaves: tuple[Any, ...]

    @staticmethod
    def split(tree: Any) -> tuple[Nest, list[torch.Tensor]]:
        leaves, structure = pytree.tree_flatten(tree)
        for leaf in leaves:
            if not isinstance(leaf, _LEAVES):
                raise TenonError(
                    "arguments and results must be tensors or plain values, in tuples, lists and "
                    f"dicts, not {type(leaf).__name__}"
                )
        holes = tuple(torch.Tensor if torch.is_tensor(leaf) else leaf for leaf in leaves)
        return Nest(structure, holes), list(filter(torch.is_tensor, leaves))

    def filled(self, tensors: Sequence[torch.Tensor]) -> Any:
        given = iter(tensors)
        leaves = [next(given) if leaf is torch.Tensor else leaf for leaf in self.leaves]
        return pytree.tree_unflatten(leaves, self.structure)


@dataclass(frozen=True)
class Call:
    module: torch.nn.Module
    state: dict[str, torch.Tensor]
    arguments: Nest
    inputs: list[torch.Tensor]

    @staticmethod
    def of(module: torch.nn.Module, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
        state = dict(module.named_parameters()) | dict(module.named_buffers())
        return Call(module, state, *Nest.split((args, kwargs)))

    @property
    def gpu(self) -> int | None:
        return next(
            (t.device.index for t in (*self.inputs, *self.state.values()) if t.is_cuda), None
        )

    def key(self) -> tuple[Any, ...]:
        """All that a trace relies on, but for the sizes of the inputs."""
        return (
            self.gpu,
            str(self.arguments.structure),
            tuple((type(leaf), leaf) for leaf in self.arguments.leaves),
            tuple((tensor.dtype, tensor.ndim) for tensor in self.inputs),
            tuple((name, tensor.dtype, tensor.shape) for name, tensor in self.state.items()),
            tuple(part.training for part in self.module.modules()),
        )


@dataclass(frozen=True)
class Capture:
    function: FuncOp
    """Takes the state and the inputs. Gives the outputs, then the new values of `updated`."""
    outputs: Nest
    updated: list[int]
    """The positions of the arguments that the module writes to."""
    opaque: list[str]
    """The autograd functions of the user's own, of which only the forward pass was traced."""
    holds_for: Callable[[Sequence[torch.Size]], bool]
    """Whether the module's Python code would do the same for inputs of these shapes."""


class _Pure(torch.nn.Module):
    def __init__(self, call: Call, notes: dict[str, Any]) -> None:
        super().__init__()
        # In a closure, since the exporter restores the attributes of a module after a trace.
        self._context: Callable[[], tuple[Call, dict[str, Any]]] = lambda: (call, notes)

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        call, notes = self._context()
        copies = [tensor.clone() for tensor in tensors]
        state, inputs = dict(zip(call.state, copies, strict=False)), copies[len(call.state) :]
        # Here too, or the exporter would print all that it has traced.
        with _export_errors(call.module), TrainingMode():
            result = torch.func.functional_call(call.module, state, *call.arguments.filled(inputs))
        notes["outputs"], outputs = Nest.split(result)
        notes["opaque"] = custom_backwards(outputs)
        # Copies, since ONNX cannot name one tensor as two outputs.
        return tuple(tensor.clone() for tensor in (*outputs, *state.values(), *inputs))


def capture(call: Call, dynamic: Collection[tuple[int, int]]) -> Capture:
    """`dynamic` holds the inputs' axes that may vary, each after the position of its input."""
    notes: dict[str, Any] = {}
    program = _export(_Pure(call, notes), call, dynamic)
    function = flat_entry_function(load(program.model_proto))
    canonicalize(function)
    results = list(zip(output_names(function), returned_values(function), strict=True))
    split = len(results) - len(function.args)
    updated = [
        i for i, argument in enumerate(function.args) if results[split + i][1] is not argument
    ]
    select_outputs(function, dict([*results[:split], *(results[split + i] for i in updated)]))
    guard = _shape_guard(program.exported_program, len(call.inputs))
    return Capture(function, notes["outputs"], updated, notes["opaque"], guard)


def _export(pure: _Pure, call: Call, dynamic: Collection[tuple[int, int]]) -> Any:
    axes: list[dict[int, Any]] = [{} for _ in (*call.state, *call.inputs)]
    for position, axis in dynamic:
        if call.inputs[position].shape[axis] > 1:  # The exporter fixes the sizes 0 and 1.
            axes[len(call.state) + position][axis] = torch.export.Dim.AUTO
    unique = UniqueNames(call.state)
    names = [*call.state, *(unique.claim(f"input{i}") for i in range(len(call.inputs)))]
    with _export_errors(call.module), torch.inference_mode(False), torch.enable_grad():
        tensors = (
            *(_example(t, isinstance(t, torch.nn.Parameter)) for t in call.state.values()),
            *(_example(t, is_variable=True) for t in call.inputs),
        )
        exported = torch.export.export(
            pure.eval(), tensors, dynamic_shapes=(tuple(axes),), strict=False
        )
        return torch.onnx.export(
            exported, input_names=names, dynamo=True, optimize=False, verbose=False
        )


@contextmanager
def _export_errors(module: torch.nn.Module) -> Iterator[None]:
    """Shortens an error to its first line, and the last line that ran outside PyTorch and Tenon."""
    try:
        yield
    except TenonError:
        raise
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        places = [
            f" at {frame.f_code.co_filename}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] not in _TRACERS
        ]
        subject = type(module).__name__ + "".join(places[-1:])
        raise TenonError(f"PyTorch cannot export {subject}: {cause}") from error


def _example(like: torch.Tensor, is_variable: bool) -> torch.Tensor:
    """The exporter reads only its type. A new tensor keeps it from taking two arguments for one."""
    requires_grad = is_variable and like.is_floating_point()
    return torch.empty(
        like.shape, dtype=like.dtype, device=like.device, requires_grad=requires_grad
    )


def _shape_guard(exported: Any, count: int) -> Callable[[Sequence[torch.Size]], bool]:
    """ONNX keeps nothing of the branches that Python took on sizes. The exporter's guards do."""
    arguments = exported.graph.find_nodes(op="placeholder")
    traced = [
        size for node in arguments[len(arguments) - count :] for size in node.meta["val"].shape
    ]
    symbolic = [size for size in traced if isinstance(size, torch.SymInt)]
    environment: Any = symbolic[0].node.shape_env if symbolic else None
    guards = environment and environment.produce_guards_expression(symbolic, ignore_static=False)

    @lru_cache(REMEMBERED_SHAPES)
    def holds_for(shapes: Sequence[torch.Size]) -> bool:
        pairs = list(zip(traced, (size for shape in shapes for size in shape), strict=True))
        if any(isinstance(old, int) and old != new for old, new in pairs):
            return False
        sizes = [new for old, new in pairs if not isinstance(old, int)]
        return not guards or bool(environment.evaluate_guards_expression(guards, sizes))

    return holds_for
