"""Sliding windows in NumPy."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from tenon.dialects.dtypes import Array, DType, extremes, widened
from tenon.dialects.errors import TenonError
from tenon.dialects.spatial.window import ONE_POSITION_EACH, WINDOW_MUST_FIT, Slide, Window

COLUMN_BLOCK = 1 << 19
"""A convolution unfolds about this many elements at a time, whatever the size of its input."""
SHORT_AXIS = 16
_MOST_SPREAD = 4
"""With strides of a larger product, multiplying the zeros between the data costs too much."""


def _numbers(dims: Sequence[Any]) -> tuple[int, ...]:
    return tuple(map(int, dims))


def _padded(data: Array, window: Window, fill: Any = 0) -> Array:
    if not any(window.pads):
        return data
    axes = list(zip(window, data.shape[2:], strict=True))
    shape = (*data.shape[:2], *(slide.before + size + slide.after for slide, size in axes))
    result = np.full(shape, fill, data.dtype)
    _interior(result, window)[...] = data
    return result


def _interior(padded: Array, window: Window) -> Array:
    return padded[..., *(slice(slide.before, -slide.after or None) for slide in window)]


def _windows(padded: Array, window: Window) -> Array:
    """A view of `[batch, channels, *kernel, *counts]`."""
    counts = _numbers(window.unpadded().counts(padded.shape[2:]))
    if min(counts) < 1:
        raise TenonError(WINDOW_MUST_FIT)
    steps = zip(padded.strides[2:] * 2, window.dilations + window.strides, strict=True)
    strides = (*padded.strides[:2], *(size * step for size, step in steps))
    return as_strided(padded, (*padded.shape[:2], *_numbers(window.kernel), *counts), strides)


def unfold(data: Array, window: Window) -> Array:
    return _windows(_padded(data, window), window)


def fold(columns: Array, window: Window, sizes: Sequence[int]) -> Array:
    columns = widened(columns)
    total = _blank(columns, columns.shape[1], window, sizes)
    _add_windows(_windows(total, window), columns)
    return _interior(total, window)


def _blank(data: Array, channels: int, window: Window, sizes: Sequence[int]) -> Array:
    """The padded zeros into which a window is added for each position of `data`."""
    if window.counts(sizes) != data.shape[-len(window) :]:
        raise TenonError(ONE_POSITION_EACH)
    padded = (s.before + size + s.after for s, size in zip(window, sizes, strict=True))
    return np.zeros((len(data), channels, *padded), data.dtype)


def _add_windows(target: Array, columns: Array) -> None:
    """Windows overlap in `target`, so each step adds either one tap of all, or all of one."""
    rank = columns.ndim // 2 - 1
    stepped = [min(axis, axis + rank, key=columns.shape.__getitem__) for axis in range(2, 2 + rank)]
    target, columns = (np.moveaxis(array, stepped, range(rank)) for array in (target, columns))
    for index in np.ndindex(columns.shape[:rank]):
        target[index] += columns[index]


def neutral(kind: str, dtype: DType) -> Any:
    """What the padding of a pool reads as."""
    return extremes(dtype)[0] if kind == "max" else 0


def pool(data: Array, window: Window, kind: str) -> Array:
    """Pools one axis at a time, which takes the sum of the kernel's sizes and not their product."""
    data = widened(data)
    if kind == "data_mean":
        ones = np.ones((1, 1, *data.shape[2:]), data.dtype)
        return pool(data, window, "mean") / pool(ones, window, "mean")
    combine = np.maximum if kind == "max" else np.add
    data = _padded(data, window, neutral(kind, data.dtype))
    for axis in range(len(window)):
        windows = _windows(data, window.along(axis))
        taps = np.moveaxis(windows, 2 + axis, 0).squeeze(tuple(range(3, 2 + len(window))))
        # NumPy's own reduction is slow along a short axis.
        data = reduce(combine, taps) if len(taps) <= SHORT_AXIS else combine.reduce(taps)
    return data if kind == "max" else data / math.prod(_numbers(window.kernel))


