"""Adding a module to a TensorRT network that the caller owns."""

import weakref
from collections.abc import Mapping
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.functions import entry_function, input_names, output_names, returned_values
from tenon.dialects.locations import describe
from tenon.dialects.types import spec_of
from tenon.lowering.network import NetworkEmitter
from tenon.lowering.partition import host_ops, host_reason
from tenon.lowering.passes import LowerToTrtPass
from tenon.lowering.tensorrt_api import data_type, tensorrt
from tenon.optimizing import transformed
from tenon.runtime.pipeline import lower_for_speed, optimized_program


def emit_network(
    module: ModuleOp,
    network: Any,
    inputs: Mapping[str, Any] | None = None,
    *,
    mark_outputs: bool = True,
    precision: str | None = None,
) -> dict[str, Any]:
    """Adds the module's layers to a strongly typed INetworkDefinition, and gives its outputs.

    Each input of the module is the ITensor that `inputs` gives, or else the network's input of
    that name, which is added if there is none.
    """
    trt = tensorrt()
    if not isinstance(network, trt.INetworkDefinition):
        raise TenonError(f"expected a {trt.__name__}.INetworkDefinition, not {type(network)}")
    function = entry_function(_as_layers(module, precision))
    arguments = dict(zip(input_names(function), function.args, strict=True))
    for name in inputs or {}:
        if name not in arguments:
            raise unknown_name("input", name, arguments)
    given = {tensor.name: tensor for tensor in map(network.get_input, range(network.num_inputs))}
    given |= inputs or {}
    emitter = NetworkEmitter(network)
    for name, argument in arguments.items():
        tensor = given[name] if name in given else emitter.add_input(name, argument)
        emitter.tensors[argument] = _checked(name, tensor, argument)
    # TensorRT does not own its weights. These live for as long as the network does.
    weakref.finalize(network, emitter.arrays.clear)
    emitter.emit_block(function.body.block)
    return {
        name: emitter.mark_output(name, value) if mark_outputs else emitter[value]
        for name, value in zip(output_names(function), returned_values(function), strict=True)
    }


def _as_layers(module: ModuleOp, precision: str | None) -> ModuleOp:
    module = optimized_program(transformed(module), precision=precision).module
    lower_for_speed(module, LowerToTrtPass(), precision)
    for op in host_ops(entry_function(module)):
        raise TenonError(f"{describe(op)} cannot join a network: {host_reason(op)}")
    return module


def _checked(name: str, tensor: Any, argument: SSAValue) -> Any:
    spec, shape = spec_of(argument), tuple(tensor.shape)
    fits = len(shape) == len(spec.dims) and all(
        size in (-1, dim) or not isinstance(dim, int)
        for size, dim in zip(shape, spec.dims, strict=True)
    )
    if not fits or tensor.dtype != data_type(spec.dtype):
        raise TenonError(
            f"the tensor for {name!r} is {tensor.dtype.name}{list(shape)}, "
            f"but the model takes {spec}"
        )
    return tensor
