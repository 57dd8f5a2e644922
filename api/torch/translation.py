"""Keeps PyTorch's translation to ONNX from changing what an op means."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from tenon.dialects.errors import UnsupportedError
from tenon.torch import rounding
from tenon.torch.edges import AT_THE_EDGES, is_steep_at_zero, masked_attention, steep_norm
from tenon.torch.lacking import LACKING, argmax, first_maximum

_ATEN = torch.ops.aten

_DROPPED = {
    "allclose": "equal_nan",
    "avg_pool2d": "divisor_override",
    "avg_pool3d": "divisor_override",
    "embedding": "scale_grad_by_freq",
    "embedding_bag": "scale_grad_by_freq",
}
"""Each is harmless where it is false or None."""


def translatable(exported: Any) -> Any:
    """The exported program, with other ops in place of those that would be mistranslated."""
    table: dict[Any, Callable[..., Any]] = {}
    for op, arguments in _calls(exported):
        _refuse_dropped(op, arguments)
        table |= _decompositions(op, arguments)
    return exported.run_decompositions(table) if table else exported


def _calls(exported: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each op's name, which is the same if it works in place, and the arguments it is given."""
    # A stretch under `no_grad` or autocast is a graph of its own.
    for node in (node for part in exported.graph_module.modules() for node in part.graph.nodes):
        if schema := getattr(node.target, "_schema", None):
            args, kwargs = torch.fx.map_arg((node.args, node.kwargs), lambda n: n.meta.get("val"))
            named = zip((argument.name for argument in schema.arguments), args, strict=False)
            yield schema.name.removeprefix("aten::").rstrip("_"), dict(named) | kwargs


def _refuse_dropped(op: str, arguments: Mapping[str, Any]) -> None:
    if op in _DROPPED and arguments.get(_DROPPED[op]):
        raise UnsupportedError(f"PyTorch cannot export {op} with {_DROPPED[op]}")
    if (
        "batch_norm" in op
        and arguments.get("training")
        and arguments.get("running_mean") is not None
    ):
        raise UnsupportedError(
            f"PyTorch cannot export {op} in training; call functional.batch_norm"
        )
    if op == "multinomial" and arguments["num_samples"] > 1 and not arguments.get("replacement"):
        raise UnsupportedError("PyTorch cannot export multinomial without replacement")


def _decompositions(op: str, arguments: Mapping[str, Any]) -> dict[Any, Callable[..., Any]]:
    """Empty where the translation is right, since to decompose is to trace once more."""
    match op, arguments:
        case "cross_entropy_loss", {"target": target} if (
            arguments.get("label_smoothing") or target.is_floating_point()
        ):
            return _own_decomposition(_ATEN.cross_entropy_loss.default)
        case "scatter_reduce", {"reduce": "mean"}:
            return {_ATEN.scatter_reduce.two: _scatter_mean}
        case "linalg_vector_norm" | "linalg_norm", _ if is_steep_at_zero(arguments.get("ord")) or (
            arguments.get("keepdim") and not arguments.get("dim")
        ):
            table = _own_decomposition(_ATEN.linalg_norm.default)
            return table | {_ATEN.linalg_vector_norm.default: _vector_norm}
        case "cdist", {"p": order} if is_steep_at_zero(order):
            return LACKING[op] | {_ATEN.linalg_vector_norm.default: _vector_norm}
        case "squeeze", {"self": x, "dim": axes} if _unit_axes(x, axes) != _listed(axes):
            return dict.fromkeys([_ATEN.squeeze.dim, _ATEN.squeeze.dims], _squeeze)
        case "addbmm" | "addmv" | "baddbmm", {"beta": 0}:
            overload = getattr(_ATEN, op).default
            return {overload: partial(_without_addend, overload)}
        case "index_fill", {"value": torch.Tensor()}:
            return {_ATEN.index_fill.int_Tensor: _index_fill}
        case "floor_divide", _ if _has_floats(arguments):
            return {_ATEN.floor_divide.default: rounding.floor_divide}
        case "remainder", _ if _has_floats(arguments):
            overloads = (
                _ATEN.remainder.Tensor,
                _ATEN.remainder.Scalar,
                _ATEN.remainder.Scalar_Tensor,
            )
            return dict.fromkeys(overloads, rounding.remainder)
        case "div", {"rounding_mode": str()}:
            return {_ATEN.div.Tensor_mode: rounding.divide}
        case "mul" | "div", {"self": x, "other": number} if rounding.is_beyond_f16(x, number):
            overload = getattr(_ATEN, op).Tensor
            return {overload: partial(rounding.scale_in_f32, overload)}
        case "scaled_dot_product_attention", {"attn_mask": torch.Tensor()}:
            return {_ATEN.scaled_dot_product_attention.default: masked_attention}
        case "logit", {"eps": float()}:
            return {_ATEN.logit.default: _logit}
        case "max" | "min", {"self": x, "dim": _} if x.is_floating_point():
            return {_ATEN.max.dim: partial(_extreme, 1), _ATEN.min.dim: partial(_extreme, -1)}
        case "argmax" | "argmin", {"self": x} if x.is_floating_point():
            return {getattr(_ATEN, op).default: partial(_position, 1 if op == "argmax" else -1)}
        case "amax" | "amin", _ if not arguments.get("dim"):
            overload = getattr(_ATEN, op).default
            return {overload: partial(_over_all_axes, overload)}
    return LACKING.get(op) or AT_THE_EDGES.get(op, {})


