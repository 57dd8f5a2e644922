"""Fourier transforms, as matrix products."""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from tenon.dialects import dims
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import F32, DType
from tenon.dialects.errors import TenonError
from tenon.dialects.formulas import expm1, log1p
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.trigonometry import SinOp
from tenon.dialects.tenon.unary import AbsOp, FloorOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.axes import around_axis, by_axis, wrapped_axis
from tenon.formats.onnx_import.formulas import wide_float
from tenon.formats.onnx_import.node import Node, converts

MAX_DIRECT_LENGTH = 512
"""A longer transform is split by the factors of its length, so that its matrices stay small."""


class _Complex(NamedTuple):
    real: Tensor
    imaginary: Tensor | None
    """None is zero."""

    def map(self, function: Callable[[Tensor], Tensor]) -> "_Complex":
        return _Complex(function(self.real), self.imaginary and function(self.imaginary))

    def times(self, other: "_Complex", product: Callable[[Tensor, Tensor], Tensor]) -> "_Complex":
        assert other.imaginary is not None
        real, imaginary = product(self.real, other.real), product(self.real, other.imaginary)
        if self.imaginary is not None:
            real -= product(self.imaginary, other.imaginary)
            imaginary += product(self.imaginary, other.real)
        return _Complex(real, imaginary)

    def stacked(self) -> Tensor:
        parts = [part.unsqueeze(-1) for part in self if part is not None]
        return self.real.builder.concat(parts, self.real.rank)


def _unstacked(data: Tensor) -> _Complex:
    if data.dims[-1] not in (1, 2):
        raise TenonError("the last axis must have the fixed size 1 or 2")
    real = data.slice(-1, 0, 1).squeeze(-1)
    return _Complex(real, data.slice(-1, 1, 1).squeeze(-1) if data.dims[-1] == 2 else None)


def _sine(quarters: Tensor, length: Dim, dtype: DType) -> Tensor:
    """`sin(2 pi * quarters / (4 * length))`, from an angle that integers have made small."""
    phase = (quarters + length).apply(ModOp, 4 * length)
    folded = phase.minimum(4 * length - phase) - length
    return (folded.cast(dtype) / length * (math.pi / 2)).apply(SinOp)


def _twiddles(like: Tensor, rows: Dim, columns: Dim, length: Dim, sign: int) -> _Complex:
    """The matrix `exp(sign * 2 pi i * row * column / length)`."""
    builder, period = like.builder, dims.maximum(length, 1)
    quarters = builder.iota(period) * 4
    roots = _Complex(*(_sine(q, period, like.dtype) for q in (quarters + period, quarters * sign)))
    powers = (builder.iota(rows).unsqueeze(1) * builder.iota(columns)).apply(ModOp, period)
    return roots.map(lambda table: table.gather(powers, 0))


def _transform(signal: _Complex, bins: Dim, sign: int) -> _Complex:
    """The first `bins` terms of the transform along the last axis."""
    *batch, length = signal.real.dims
    if (rows := _largest_small_factor(length)) == 1:
        return signal.times(_twiddles(signal.real, length, bins, length, sign), operator.matmul)
    columns = dims.floor_div(length, rows)

    def swap(x: Tensor) -> Tensor:
        return x.move_axis(-1, -2)

    inner = _transform(signal.map(lambda x: swap(x.reshape([*batch, rows, columns]))), rows, sign)
    turned = inner.times(_twiddles(signal.real, columns, rows, length, sign), operator.mul)
    outer = _transform(turned.map(swap), columns, sign)
    return outer.map(lambda x: swap(x).reshape([*batch, length]).slice(-1, 0, bins))


def _largest_small_factor(length: Dim) -> int:
    if not isinstance(length, int) or length <= MAX_DIRECT_LENGTH:
        return 1
    return next(factor for factor in range(math.isqrt(length), 0, -1) if length % factor == 0)


