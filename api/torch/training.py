"""What training relies on, and PyTorch's exporter forgets since it exports for inference."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.autograd.function import BackwardCFunction
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

_DETACHING = (torch.detach, torch.Tensor.detach, torch.Tensor.data.__get__)
_WRITING = ("__set__", "__setitem__", "__iadd__", "__isub__", "__imul__", "__itruediv__")


class TrainingMode(TorchFunctionMode):
    """While tracing, marks where gradients end, and spells out norms that track statistics."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if function in _DETACHING and args[0].requires_grad:
            return _stopped(args[0])
        if not torch.is_grad_enabled() and name != "__get__":
            written = int(name in _WRITING or (name.endswith("_") and not name.endswith("__")))
            read, kwargs = pytree.tree_map_only(torch.Tensor, _stopped, (args[written:], kwargs))
            args = (*args[:written], *read)
        if function in _SPELT_OUT:
            (bound := inspect.signature(function).bind(*args, **kwargs)).apply_defaults()
            if (result := _SPELT_OUT[function](**bound.arguments)) is not None:
                return result
        return function(*args, **kwargs)


def _stopped(tensor: torch.Tensor) -> torch.Tensor:
    if not tensor.requires_grad:
        return tensor
    return torch.onnx.ops.symbolic(
        "tenon::StopGradient", [tensor.detach()], dtype=tensor.dtype, shape=tensor.shape, version=1
    )


def _embedding(
    input: torch.Tensor, weight: torch.Tensor, padding_idx: int | None, **options: Any
) -> torch.Tensor | None:
    """The row that stands for padding gets no gradient."""
    if padding_idx is None:
        return None
    rows = functional.embedding(input, weight, **options)
    return torch.where((input == padding_idx % len(weight)).unsqueeze(-1), _stopped(rows), rows)


def _batch_norm(input: torch.Tensor, training: bool, **rest: Any) -> torch.Tensor | None:
    return _normalized(input, [0, *range(2, input.ndim)], **rest) if training else None


def _instance_norm(input: torch.Tensor, use_input_stats: bool, **rest: Any) -> torch.Tensor | None:
    return _normalized(input, [*range(2, input.ndim)], **rest) if use_input_stats else None


def _normalized(
    x: torch.Tensor,
    axes: list[int],
    running_mean: torch.Tensor | None,
    running_var: torch.Tensor | None,
    weight: torch.Tensor | None,
    bias: torch.Tensor | None,
    momentum: float,
    eps: float,
) -> torch.Tensor:
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    mean = wide.mean(axes, keepdim=True)
    variance = (wide - mean).square().mean(axes, keepdim=True)
    count = x.numel() // mean.numel()
    for running, seen in ((running_mean, mean), (running_var, variance * count / (count - 1))):
        if running is not None:
            running.copy_(running + momentum * (seen.detach().mean(0).flatten() - running))
    y, by_channel = (wide - mean) / (variance + eps).sqrt(), [-1, *[1] * (x.ndim - 2)]
    y = y if weight is None else y * weight.reshape(by_channel)
    return (y if bias is None else y + bias.reshape(by_channel)).to(x.dtype)


_SPELT_OUT: dict[Callable[..., Any], Callable[..., torch.Tensor | None]] = {
    functional.embedding: _embedding,
    functional.batch_norm: _batch_norm,
    functional.instance_norm: _instance_norm,
}
"""Each takes the function's arguments by name, and gives None to leave the call as it is."""


def custom_backwards(outputs: Iterable[torch.Tensor]) -> list[str]:
    """The names of the `torch.autograd.Function`s that the outputs' gradients would pass."""
    seen, pending = set(), [tensor.grad_fn for tensor in outputs]
    while pending:
        if (node := pending.pop()) is not None and node not in seen:
            seen.add(node)
            pending += (earlier for earlier, _ in node.next_functions)
    return sorted({node.name() for node in seen if isinstance(node, BackwardCFunction)})