def _has_floats(arguments: Mapping[str, Any]) -> bool:
    return any(
        x.is_floating_point() if torch.is_tensor(x) else isinstance(x, float)
        for x in arguments.values()
    )


def _own_decomposition(op: Any) -> dict[Any, Callable[..., Any]]:
    return {op: torch.export.default_decompositions()[op]}


def _scatter_mean(
    x: torch.Tensor, axis: int, index: torch.Tensor, updates: torch.Tensor, kind: str, **rest: Any
) -> Any:
    if kind != "mean":
        return NotImplemented
    total = x.scatter_reduce(axis, index, updates, "sum", **rest)
    count = torch.ones_like(x).scatter_reduce(axis, index, torch.ones_like(updates), "sum", **rest)
    return total / count if x.is_floating_point() else total // count


def _vector_norm(
    x: torch.Tensor, order: float = 2, axes: Any = None, keep: bool = False, **rest: Any
) -> Any:
    """The translation drops the axes of a norm of all, and may give zeros NaN for a gradient."""
    if is_steep_at_zero(order):
        return steep_norm(x.to(rest.get("dtype") or x.dtype), order, axes, keep)
    if axes is not None or not keep:
        return NotImplemented
    return torch.linalg.vector_norm(x, order, **rest).reshape([1] * x.ndim)


def _without_addend(op: Any, addend: torch.Tensor, *factors: torch.Tensor, **scales: float) -> Any:
    """With `beta=0` the addend is not read, so it may hold anything."""
    if scales.pop("beta", 1) != 0:
        return NotImplemented
    return op(torch.zeros_like(addend), *factors, **scales)


def _index_fill(
    x: torch.Tensor, axis: int, index: torch.Tensor, value: torch.Tensor
) -> torch.Tensor:
    """An index that repeats must not count twice in the value's gradient."""
    line = torch.atleast_1d(x).movedim(axis, -1)
    marks = line.new_zeros(line.shape[-1], dtype=torch.int32).index_fill(0, index, 1)
    return torch.where(marks > 0, value.to(x), line).movedim(-1, axis).reshape(x.shape)


def _logit(x: torch.Tensor, eps: float | None = None) -> Any:
    """The translation turns NaN into a number."""
    if eps is None:
        return NotImplemented
    return (
        x if eps < 0 else torch.where(x < eps, eps, torch.where(x > 1 - eps, 1 - eps, x))
    ).logit()


def _extreme(sign: int, x: torch.Tensor, *options: Any) -> Any:
    """The translation shares the gradient among equal values."""
    if not x.ndim or not x.is_floating_point():
        return NotImplemented
    values, positions = first_maximum(x * sign, *options)
    return values * sign, positions


def _position(sign: int, x: torch.Tensor, axis: int | None = None, keep: bool = False) -> Any:
    if not x.ndim or not x.is_floating_point():
        return NotImplemented
    if axis is None:
        return argmax(x.flatten() * sign, 0).reshape([1] * x.ndim * keep)
    best = argmax(x * sign, axis)
    return best if keep else best.squeeze(axis)


def _over_all_axes(op: Any, x: torch.Tensor, axes: Any = (), keep: bool = False) -> Any:
    return NotImplemented if axes else op(x.flatten(), [0]).reshape([1] * x.ndim * keep)


def _squeeze(x: torch.Tensor, axes: int | list[int]) -> torch.Tensor:
    """PyTorch leaves an axis that is not of size 1, where ONNX fails."""
    dropped = {axis % x.ndim for axis in _unit_axes(x, axes)}
    return x.view([size for axis, size in enumerate(x.shape) if axis not in dropped])


def _unit_axes(x: torch.Tensor, axes: int | list[int]) -> list[int]:
    return [axis for axis in _listed(axes) if x.ndim and statically_known_true(x.shape[axis] == 1)]


def _listed(axes: int | list[int]) -> list[int]:
    return [axes] if isinstance(axes, int) else list(axes)
