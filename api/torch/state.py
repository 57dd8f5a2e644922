"""What a module holds besides its arguments: finding it, and undoing what a trace does to it."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from functools import partial
from types import NoneType
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

PLAIN_VALUES = (torch.dtype, torch.device, int, float, str, Enum, NoneType)
_HOOK_TABLES = {dict, OrderedDict, set}
"""Most attributes of a module are such, and `isinstance` is slow to say no."""

Source = Callable[[], Any]
"""Gives today's value of a tensor that is neither a parameter nor a buffer of the module."""


def settings(module: torch.nn.Module) -> Hashable:
    """The plain attributes of all its parts, such as `training` and a dropout's `p`."""
    return tuple(
        item
        for part in module.modules()
        for item in vars(part).items()
        if type(item[1]) not in _HOOK_TABLES and isinstance(item[1], PLAIN_VALUES)
    )


def source_of(tensor: torch.Tensor, module: torch.nn.Module) -> Source:
    """An attribute is looked up at each call, since it may be assigned another tensor."""
    for part in module.modules():
        for name, value in vars(part).items():
            if value is tensor:
                return partial(getattr, part, name, None)
    return lambda: tensor


def held_tensors(module: torch.nn.Module) -> dict[str, dict[int, torch.Tensor]]:
    """For each attribute of each of its parts, the tensors in it by their ids."""
    return {
        f"{path}.{name}".lstrip("."): {
            id(leaf): leaf for leaf in pytree.tree_leaves(value) if torch.is_tensor(leaf)
        }
        for path, part in module.named_modules()
        for name, value in (vars(part) | part._buffers).items()
        if name not in ("_parameters", "_buffers")
    }


@contextmanager
def restored(module: torch.nn.Module) -> Iterator[None]:
    """Keeps a trace from leaving its fake tensors in the module, as in a cache."""
    saved: dict[int, tuple[Any, Any]] = {}
    pending: list[Any] = [module]
    while pending:
        if isinstance(item := pending.pop(), torch.nn.Module):
            pending.append(vars(item))
        elif isinstance(item, dict | list | set) and id(item) not in saved:
            saved[id(item)] = item, (dict(item) if isinstance(item, dict) else list(item))
            pending += item.values() if isinstance(item, dict) else item
    try:
        yield
    finally:
        for container, contents in saved.values():
            if not _same(container, contents):
                container.clear()
                (container.extend if isinstance(container, list) else container.update)(contents)


def _same(container: Iterable[Any], contents: Iterable[Any]) -> bool:
    def identities(items: Any) -> list[int]:
        return list(map(id, [*items, *items.values()] if isinstance(items, dict) else items))

    return identities(container) == identities(contents)


class Reading(TorchFunctionMode):
    """Puts the traced `stand_ins` for real tensors, by their ids, and notes what is read."""

    def __init__(self, stand_ins: Mapping[int, torch.Tensor]) -> None:
        super().__init__()
        self._stand_ins = dict(stand_ins)
        self.read: dict[int, torch.Tensor] = {}
        self.outside: list[torch.Tensor] = []
        """The real tensors that have no stand-in, and so would be frozen into the trace."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function not in (torch.Tensor.tolist, torch.Tensor.numpy):
            args, kwargs = pytree.tree_map_only(torch.Tensor, self._noted, (args, kwargs))
        return function(*args, **kwargs)

    def _noted(self, tensor: torch.Tensor) -> torch.Tensor:
        self.read[id(tensor)] = tensor
        if not isinstance(tensor, FakeTensor) and id(tensor) not in self._stand_ins:
            self.outside.append(tensor)
            self._stand_ins[id(tensor)] = tensor.clone()  # A write must not reach the real one.
        return self._stand_ins.get(id(tensor), tensor)
