"""Ops that PyTorch's exporter lacks, in terms of ops that it has and with PyTorch's gradients."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_ATEN = torch.ops.aten
_MOST_ROWS_FOR_DIFFERENCES = 25
"""Above it, PyTorch too takes Euclidean distances from a matrix product."""


def onnx_op(
    op: str, inputs: Sequence[Tensor], shape: Sequence[int], dtype: Any = None, **attributes: Any
) -> Tensor:
    """ONNX has the op, though perhaps not in the exporter's opset. Tenon reads it all the same."""
    given = [tensor.detach() for tensor in inputs]
    dtype = dtype or given[0].dtype
    return torch.onnx.ops.symbolic(op, given, attributes, dtype=dtype, shape=shape)


def _cumprod(x: Tensor, axis: int, dtype: torch.dtype | None = None) -> Tensor:
    x = x.to(dtype or (x.dtype if x.is_floating_point() else torch.int64))
    if x.is_complex() or not x.ndim:
        return NotImplemented if x.ndim else x.clone()
    return onnx_op("CumProd", [x, torch.scalar_tensor(axis, dtype=torch.int64)], x.shape)


def _grid_sample(x: Tensor, grid: Tensor, mode: int, padding: int, align_corners: bool) -> Tensor:
    return onnx_op(
        "GridSample",
        [x, grid],
        [*x.shape[:2], *grid.shape[1:-1]],
        mode=("linear", "nearest", "cubic")[mode],
        padding_mode=("zeros", "border", "reflection")[padding],
        align_corners=int(align_corners),
    )


def _cdist(lhs: Tensor, rhs: Tensor, p: float = 2, mode: int | None = None) -> Tensor:
    def is_large() -> bool:
        return any(x.shape[-2] > _MOST_ROWS_FOR_DIFFERENCES for x in (lhs, rhs))

    if p != 2 or not (mode == 1 if mode else is_large()):
        return torch.linalg.vector_norm(lhs.unsqueeze(-2) - rhs.unsqueeze(-3), p, -1)
    left, right = (x.square().sum(-1, keepdim=True) for x in (lhs, rhs))
    squares = left + right.mT - 2 * lhs @ rhs.mT
    coincide = squares <= 0
    return squares.masked_fill(coincide, 1).sqrt().masked_fill(coincide, 0)


