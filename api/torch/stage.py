"""A function under `torch.autograd`. Its backward pass is another, so any order works."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import torch
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import Rewriter

from tenon.dialects.dtypes import BF16
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.functions import input_names, output_names, returned_values, set_names
from tenon.dialects.tenon.random import RandomOp
from tenon.formats.names import UniqueNames
from tenon.runtime.model import CompiledModel
from tenon.transforms.backward import is_differentiable
from tenon.transforms.grad import pullback_of, select_outputs
from tenon.transforms.keeping import with_kept_values
from tenon.transforms.selection import ancestors

Positions = tuple[int, ...]


class Stage:
    """Unless it is to `recompute` them, the forward pass keeps costly values for the backward."""

    def __init__(
        self,
        function: FuncOp,
        compiler: Callable[[ModuleOp], CompiledModel],
        recompute: bool,
        opaque: Sequence[str] = (),
        kept: int = 0,
    ) -> None:
        """The last `kept` outputs are for the backward pass."""
        self.output_count = len(function.function_type.outputs)
        self.kept = range(self.output_count - kept, self.output_count)
        self._function, self._compiler = function, compiler
        self._recompute, self._opaque = recompute, opaque
        self._replay = _taking_samples(function)
        self._model = compiler(ModuleOp([_giving_samples(function)]))
        self.pullback, self._keeping = cache(self._pullback), cache(self._keeping_for)

    def __call__(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        stage = self
        if torch.is_grad_enabled() and not self._recompute:
            stage = self._keeping(tuple(i for i, t in enumerate(tensors) if t.requires_grad))
        return _StageFunction.apply(stage, *tensors)[: self.output_count]

    def run(self, tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """The outputs, and then the random samples that were drawn."""
        model = self._model
        device = next((tensor.device for tensor in tensors if tensor.is_cuda), "cpu")
        given = (t.detach() if model.backend == "tensorrt" else t.detach().cpu() for t in tensors)
        outputs = model(dict(zip(model.signature.inputs, given, strict=True)))
        return [_as_torch(output).to(device) for output in outputs.values()]

    def _keeping_for(self, wanted: Positions) -> Stage:
        results = returned_values(self._function)
        outputs = [position for position, value in enumerate(results) if is_differentiable(value)]
        if not self._opaque and (inputs := self._read_by(outputs, wanted)):
            # An op with no derivative is an error only in a backward pass that reaches it.
            with suppress(TenonError):
                function = with_kept_values(self._function, inputs, outputs)
                if kept := len(function.function_type.outputs) - self.output_count:
                    return Stage(function, self._compiler, recompute=False, kept=kept)
        return self

    def _pullback(self, wanted: Positions, seeded: Positions) -> tuple[Positions, Stage | None]:
        """The wanted inputs that the seeded outputs depend on, and what gives their gradients."""
        if self._opaque:
            raise UnsupportedError(f"Tenon cannot run the custom {', '.join(self._opaque)}")
        if not (inputs := self._read_by(seeded, wanted)):
            return (), None
        pullback = pullback_of(self._replay, inputs, seeded, self.kept)
        return inputs, Stage(pullback, self._compiler, self._recompute)

    def _read_by(self, outputs: Iterable[int], inputs: Positions) -> Positions:
        results = returned_values(self._replay)
        read = ancestors(results[position] for position in outputs)
        return tuple(position for position in inputs if self._replay.args[position] in read)


class _StageFunction(torch.autograd.Function):
    """Kept values are outputs, so that a second derivative finds its way through them."""

    @staticmethod
    def forward(ctx: Any, stage: Stage, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        results = stage.run(tensors)
        outputs, samples = results[: stage.output_count], results[stage.output_count :]
        ctx.stage = stage
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*tensors, *samples, *outputs[stage.kept.start :])
        return tuple(outputs)

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        needs, saved = ctx.needs_input_grad[1:], ctx.saved_tensors
        seeds = {i: cotangent for i, cotangent in enumerate(cotangents) if cotangent is not None}
        inputs, pullback = ctx.stage.pullback(tuple(np.flatnonzero(needs)), tuple(seeds))
        split = len(saved) - len(ctx.stage.kept)
        gradients = pullback(*saved[:split], *seeds.values(), *saved[split:]) if pullback else ()
        placed = {i: part.to(saved[i].device) for i, part in zip(inputs, gradients, strict=True)}
        return None, *map(placed.get, range(len(needs)))


def _as_torch(array: Any) -> torch.Tensor:
    if torch.is_tensor(array):
        return array
    if array.dtype == BF16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _draws(function: FuncOp) -> dict[str, RandomOp]:
    unique = UniqueNames([*input_names(function), *output_names(function)])
    draws = {unique.claim("samples"): op for op in function.walk() if isinstance(op, RandomOp)}
    if any(op.parent_op() is not function for op in draws.values()):
        raise UnsupportedError("tenon.torch cannot draw random numbers inside a branch or a loop")
    return draws


def _giving_samples(function: FuncOp) -> FuncOp:
    function = function.clone()
    outputs = dict(zip(output_names(function), returned_values(function), strict=True))
    select_outputs(function, outputs | {name: op.result for name, op in _draws(function).items()})
    return function


def _taking_samples(function: FuncOp) -> FuncOp:
    function = function.clone()
    block, draws = function.body.block, _draws(function)
    inputs, outputs = [*input_names(function), *draws], output_names(function)
    for op in draws.values():
        Rewriter.replace_op(op, [], [block.insert_arg(op.result.type, len(block.args))])
    function.update_function_type()
    set_names(function, inputs, outputs)
    return function