def _blocks(windows: Array) -> Iterator[tuple[slice, slice]]:
    """Ranges of the batch and of the first spatial axis that cut `windows` into small pieces."""
    batch, rows = len(windows), windows.shape[windows.ndim // 2 + 1]
    rows_at_once = max(COLUMN_BLOCK * batch * rows // max(windows.size, 1), 1)
    images_at_once = max(rows_at_once // rows, 1)
    for image in range(0, batch, images_at_once):
        for row in range(0, rows, rows_at_once):
            yield slice(image, image + images_at_once), slice(row, row + rows_at_once)


def _grouped(array: Array, groups: int, rank: int) -> Array:
    """As `[batch, groups, rows, positions]`, where the last `rank` axes hold the positions."""
    rows, positions = math.prod(array.shape[1:-rank]), math.prod(array.shape[-rank:])
    return array.reshape(len(array), groups, rows // groups, positions)


def _matrices(kernel: Array, groups: int) -> Array:
    return widened(kernel).reshape(groups, len(kernel) // groups, math.prod(kernel.shape[1:]))


def _add_bias(result: Array, bias: Array | None) -> Array:
    if bias is not None:
        result += widened(bias).reshape(len(bias), *[1] * (result.ndim - 2))
    return result


def _is_depthwise(kernel: Array, groups: int) -> bool:
    return kernel.shape[:2] == (groups, 1)


def _along_channels(data: Array, kernel: Array, window: Window) -> Array:
    """A depthwise convolution whose innermost loop is over the channels, with no unfolded copy."""
    data, kernel = (np.moveaxis(array, axis, -1) for array, axis in ((data, 1), (kernel[:, 0], 0)))
    padded = np.pad(data, [(0, 0), *((slide.before, slide.after) for slide in window), (0, 0)])
    windows = _windows(np.moveaxis(padded, -1, 1), window)
    taps, positions = range(2, 2 + len(window)), range(2 + len(window), windows.ndim)
    operands = windows, range(windows.ndim), np.ascontiguousarray(kernel), [*taps, 1]
    return np.ascontiguousarray(np.einsum(*operands, [0, 1, *positions]))


def conv(data: Array, kernel: Array, bias: Array | None, window: Window, groups: int) -> Array:
    if _is_depthwise(kernel, groups) and groups > data.shape[-1]:
        return _add_bias(_along_channels(widened(data), widened(kernel), window), bias)
    rank, matrices = len(window), _matrices(kernel, groups)
    windows = unfold(widened(data), window)
    result = np.empty((len(data), len(kernel), *windows.shape[-rank:]), matrices.dtype)
    for images, rows in _blocks(windows):
        # For a kernel of one tap and no stride, this is a view of the data.
        columns = _grouped(windows[images, *[slice(None)] * (1 + rank), rows], groups, rank)
        np.matmul(matrices, columns, out=_grouped(result[images, :, rows], groups, rank))
    return _add_bias(result, bias)


def _by_flipped_kernel(
    data: Array, kernel: Array, bias: Array | None, window: Window, padded_sizes: Sequence[int]
) -> Array:
    """A depthwise transpose as a convolution of the data among zeros, so for a finite kernel."""
    reaches = _numbers([slide.span - 1 for slide in window])
    spread = np.zeros((*data.shape[:2], *np.add(padded_sizes, reaches)), data.dtype)
    places = zip(reaches, data.shape[2:], window.strides, strict=True)
    index = [slice(first, first + count * step, step) for first, count, step in places]
    spread[:, :, *index] = data
    sliding = Window(Slide(slide.taps, dilation=slide.dilation) for slide in window)
    flipped = np.ascontiguousarray(np.flip(kernel, tuple(range(2, kernel.ndim))))
    return conv(_interior(spread, window), flipped, bias, sliding, len(kernel))


def conv_transpose(
    data: Array,
    kernel: Array,
    bias: Array | None,
    window: Window,
    groups: int,
    sizes: Sequence[int],
) -> Array:
    rank, matrices, data = len(window), _matrices(kernel, groups).mT, widened(data)
    total = _blank(data, kernel.shape[1] * groups, window, sizes)
    spreads_little = min(sizes) > 0 and math.prod(window.strides) <= _MOST_SPREAD
    if _is_depthwise(kernel, groups) and spreads_little and np.isfinite(kernel).all():
        return _by_flipped_kernel(data, kernel, bias, window, total.shape[2:])
    windows = _windows(total, window)
    for images, rows in _blocks(windows):
        target = windows[images, *[slice(None)] * (1 + rank), rows]
        columns = matrices @ _grouped(data[images, :, rows], groups, rank)
        _add_windows(target, columns.reshape(target.shape))
    return _add_bias(_interior(total, window), bias)
