"""Builds one engine. TensorRT-RTX needs no GPU for that."""

from collections.abc import Callable, Sequence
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


def build_engine(
    function: FuncOp,
    profiles: Sequence[Profile],
    *,
    tf32: bool = False,
    configure: Callable[[Any], object] | None = None,
) -> Engine:
    """`configure` may change the `IBuilderConfig`."""
    logger().errors.clear()
    builder = tensorrt().Builder(logger())
    emitter = NetworkEmitter(network := create_network(builder))
    emitter.emit_function(function)
    config = create_config(builder, tf32)
    for profile in profiles:
        config.add_optimization_profile(_optimization_profile(builder, network, profile))
    if configure:
        configure(config)
    serialized = builder.build_serialized_network(network, config)
    if serialized is None:
        raise emitter.failure("could not build the engine")
    return Engine(bytes(serialized), network.num_layers)


def _optimization_profile(builder: Any, network: Any, profile: Profile) -> Any:
    result = builder.create_optimization_profile()
    for tensor in map(network.get_input, range(network.num_inputs)):
        span = profile[tensor.name]
        if tensor.is_shape_tensor:
            if span.values is None:
                raise TenonError(f"the profile has no range for the values of {tensor.name!r}")
            result.set_shape_input(tensor.name, *(v.ravel().tolist() for v in span.values))
        elif -1 in tensor.shape:
            result.set_shape(tensor.name, *span.shapes)
    return result
