"""Layers that slide a window of a fixed size over two or three spatial axes."""

import math
from typing import ClassVar

from xdsl.ir import SSAValue
from xdsl.irdl import operand_def, opt_operand_def

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import BF16, Array
from tenon.dialects.properties import ints_prop
from tenon.dialects.spatial import numerics
from tenon.dialects.spatial.window import Window
from tenon.dialects.tenon.convolution import AnyConvOp, FilteringOp
from tenon.dialects.tenon.windows import AnyPoolOp
from tenon.dialects.trt.layer import TRT_FLOATS, LayerOp
from tenon.dialects.types import Spec, dims_of, rank_of, static_shape

MAX_POOLING_VOLUME = 100_000


def _check_rank(check: Check, data: SSAValue) -> None:
    check.that(rank_of(data) in (4, 5), "needs two or three spatial axes")


def _check_filter(check: Check, data: SSAValue, kernel: SSAValue, bias: SSAValue | None) -> None:
    _check_rank(check, data)
    sizes = static_shape([*dims_of(data)[1:2], *dims_of(kernel), *(dims_of(bias) if bias else ())])
    check.that(sizes is not None and 0 not in sizes, "needs fixed channels and a fixed kernel size")


@tensor_op
class ConvolutionLayer(LayerOp, AnyConvOp):
    """`IConvolutionLayer`. The kernel and the bias may be constants or tensors."""

    name = "trt.convolution"

    DTYPES: ClassVar = TRT_FLOATS

    def shape_rule(self, check: Check) -> Spec:
        _check_filter(check, self.data, self.kernel, self.bias)
        return AnyConvOp.shape_rule(self, check)


def is_strided_and_dilated(window: Window) -> bool:
    return max(window.strides) > 1 and max(window.dilations) > 1


@tensor_op
class DeconvolutionLayer(LayerOp, FilteringOp):
    """`IDeconvolutionLayer`: the result ends with the last window, less the padding."""

    name = "trt.deconvolution"

    DTYPES: ClassVar = TRT_FLOATS - {BF16}

    data = operand_def()
    kernel = operand_def()
    bias = opt_operand_def()

    def shape_rule(self, check: Check) -> Spec:
        _check_filter(check, self.data, self.kernel, self.bias)
        check.that(rank_of(self.kernel) == rank_of(self.data), "the ranks must match")
        window = self.checked_window(check, dims_of(self.kernel)[2:])
        check.that(not is_strided_and_dilated(window), "takes strides or dilations, but not both")
        sizes = window.extents(dims_of(self.data)[2:])
        for size in sizes:
            check.at_most(1, size, "the padding must leave something of the result")
        return self.filtered(check, (self.data, self.kernel, self.bias), sizes, transposed=True)

    def evaluate(self, data: Array, kernel: Array, bias: Array | None = None) -> Array:
        window = self.window(kernel.shape[2:])
        sizes = static_shape(window.extents(data.shape[2:])) or ()
        return numerics.conv_transpose(data, kernel, bias, window, self.groups, sizes)


def pads_itself(window: Window, kind: str) -> bool:
    """Whether the pooling layer takes this padding. A `mean` takes it only if it is symmetric."""
    is_symmetric = all(slide.before == slide.after for slide in window)
    return window.has_narrow_pads() and (kind != "mean" or is_symmetric)


@tensor_op
class PoolingLayer(LayerOp, AnyPoolOp):
    """`IPoolingLayer`, rounding down. A `mean` counts the padding, and a `data_mean` does not."""

    name = "trt.pooling"

    DTYPES: ClassVar = TRT_FLOATS

    data = operand_def()
    kernel = ints_prop()

    def shape_rule(self, check: Check) -> Spec:
        _check_rank(check, self.data)
        spec = self.pooled(check, self.data, self.kernel)
        check.that(not self.dilations, "has no dilations")
        check.that(math.prod(self.kernel) < MAX_POOLING_VOLUME, "the window is too large")
        fits = pads_itself(self.window(self.kernel), self.kind)
        check.that(fits, "the padding must be narrower than the window, and symmetric for a mean")
        return spec

    def evaluate(self, data: Array) -> Array:
        return numerics.pool(data, self.window(self.kernel), self.kind)