def _resized(signal: Tensor, length: Dim) -> Tensor:
    kept = dims.minimum(signal.dims[-1], length)
    return signal.slice(-1, 0, kept).pad(-1, 0, length - kept)


@converts("DFT")
def dft(
    node: Node, data: Tensor, length: Tensor | None = None, axis: Tensor | None = None
) -> Tensor:
    chosen = node.dim(axis, "axis") if axis else node["axis"] if node.opset < 20 else -2
    chosen, outer = wrapped_axis(chosen, data.rank), data.dims[:-1]
    before, size, after = around_axis(outer, chosen)
    signal = _unstacked(wide_float(data)).map(
        lambda x: x.reshape([before, size, after]).move_axis(1, 2)
    )
    is_inverse, is_onesided = node["inverse"], node["onesided"]
    default = dims.maximum(2 * size - 2, 0) if is_inverse and is_onesided else size
    count = node.dim(length, "dft_length") if length else default
    half = dims.floor_div(count, 2) + 1
    if is_inverse and is_onesided:
        signal = signal.map(lambda x: _resized(x, half) * _multiplicities(x, count, half))
    bins = half if is_onesided and not is_inverse else count
    result = _transform(signal.map(lambda x: _resized(x, count)), bins, 1 if is_inverse else -1)
    if is_inverse:
        result = (_Complex(result.real, None) if is_onesided else result).map(lambda x: x / count)
    shape = by_axis(node.builder, [chosen], [bins], outer)
    return result.map(lambda x: x.move_axis(2, 1).reshape(shape)).stacked().cast(data.dtype)


def _multiplicities(like: Tensor, length: Dim, bins: Dim) -> Tensor:
    """How often each bin of a one-sided spectrum occurs in the whole one."""
    is_own_mirror = (like.builder.iota(bins) * 2).apply(ModOp, dims.maximum(length, 1)).equals(0)
    return 2 - is_own_mirror.cast(like.dtype)


@converts("STFT")
def stft(
    node: Node,
    data: Tensor,
    step: Tensor,
    window: Tensor | None = None,
    length: Tensor | None = None,
) -> Tensor:
    # PyTorch's exporters leave out the axis for the real and imaginary parts.
    signal = _unstacked(wide_float(data.unsqueeze(2) if data.rank == 2 else data))
    total, hop = data.dims[1], node.dim(step, "frame_step")
    size = window.dims[0] if window else node.dim(length, "frame_length") if length else total
    starts = node.builder.iota(dims.floor_div(total - size, hop) + 1) * hop
    frames = signal.map(lambda x: x.gather(starts.unsqueeze(1) + node.builder.iota(size), 1))
    if window is not None:
        frames = frames.map(lambda x: x * window.cast(x.dtype))
    bins = dims.floor_div(size, 2) + 1 if node["onesided"] else size
    return _transform(frames, bins, -1).stacked().cast(data.dtype)


@converts("MelWeightMatrix")
def mel_weights(
    node: Node, bands: Tensor, length: Tensor, rate: Tensor, lowest: Tensor, highest: Tensor
) -> Tensor:
    count, size = node.dim(bands, "num_mel_bins"), node.dim(length, "dft_length")
    low, high = (log1p(wide_float(hertz.reshape([])) / 700) for hertz in (lowest, highest))
    mels = node.builder.iota(count + 2).cast(low.dtype) * ((high - low) / (count + 2)) + low
    edges = (expm1(mels) * 700 * (size + 1) / rate.reshape([]).cast(low.dtype)).apply(FloorOp)
    left, centre, right = (edges.slice(0, start, count) for start in range(3))
    bins = node.builder.iota(dims.floor_div(size, 2) + 1).cast(low.dtype).unsqueeze(1)
    widths = (bins < centre).where(centre - left, right - centre)
    slope = 1 - (bins - centre).apply(AbsOp) / widths.maximum(1)
    return slope.maximum(0).cast(node.dtype("output_datatype", F32))
