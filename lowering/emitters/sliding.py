"""Convolution and pooling layers."""

from typing import Any

from tenon.dialects.spatial.window import Window
from tenon.dialects.tenon.constants import DataOp
from tenon.dialects.trt.sliding import ConvolutionLayer, DeconvolutionLayer, PoolingLayer
from tenon.dialects.types import dims_of, dtype_of
from tenon.lowering.network import EMITTERS, NetworkEmitter
from tenon.lowering.tensorrt_api import data_type


def _set_window(layer: Any, window: Window) -> None:
    layer.stride_nd = window.strides
    layer.pre_padding, layer.post_padding = window.pads[: len(window)], window.pads[len(window) :]


@EMITTERS.on(ConvolutionLayer, DeconvolutionLayer)
def convolution(op: ConvolutionLayer | DeconvolutionLayer, net: NetworkEmitter) -> Any:
    is_transposed = isinstance(op, DeconvolutionLayer)
    add = net.network.add_deconvolution_nd if is_transposed else net.network.add_convolution_nd
    window = op.window(dims_of(op.kernel)[2:])
    sources = (parameter.owner for parameter in op.operands[1:])
    known = [source.data.array if isinstance(source, DataOp) else None for source in sources]
    empty = net.trt.Weights(data_type(dtype_of(op.data)))
    weights = (empty if array is None else net.weights(array) for array in known)
    layer = add(net[op.data], dims_of(op.result)[1], window.kernel, *weights)
    for position, array in enumerate(known, 1):
        if array is None:
            layer.set_input(position, net[op.operands[position]])
    layer.num_groups, layer.dilation_nd = op.groups, window.dilations
    _set_window(layer, window)
    return layer


@EMITTERS.on(PoolingLayer)
def pooling(op: PoolingLayer, net: NetworkEmitter) -> Any:
    kind = net.trt.PoolingType.MAX if op.kind == "max" else net.trt.PoolingType.AVERAGE
    layer = net.network.add_pooling_nd(net[op.data], kind, op.kernel)
    layer.average_count_excludes_padding = op.kind == "data_mean"
    _set_window(layer, op.window(op.kernel))
    return layer
