"""Convolutions and pools: their own layers where those fit, and else gathers and products."""

import math

from tenon.dialects.dtypes import BF16, F32
from tenon.dialects.spatial import expansions, sliding
from tenon.dialects.spatial.numerics import neutral
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.convolution import ConvOp, ConvTransposeOp
from tenon.dialects.tenon.windows import FoldOp, PoolOp, UnfoldOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.layer import TRT_FLOATS, LayerOp
from tenon.dialects.trt.sliding import (
    MAX_POOLING_VOLUME,
    ConvolutionLayer,
    DeconvolutionLayer,
    PoolingLayer,
    is_strided_and_dilated,
    pads_itself,
)
from tenon.dialects.types import static_shape
from tenon.lowering.legalize import LOWERING


def _has_layer(data: Tensor) -> bool:
    return data.dtype in TRT_FLOATS and data.rank <= 5


def _has_filter_layer(data: Tensor, kernel: Tensor, bias: Tensor | None) -> bool:
    sizes = static_shape([data.dims[1], *kernel.dims, *(bias.dims if bias else ())])
    return _has_layer(data) and sizes is not None and 0 not in sizes


def _planar(window: Window) -> Window:
    """TensorRT slides over two axes at least, so a signal becomes an image of one row."""
    return Window([Slide(1), *window]) if len(window) == 1 else window


def _filter(
    layer: type[LayerOp],
    data: Tensor,
    kernel: Tensor,
    window: Window,
    groups: int,
    bias: Tensor | None,
) -> Tensor:
    row = [2] * (len(window) == 1)
    operands = filter(None, [kernel.unsqueeze(*row), bias])
    properties = _planar(window).properties()
    return data.unsqueeze(*row).apply(layer, *operands, groups=groups, **properties).squeeze(*row)


@LOWERING.on(ConvOp)
def conv(op: ConvOp, data: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    window = op.window(kernel.dims[2:])
    if _has_filter_layer(data, kernel, bias):
        return _filter(ConvolutionLayer, data, kernel, window, op.groups, bias)
    return sliding.biased(expansions.conv(data, kernel, window, op.groups), bias)


@LOWERING.on(ConvTransposeOp)
def conv_transpose(
    op: ConvTransposeOp, data: Tensor, kernel: Tensor, sizes: Tensor, bias: Tensor | None = None
) -> Tensor:
    window, wanted = op.window(kernel.dims[2:]), sizes.elements or ()
    if is_strided_and_dilated(window) or not _has_filter_layer(data, kernel, bias):
        result = expansions.conv_transpose(data, kernel, window, wanted, op.groups)
        return sliding.biased(result, bias)
    if op.groups > 1 and max(window.dilations) > 1:
        # The builder takes minutes over such a deconvolution with hundreds of groups.
        result = expansions.conv_transpose_as_conv(data, kernel, window, op.groups)
        return sliding.biased(result, bias)
    if data.dtype == BF16:
        # The builder fails on a deconvolution in this type.
        wide = data.cast(F32), kernel.cast(F32), window, wanted, op.groups, bias and bias.cast(F32)
        return sliding.conv_transpose(*wide).cast(BF16)
    if window.extents(data.dims[2:]) == wanted:
        return _filter(DeconvolutionLayer, data, kernel, window, op.groups, bias)
    return expansions.conv_transpose_without_slack(data, kernel, window, wanted, op.groups, bias)


@LOWERING.on(PoolOp)
def pool(op: PoolOp, data: Tensor, kernel: Tensor) -> Tensor:
    window = op.window(kernel.elements or ())
    taps = static_shape(window.kernel)
    is_plain = taps and math.prod(taps) < MAX_POOLING_VOLUME and set(window.dilations) == {1}
    if not (is_plain and _has_layer(data)) or expansions.needs_data_shares(window, op.kind):
        return expansions.pool(data, window, op.kind)
    if not pads_itself(window, op.kind):
        data = sliding.padded(data, window, neutral(op.kind, data.dtype))
        window = window.unpadded()
    row, window = [2] * (len(window) == 1), _planar(window)
    properties = {"kind": op.kind, "kernel": window.kernel, **window.properties()}
    return data.unsqueeze(*row).apply(PoolingLayer, **properties).squeeze(*row)


@LOWERING.on(UnfoldOp)
def unfold(op: UnfoldOp, data: Tensor, kernel: Tensor) -> Tensor:
    return expansions.unfold(data, op.window(kernel.elements or ()))


@LOWERING.on(FoldOp)
def fold(op: FoldOp, data: Tensor, sizes: Tensor) -> Tensor:
    return expansions.fold(data, op.own_window(), sizes.elements or ())
