"""Quantize and dequantize layers."""

from typing import Any

from tenon.dialects.trt.quantization import DequantizeLayer, QuantizeLayer, ScalingLayer
from tenon.dialects.types import dtype_of
from tenon.lowering.network import EMITTERS, NetworkEmitter
from tenon.lowering.tensorrt_api import data_type


@EMITTERS.on(QuantizeLayer, DequantizeLayer)
def scaling(op: ScalingLayer, net: NetworkEmitter) -> Any:
    network = net.network
    add = network.add_quantize if isinstance(op, QuantizeLayer) else network.add_dequantize
    layer = add(net[op.data], net[op.scale], data_type(dtype_of(op.result)))
    layer.axis = op.axis
    return layer
