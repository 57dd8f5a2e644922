"""Ends gradients in a trace, where a detached tensor is a copy and not a view as in PyTorch."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.utils import _pytree as pytree


def stopped(tensor: torch.Tensor) -> torch.Tensor:
    return always_stopped(tensor) if tensor.requires_grad else tensor


def always_stopped(tensor: torch.Tensor) -> torch.Tensor:
    """For a decomposition, whose tensors do not tell whether they have gradients."""
    return torch.onnx.ops.symbolic(
        "tenon::StopGradient", [tensor.detach()], dtype=tensor.dtype, shape=tensor.shape, version=1
    )


class DetachedCopies:
    """Keeps each copy equal to its origin, whichever of the two is written to."""

    def __init__(self) -> None:
        self._origins: dict[torch.Tensor, torch.Tensor] = {}
        self._copies: defaultdict[torch.Tensor, list[torch.Tensor]] = defaultdict(list)
        """By the tensor that owns the origin's memory."""
        self._zeros: dict[tuple[torch.Tensor, int], torch.Tensor] = {}

    def of(self, tensor: torch.Tensor) -> torch.Tensor:
        if not tensor.requires_grad:
            return tensor.view_as(tensor)
        with torch.inference_mode(False):
            copy = stopped(tensor)
        self._origins[copy] = tensor
        self._copies[_owner(tensor)].append(copy)
        return copy

    def call(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        """Under `no_grad`, the function gets copies."""
        given, structure = pytree.tree_flatten((args, kwargs))
        passed = given if torch.is_grad_enabled() else list(map(self._without_gradient, given))
        owners = {_owner(tensor): None for tensor in filter(torch.is_tensor, passed)}
        versions = {t: t._version for t in owners if t in self._origins or t in self._copies}
        args, kwargs = pytree.tree_unflatten(passed, structure)
        result = function(*args, **kwargs)
        for tensor, version in versions.items():
            if tensor._version != version:
                self._spread(tensor)
        return next((old for old, new in zip(given, passed, strict=True) if new is result), result)

    def _without_gradient(self, value: Any) -> Any:
        return self.of(value) if torch.is_tensor(value) and value.requires_grad else value

    def _spread(self, written: torch.Tensor) -> None:
        with torch.enable_grad():
            if (origin := self._origins.get(written)) is not None:
                self._write_unseen(origin, written)
            for copy in self._copies[written if origin is None else _owner(origin)]:
                if copy is not written:
                    copy.copy_(stopped(self._origins[copy]))

    def _write_unseen(self, origin: torch.Tensor, values: torch.Tensor) -> None:
        """Autograd does not see such a write, so a zero carries the gradient past it."""
        # That of the write before still serves, and knows none of the infinities it put in.
        if (zero := self._zeros.get((origin, origin._version))) is None:
            zero = torch.where(origin.isfinite(), origin - stopped(origin), 0)
        origin.copy_(stopped(values) + zero)
        self._zeros[origin, origin._version] = zero


def _owner(tensor: torch.Tensor) -> torch.Tensor:
    return tensor if tensor._base is None else tensor._base