def _windows(x: Tensor, counts: Sequence[int]) -> Tensor:
    """The windows of an adaptive pool, along a new last axis. A short one repeats its end."""
    first = x.ndim - len(counts)
    for axis, count in reversed(list(enumerate(counts, first))):
        size = x.shape[axis]
        if size % count:
            steps = torch.arange(count + 1, device=x.device)[:, None] * size
            starts, lasts = steps[:-1] // count, (steps[1:] - 1) // count
            positions = starts + torch.arange(size // count + 2, device=x.device)
            x = x.index_select(axis, positions.minimum(lasts).flatten())
        x = x.unflatten(axis, (count, x.shape[axis] // count))
    order = [*range(first), *range(first, x.ndim, 2), *range(first + 1, x.ndim, 2)]
    return x.permute(order).flatten(first + len(counts))


def _adaptive_max_pool(x: Tensor, counts: Sequence[int]) -> tuple[Tensor, Tensor]:
    sizes, windows = x.shape[-len(counts) :], _windows(x, counts)
    positions = _windows(torch.arange(math.prod(sizes), device=x.device).view(sizes), counts)
    values, best = first_maximum(windows, -1)
    return values, positions.expand_as(windows).gather(-1, best[..., None]).squeeze(-1)


def argmax(x: Tensor, axis: int) -> Tensor:
    """The first NaN comes before any number, which ONNX leaves open. The axis is kept."""
    is_nan, shape = x != x, list(x.shape)
    shape[axis] = 1
    keys = torch.where(is_nan.any(axis, keepdim=True), is_nan.to(x.dtype), x)
    return onnx_op("ArgMax", [keys], shape, torch.int64, axis=axis % x.ndim, keepdims=1)


def first_maximum(x: Tensor, axis: int, keep: bool = False) -> tuple[Tensor, Tensor]:
    """The value and its position. Of equal values, only that one gets a gradient."""
    best = argmax(x, axis)
    positions = torch.arange(x.shape[axis], device=x.device).view(-1, *[1] * (~axis % x.ndim))
    values = x.masked_fill(positions != best, 0).sum(axis, keep)
    return values, best if keep else best.squeeze(axis)


def _adaptive_avg_pool3d(x: Tensor, counts: Sequence[int]) -> Tensor:
    depth, *plane = counts
    planes = functional.adaptive_avg_pool2d(x.flatten(0, -3), (plane[0], plane[1]))
    columns = planes.reshape(-1, x.shape[-3], math.prod(plane))
    return functional.adaptive_avg_pool2d(columns, (depth, None)).reshape(*x.shape[:-3], *counts)


def _segments(ends: Tensor, length: int) -> Tensor:
    """For each position, how many of the ends lie at or before it."""
    marks = ends.new_zeros(length + 1).scatter_add(0, ends.long(), torch.ones_like(ends))
    return marks.cumsum(0, dtype=ends.dtype)[:length]


def _repeated_positions(repeats: Tensor, output_size: int | None = None) -> Tensor:
    length: Any = repeats.sum().item() if output_size is None else output_size
    torch._check(length >= 0)
    return _segments(repeats.cumsum(0, dtype=repeats.dtype), length)


def _repeat_each(
    x: Tensor, repeats: Tensor, axis: int | None = None, output_size: int | None = None
) -> Tensor:
    x, axis = (x.flatten(), 0) if axis is None else (x, axis)
    return x.index_select(axis, _repeated_positions(repeats.expand(x.shape[axis]), output_size))


def _embedding_bag(
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    scale_by_frequency: bool = False,
    mode: int = 0,
    sparse: bool = False,
    factors: Tensor | None = None,
    has_last_offset: bool = False,
    padding: int | None = None,
) -> tuple[Tensor, ...]:
    """Padding goes to one more bag. Only PyTorch's own backward pass reads the later results."""
    count, kind = offsets.shape[0] - has_last_offset, ("sum", "mean", "amax")[mode]
    bags = _segments(offsets[1:].long(), ids.shape[0])[:, None]
    if padding is not None:
        bags = bags.masked_fill(ids[:, None] == padding % table.shape[0], count)
    rows = functional.embedding(ids, table)
    rows = rows if factors is None else rows * factors[:, None]
    empty, places = table.new_zeros(count + 1, table.shape[1]), bags.expand_as(rows)
    if kind == "amax":
        result = empty.scatter_reduce(0, places, rows, kind, include_self=False)
    else:
        result = empty.scatter_add(0, places, rows)
    if kind == "mean":
        sizes = bags.new_zeros(count + 1, 1).scatter_add(0, bags, torch.ones_like(bags))
        result = result / sizes.clamp(min=1)
    return result[:count], *(offsets.clone() for _ in range(3))


def _masked_select(x: Tensor, mask: Tensor) -> Tensor:
    x, mask = torch.broadcast_tensors(x, mask)
    return x.flatten().index_select(0, mask.flatten().nonzero()[:, 0])


def _sort(x: Tensor, stable: bool, dim: int = -1, descending: bool = False) -> Any:
    """ONNX's order is always stable."""
    return tuple(x.sort(dim, descending))


def _kthvalue(x: Tensor, k: int, axis: int = -1, keep: bool = False) -> tuple[Tensor, ...]:
    if not x.ndim:
        return x.clone(), torch.zeros_like(x, dtype=torch.int64)
    return tuple(t.narrow(axis, k - 1, 1) if keep else t.select(axis, k - 1) for t in x.sort(axis))


def _median_along(x: Tensor, axis: int, keep: bool = False) -> tuple[Tensor, ...]:
    if not x.ndim:
        return _kthvalue(x, 1)
    _, middle = _kthvalue(x, (x.shape[axis] + 1) // 2, axis, keep=True)
    is_nan = x != x
    middle = torch.where(is_nan.any(axis, True), is_nan.int().argmax(axis, True), middle)
    return tuple(t if keep else t.squeeze(axis) for t in (x.gather(axis, middle), middle))


def _median(x: Tensor) -> Tensor:
    """All elements that equal it share the gradient."""
    middle, _ = _median_along(flat := x.flatten(), 0)
    return flat.masked_fill(flat > middle, -math.inf).amax(0) if x.is_floating_point() else middle


def _ignoring_nan(choose: Callable[..., Tensor], lhs: Tensor, rhs: Tensor) -> Tensor:
    return choose(lhs.where(lhs == lhs, rhs), rhs.where(rhs == rhs, lhs))


LACKING: dict[str, dict[Any, Callable[..., Any]]] = {
    "adaptive_avg_pool3d": {_ATEN.adaptive_avg_pool3d.default: _adaptive_avg_pool3d},
    "adaptive_max_pool1d": {_ATEN.adaptive_max_pool1d.default: _adaptive_max_pool},
    "adaptive_max_pool2d": {_ATEN.adaptive_max_pool2d.default: _adaptive_max_pool},
    "adaptive_max_pool3d": {_ATEN.adaptive_max_pool3d.default: _adaptive_max_pool},
    "argsort": {_ATEN.argsort.stable: lambda x, **options: _sort(x, **options)[1]},
    "cdist": {_ATEN.cdist.default: _cdist},
    "cumprod": {_ATEN.cumprod.default: _cumprod},
    "embedding_bag": dict.fromkeys(
        [_ATEN.embedding_bag.default, _ATEN.embedding_bag.padding_idx], _embedding_bag
    ),
    "fmax": {_ATEN.fmax.default: partial(_ignoring_nan, torch.maximum)},
    "fmin": {_ATEN.fmin.default: partial(_ignoring_nan, torch.minimum)},
    "grid_sampler_3d": {_ATEN.grid_sampler_3d.default: _grid_sample},
    "kthvalue": {_ATEN.kthvalue.default: _kthvalue},
    "masked_select": {_ATEN.masked_select.default: _masked_select},
    "median": {_ATEN.median.default: _median, _ATEN.median.dim: _median_along},
    "repeat_interleave": {
        _ATEN.repeat_interleave.Tensor: _repeated_positions,
        _ATEN.repeat_interleave.self_Tensor: _repeat_each,
    },
    "sort": {_ATEN.sort.stable: _sort},
}
"""By the name of the op that needs them."""
