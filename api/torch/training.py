"""What training relies on, and PyTorch's exporter forgets since it exports for inference."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.autograd.function import BackwardCFunction
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from tenon.dialects.errors import UnsupportedError
from tenon.torch.detaching import DetachedCopies, stopped
from tenon.torch.rounding import at_least_f32

_DETACHING = (torch.detach, torch.Tensor.detach, torch.Tensor.data.__get__)
_HOOK = "backward hook"
_CONSTANT_ARGUMENTS = {
    functional.binary_cross_entropy: ["weight"],
    functional.binary_cross_entropy_with_logits: ["weight", "pos_weight"],
    functional.cross_entropy: ["weight"],
    functional.multi_margin_loss: ["weight"],
    functional.nll_loss: ["weight"],
    functional.soft_margin_loss: ["target"],
}
"""PyTorch refuses a gradient for these, and each input is traced as if it needed one."""


class TrainingMode(TorchFunctionMode):
    """While tracing, marks where gradients end, and spells out norms that track statistics."""

    def __init__(self) -> None:
        super().__init__()
        self.hooks: list[str] = []
        self._detached = DetachedCopies()

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if function in _DETACHING:
            return self._detached.of(args[0])
        if function is torch.Tensor.detach_:
            return args[0].copy_(stopped(args[0]))
        if function == torch.Tensor.data.__set__:
            with torch.no_grad():
                return self._detached.call(torch.Tensor.copy_, args, kwargs)
        if name in ("__get__", "__set__"):
            return function(*args, **kwargs)
        if function in (torch.autograd.grad, torch.autograd.backward, torch.Tensor.backward):
            raise UnsupportedError(
                "a forward pass cannot take a gradient; apply torch.autograd.grad to the "
                "compiled module's result"
            )
        if function is torch.Tensor.register_hook:
            self.hooks.append(_HOOK)
        if function in _CONSTANT_ARGUMENTS:
            given = inspect.signature(function).bind(*args, **kwargs).arguments
            fixed = (name for name in _CONSTANT_ARGUMENTS[function] if given.get(name) is not None)
            args, kwargs = (), given | {name: stopped(given[name]) for name in fixed}
        if function in _SPELT_OUT:
            (bound := inspect.signature(function).bind(*args, **kwargs)).apply_defaults()
            with self:
                if (result := _SPELT_OUT[function](**bound.arguments)) is not None:
                    return result
        result = self._detached.call(function, args, kwargs)
        if function is torch.normal:
            return stopped(result)  # The exporter's `mean + std * noise` would pass a gradient.
        if function is functional.scaled_dot_product_attention and result.is_contiguous():
            # The exporter's steps may pick kernels of different layouts, so that a view fails.
            return result.clone(memory_format=torch.contiguous_format)
        return result


def _embedding(
    input: torch.Tensor,
    weight: torch.Tensor,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    **options: Any,
) -> torch.Tensor | None:
    """The row that stands for padding gets no gradient, and `max_norm` has no part in any."""
    if padding_idx is None and max_norm is None:
        return None
    if max_norm is not None:
        torch.embedding_renorm_(weight.detach(), input, max_norm, norm_type)
    rows = functional.embedding(input, weight, **options)
    if padding_idx is None:
        return rows
    return torch.where((input == padding_idx % len(weight)).unsqueeze(-1), rows.detach(), rows)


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
    wide = at_least_f32(x)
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


def custom_backwards(module: torch.nn.Module, outputs: Iterable[torch.Tensor]) -> list[str]:
    """The module's hooks, and each `torch.autograd.Function` that a gradient would pass."""
    if any(part._backward_hooks for part in module.modules()):
        return [_HOOK]
    seen, pending = set(), [tensor.grad_fn for tensor in outputs]
    while pending:
        if (node := pending.pop()) is not None and node not in seen:
            seen.add(node)
            pending += (earlier for earlier, _ in node.next_functions)
    return sorted({node.name() for node in seen if isinstance(node, BackwardCFunction)})
