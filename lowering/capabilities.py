"""What the installed TensorRT can build on this machine, found by asking its builder."""

from functools import cache

import numpy as np

from tenon.dialects.dtypes import F32, DType
from tenon.lowering.network import NetworkEmitter
from tenon.lowering.tensorrt_api import (
    create_config,
    create_network,
    data_type,
    installed_package,
    logger,
    tensorrt,
)


@cache
def builds_quantized(codes: DType) -> bool:
    """Older GPUs lack f8, and TensorRT-RTX 1.4 builds these layers only where it finds a GPU."""
    if installed_package() is None:
        return True
    builder = tensorrt().Builder(logger())
    emitter = NetworkEmitter(network := create_network(builder))
    scale = emitter.add_constant(np.array(0.5, F32)).get_output(0)
    data = network.add_input("data", data_type(F32), (4, 64))
    quantized = network.add_quantize(data, scale, data_type(codes)).get_output(0)
    network.mark_output(network.add_dequantize(quantized, scale, data_type(F32)).get_output(0))
    return builder.build_serialized_network(network, create_config(builder)) is not None
