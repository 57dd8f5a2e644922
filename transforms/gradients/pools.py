"""Pools. Where windows overlap much, the gradient avoids a tensor with every tap of each."""

import math

from tenon.dialects.dims import Shape, typical_size
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.windows import PoolOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.transforms.backward import GRADIENTS, Step


@GRADIENTS.on(PoolOp)
def pool(step: Step[PoolOp], data: Tensor, kernel: Tensor) -> Tensor:
    window = step.op.window(kernel.elements or ())
    if step.op.kind == "max":
        return _of_maxima(data, step.result, step.cotangent, window)
    cotangent = step.cotangent
    if step.op.kind == "data_mean":
        cotangent = sliding.over_data_shares(cotangent, window, data.dims[2:])
    return _of_means(data, cotangent, window)


def _of_maxima(data: Tensor, maxima: Tensor, cotangent: Tensor, window: Window) -> Tensor:
    """As in PyTorch, the first of several equal maxima takes the whole cotangent.

    That is the first in the first row that has one, so the axes can go one at a time.
    """
    overlaps = _overlaps(window, data.dims[2:], maxima.dims[2:])
    by_axis = math.prod(overlaps) > sum(overlaps)
    stages = [window.along(axis) for axis in reversed(range(len(window)))] if by_axis else [window]
    sources = [data]
    for stage in stages[:-1]:
        sources.append(sliding.pool(sources[-1], stage, "max"))
    for stage, source in zip(stages[::-1], sources[::-1], strict=True):
        numbers = sliding.numbered_positions(source)
        chosen = sliding.locate_maxima(source, numbers, maxima, stage)
        shares = sliding.unfold(numbers, stage).equals(chosen).where(_per_window(cotangent), 0)
        cotangent, maxima = sliding.fold(shares, stage, source.dims[2:]), source
    return cotangent


def _of_means(data: Tensor, cotangent: Tensor, window: Window) -> Tensor:
    sizes, counts = data.dims[2:], cotangent.dims[2:]
    is_dense = 2 * typical_size(volume(counts)) >= typical_size(volume(sizes))
    if is_dense and all(map(_has_transpose, window)):
        return sliding.pool(cotangent, window.transposed(), "mean")
    shares = _per_window(cotangent) / volume(window.kernel)
    return sliding.fold(
        shares.broadcast_to([*data.dims[:2], *window.kernel, *counts]), window, sizes
    )


def _per_window(cotangent: Tensor) -> Tensor:
    """Shaped to broadcast against the taps."""
    return cotangent.unsqueeze(*sliding.spatial_axes(cotangent))


def _overlaps(window: Window, sizes: Shape, counts: Shape) -> list[float]:
    """For each axis, about how many windows hold a position."""
    triples = zip(window.kernel, counts, sizes, strict=True)
    return [
        typical_size(taps * count) / max(typical_size(size), 1) for taps, count, size in triples
    ]


def _has_transpose(slide: Slide) -> bool:
    """Whether the windows that hold a position are themselves a window."""
    span = slide.span
    return slide.stride == 1 and isinstance(span, int) and max(slide.before, slide.after) < span
