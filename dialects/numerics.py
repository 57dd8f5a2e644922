"""NumPy functions that ops of both dialects mean."""

import math
from collections.abc import Callable, Iterable
from functools import wraps

import numpy as np

from tenon.dialects.dtypes import F32, FLOATS, Array, extremes, widened
from tenon.dialects.errors import TenonError

_BLOCK = 1 << 15
_FEW_ELEMENTS = 2048
_SHORT_SUM = 8
_ATANH_OF_ERF = (
    1.41894121e-07,
    -5.66903578e-06,
    8.76399212e-05,
    -0.000619789731,
    -0.000191826717,
    0.102769055,
    1.12837927,
)
"""A minimax fit of `atanh(erf(x)) / x` in `x * x`. In f32, erf's relative error is below 3e-7."""


def _in_blocks(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """Makes an elementwise function of many steps keep its temporaries in the CPU's cache."""

    @wraps(function)
    def blocked(x: Array) -> Array:
        if x.size <= _BLOCK:
            return function(x)
        flat, result = x.ravel(), np.empty(x.size, x.dtype)
        for start in range(0, x.size, _BLOCK):
            result[start : start + _BLOCK] = function(flat[start : start + _BLOCK])
        return result.reshape(x.shape)

    return blocked


@_in_blocks
def erf(x: Array) -> Array:
    if x.dtype != F32:
        from scipy import special

        return special.erf(x)
    # NumPy's tanh is vectorized, and SciPy's erf is not.
    square = x * x
    polynomial = square * _ATANH_OF_ERF[0]
    for coefficient in _ATANH_OF_ERF[1:-1]:
        polynomial += coefficient
        polynomial *= square
    return np.tanh((polynomial + _ATANH_OF_ERF[-1]) * x)


@_in_blocks
def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


@_in_blocks
def silu(x: Array) -> Array:
    return x * sigmoid(x)


@_in_blocks
def softplus(x: Array) -> Array:
    return relu(x) + np.log1p(np.exp(-np.abs(x)))


def relu(x: Array) -> Array:
    # NumPy's maximum is vectorized only between two arrays.
    return np.maximum(x, np.zeros(x.shape[-2 if x.ndim > 2 else -1 :], x.dtype))


def select(condition: Array, on_true: Array, on_false: Array) -> Array:
    """By arithmetic on the bits, since `np.where` branches on each element, and guesses wrong."""
    if condition.size < _FEW_ELEMENTS:
        return np.where(condition, on_true, on_false)
    bits = np.dtype(f"u{on_true.itemsize}")
    result = np.empty(np.broadcast(condition, on_true, on_false).shape, bits)
    np.bitwise_xor(on_true.view(bits), on_false.view(bits), out=result)
    result *= condition
    result ^= on_false.view(bits)
    return result.view(on_true.dtype)


@_in_blocks
def gelu_erf(x: Array) -> Array:
    return 0.5 * x * (1 + erf(x * math.sqrt(0.5)))


GELU_CUBIC = 0.044715


@_in_blocks
def gelu_tanh(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + GELU_CUBIC * x * x * x)))


def divide(lhs: Array, rhs: Array) -> Array:
    """Integers round toward zero."""
    return lhs / rhs if lhs.dtype in FLOATS else (lhs - np.fmod(lhs, rhs)) // rhs


def power(base: Array, exponent: Array) -> Array:
    """A negative power of an integer rounds toward zero."""
    if base.dtype in FLOATS:
        if exponent.size != 1 or not exponent.item().is_integer():
            return np.power(base, exponent)
        # NumPy's power is vectorized only for positive bases.
        magnitude = np.power(np.abs(base), exponent)
        return np.copysign(magnitude, base) if exponent.item() % 2 else magnitude
    magnitude = np.power(base, np.abs(exponent))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, magnitude)


def reduce(x: Array, kind: str, axes: tuple[int, ...], keepdims: bool) -> Array:
    x = widened(x)
    if kind in ("max", "min"):
        lowest, highest = extremes(x.dtype)
        pick, initial = (np.maximum, lowest) if kind == "max" else (np.minimum, highest)
        return pick.reduce(x, axes, keepdims=keepdims, initial=initial)
    if kind == "prod":
        return np.multiply.reduce(x, axes, x.dtype, keepdims=keepdims)
    total = _sum(x, axes, keepdims)
    if kind == "sum":
        return total
    return divide(total, np.array(math.prod(x.shape[axis] for axis in axes), x.dtype))


