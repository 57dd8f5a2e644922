"""The layer that draws random numbers."""

from typing import Any

from tenon.dialects.dtypes import F32
from tenon.dialects.trt.random import RandomFillLayer
from tenon.lowering.network import EMITTERS, NetworkEmitter
from tenon.lowering.tensorrt_api import data_type


@EMITTERS.on(RandomFillLayer)
def random_fill(op: RandomFillLayer, net: NetworkEmitter) -> Any:
    operation = getattr(net.trt.FillOperation, f"RANDOM_{op.distribution.upper()}")
    layer = net.network.add_fill([1], operation, data_type(F32))
    # The bounds of a uniform distribution, or the mean and the deviation of a normal one.
    layer.alpha, layer.beta = 0.0, 1.0
    layer.set_input(0, net[op.shape])
    return layer
