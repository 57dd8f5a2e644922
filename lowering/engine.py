"""Builds one engine. TensorRT-RTX needs no GPU for that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.func import FuncOp

from tenon.dialects.errors import TenonError
from tenon.lowering.network import NetworkEmitter
from tenon.lowering.profiles import Profile
from tenon.lowering.tensorrt_api import create_config, create_network, logger, tensorrt


@dataclass(frozen=True)
class Engine:
    serialized: bytes
    num_layers: int


def build_engine(function: FuncOp, profiles: Sequence[Profile]) -> Engine:
    logger().errors.clear()
    builder = tensorrt().Builder(logger())
    emitter = NetworkEmitter(network := create_network(builder))
    emitter.emit_function(function)
    config = create_config(builder)
    for profile in profiles:
        config.add_optimization_profile(_optimization_profile(builder, network, profile))
    serialized = builder.build_serialized_network(network, config)
    if serialized is None:
        raise TenonError(f"TensorRT could not build the engine: {' '.join(logger().errors[:2])}")
    return Engine(bytes(serialized), network.num_layers)


def _optimization_profile(builder: Any, network: Any, profile: Profile) -> Any:
    result = builder.create_optimization_profile()
    for tensor in map(network.get_input, range(network.num_inputs)):
        span = profile[tensor.name]
        if tensor.is_shape_tensor:
            if span.values is None:
                raise TenonError(f"the values of {tensor.name!r} decide a shape; pass examples=")
            result.set_shape_input(tensor.name, *(v.ravel().tolist() for v in span.values))
        elif -1 in tensor.shape:
            result.set_shape(tensor.name, *span.shapes)
    return result