def _sum(x: Array, axes: tuple[int, ...], keepdims: bool) -> Array:
    """NumPy's own sum is slow along a short last axis, such as one of coordinates."""
    if x.size > _FEW_ELEMENTS and axes == (x.ndim - 1,) and x.shape[-1] < _SHORT_SUM:
        total = np.zeros(x.shape[:-1], x.dtype)
        for column in np.moveaxis(x, -1, 0):
            total += column
        return total[..., None] if keepdims else total
    return np.add.reduce(x, axes, x.dtype, keepdims=keepdims)


def cumulative_sum(x: Array, axis: int, exclusive: bool, reverse: bool) -> Array:
    ordered = np.moveaxis(widened(x), axis, 0)[:: -1 if reverse else 1]
    sums = np.cumsum(ordered, 0, ordered.dtype)
    if exclusive:
        sums = np.concatenate([np.zeros_like(sums[:1]), sums[:-1]])
    return np.moveaxis(sums[:: -1 if reverse else 1], 0, axis)


def softmax(x: Array, axis: int) -> Array:
    x = widened(x)
    weights = x - x.max(axis, keepdims=True, initial=-np.inf)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis, keepdims=True)
    return weights


def log_softmax(x: Array, axis: int) -> Array:
    x = widened(x)
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    is_peak = shifted == 0
    ties = is_peak.sum(axis, x.dtype, keepdims=True) - 1
    return shifted - np.log1p((np.exp(shifted) - is_peak).sum(axis, keepdims=True) + ties)


def layer_norm(x: Array, scale: Array, bias: Array, axes: tuple[int, ...], epsilon: float) -> Array:
    x = widened(x)
    centred = x - reduce(x, "mean", axes, keepdims=True)
    centred /= np.sqrt(reduce(centred * centred, "mean", axes, keepdims=True) + epsilon)
    centred *= widened(scale)
    centred += widened(bias)
    return centred


def matmul(lhs: Array, rhs: Array, transpose_lhs: bool, transpose_rhs: bool) -> Array:
    lhs, rhs = widened(lhs), widened(rhs)
    lhs = lhs.mT if transpose_lhs else lhs
    rhs = rhs.mT if transpose_rhs else rhs
    if lhs.ndim >= rhs.ndim and math.prod(rhs.shape[:-2]) == 1:
        # One large product is much faster than NumPy's loop over the batch.
        rows = lhs.reshape(math.prod(lhs.shape[:-1]), lhs.shape[-1])
        return (rows @ rhs.reshape(rhs.shape[-2:])).reshape(*lhs.shape[:-1], rhs.shape[-1])
    return lhs @ rhs


def check_indices(indices: Array, size: int, allow_negative: bool = True) -> None:
    ends = (indices.min(), indices.max()) if indices.size > 1 else indices.flat
    _check_ends(ends, -size if allow_negative else 0, size)


def _check_ends(ends: Iterable[int], lowest: int, size: int) -> None:
    for index in ends:
        if not lowest <= index < size:
            raise TenonError(f"index {index} is out of range for an axis of size {size}")


def index_tuple(data: Array, indices: Array, allow_negative: bool = True) -> tuple[Array, ...]:
    """The NumPy index for tuples along the last axis of `indices`."""
    columns = tuple(np.moveaxis(indices, -1, 0))
    for column, size in zip(columns, data.shape, strict=False):
        check_indices(column, size, allow_negative)
    return columns


def reduce_at(function: np.ufunc, target: Array, index: tuple[Array, ...], updates: Array) -> None:
    """`function.at` on a contiguous target, in the one form that NumPy has a fast loop for."""
    if not updates.size:
        return
    width = math.prod(target.shape[len(index) :])
    starts = np.ravel_multi_index(index, target.shape[: len(index)], mode="wrap").ravel() * width
    rows, offsets, step = updates.reshape(-1, width), np.arange(width), max(_BLOCK // width, 1)
    for first in range(0, len(rows), step):
        places = starts[first : first + step, None] + offsets
        function.at(target.reshape(-1), places.ravel(), rows[first : first + step].ravel())


def element_index(
    data: Array, indices: Array, axis: int, allow_negative: bool = True
) -> tuple[Array, ...]:
    """The NumPy index that takes `indices` along `axis`, and each own position elsewhere."""
    check_indices(indices, data.shape[axis], allow_negative)
    positions = np.indices(indices.shape, sparse=True)
    return (*positions[:axis], indices, *positions[axis + 1 :])


def strided_window(start: int, size: int, step: int, length: int) -> slice | Array:
    """The NumPy index for `size` positions from `start` on, which must all exist."""
    if size < 0:
        raise TenonError(f"a slice cannot have {size} elements")
    if size == 0:
        return slice(0, 0)
    last = start + (size - 1) * step
    _check_ends(sorted((start, last)), 0, length)
    if step == 0:
        return np.full(size, start)
    stop = last + (1 if step > 0 else -1)
    return slice(start, stop if stop >= 0 else None, step)
