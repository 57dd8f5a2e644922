"""One call of a PyTorch module: its state, its arguments, and what a trace of it relies on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch.utils import _pytree as pytree

from tenon.dialects.errors import TenonError
from tenon.torch.state import PLAIN_VALUES, Source, settings

_LEAVES = (torch.Tensor, *PLAIN_VALUES)
"""Any other object could hide a tensor, or change between calls."""
OUTSIDE = "."
"""Starts the names of the state that is no parameter or buffer."""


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
    def of(
        module: torch.nn.Module,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        sources: Sequence[Source] = (),
    ) -> Call:
        state = dict(module.named_parameters()) | dict(module.named_buffers())
        for number, source in enumerate(sources):
            if torch.is_tensor(tensor := source()):
                state[f"{OUTSIDE}{number}"] = tensor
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
            tuple((name, t.dtype, t.shape, is_variable(t)) for name, t in self.state.items()),
            settings(self.module),
            tuple(
                torch.is_autocast_enabled(kind) and torch.get_autocast_dtype(kind)
                for kind in ("cpu", "cuda")
            ),
        )


def is_variable(tensor: torch.Tensor) -> bool:
    """A frozen parameter counts, so that thawing it needs no new trace."""
    return tensor.requires_grad or isinstance(tensor, torch.nn.Parameter)
