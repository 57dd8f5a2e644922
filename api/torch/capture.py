"""Exports one call of a PyTorch module as a function of its state and inputs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
from xdsl.dialects.func import FuncOp

from tenon.dialects.functions import output_names, returned_values
from tenon.files import load
from tenon.formats.names import UniqueNames
from tenon.runtime.model import REMEMBERED_SHAPES
from tenon.torch.call import Call, Nest, is_variable
from tenon.torch.literals import restore_literals
from tenon.torch.pure import Pure, export_errors
from tenon.torch.translation import translatable
from tenon.transforms.canonicalize import canonicalize
from tenon.transforms.grad import flat_entry_function, select_outputs
from tenon.transforms.stabilizing import restore_accuracy


@dataclass(frozen=True)
class Capture:
    function: FuncOp
    """Takes the state and the inputs. Gives the outputs, then the new values of `updated`."""
    outputs: Nest
    complex_results: list[int]
    """ONNX holds a complex tensor as pairs of real numbers."""
    updated: list[int]
    """The positions of the arguments that the module writes to."""
    opaque: list[str]
    """The user's own autograd functions and hooks, whose backward code was not traced."""
    holds_for: Callable[[Sequence[torch.Size]], bool]
    """Whether the module's Python code would do the same for inputs of these shapes."""


def capture(call: Call, dynamic: Collection[tuple[int, int]]) -> Capture:
    """`dynamic` holds the inputs' axes that may vary, each after the position of its input."""
    notes: dict[str, Any] = {}
    program = _export(Pure(call, notes), call, dynamic)
    model = program.model_proto
    restore_literals(model.graph)
    function = flat_entry_function(load(model))
    canonicalize(function)
    restore_accuracy(function)
    results = list(zip(output_names(function), returned_values(function), strict=True))
    split = len(results) - len(function.args)
    updated = [
        i for i, argument in enumerate(function.args) if results[split + i][1] is not argument
    ]
    given = [*range(split), *(split + i for i in updated)]
    select_outputs(function, dict(results[i] for i in given))
    complex_results = [position for position, i in enumerate(given) if notes["is_complex"][i]]
    guard = _shape_guard(program.exported_program, len(call.inputs))
    return Capture(function, notes["outputs"], complex_results, updated, notes["opaque"], guard)


def _export(pure: Pure, call: Call, dynamic: Collection[tuple[int, int]]) -> Any:
    axes: list[dict[int, Any]] = [{} for _ in (*call.state, *call.inputs)]
    for position, axis in dynamic:
        if call.inputs[position].shape[axis] > 1:  # The exporter fixes the sizes 0 and 1.
            axes[len(call.state) + position][axis] = torch.export.Dim.AUTO
    unique = UniqueNames(call.state)
    names = [*call.state, *(unique.claim(f"input{i}") for i in range(len(call.inputs)))]
    with export_errors(call.module), torch.inference_mode(False), torch.enable_grad():
        tensors = (
            *(_example(t, is_variable(t)) for t in call.state.values()),
            *(_example(t, differentiable=True) for t in call.inputs),
        )
        exported = torch.export.export(
            pure.eval(), tensors, dynamic_shapes=(tuple(axes),), strict=False
        )
        return torch.onnx.export(
            translatable(exported), input_names=names, dynamo=True, optimize=False, verbose=False
        )


def _example(like: torch.Tensor, differentiable: bool) -> torch.Tensor:
    """The exporter reads only its type. A new tensor keeps it from taking two arguments for one."""
    requires_grad = differentiable and (like.is_floating_point() or like.is_complex())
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
