"""Emits a function of layers into an INetworkDefinition."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tenon.dialects.dims import is_named
from tenon.dialects.discovery import Registry
from tenon.dialects.dtypes import BOOL, I32, Array
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.functions import input_names, output_names, returned_values
from tenon.dialects.locations import describe, source_node
from tenon.dialects.tenon.constants import DataOp
from tenon.dialects.types import dims_of, dtype_of
from tenon.lowering.tensorrt_api import data_type, logger, plain_message, tensorrt

EmitterRule: TypeAlias = Callable[..., Any]
"""Takes the op and the `NetworkEmitter`. Gives the layer, or a list of the results' ITensors."""

MAX_NAME_LENGTH = 1000
"""TensorRT takes names of up to 4,096 bytes."""

EMITTERS = Registry[EmitterRule]("tenon.lowering.emitters")


class NetworkEmitter:
    """Indexing by an SSA value gives its ITensor."""

    def __init__(self, network: Any) -> None:
        self.network, self.trt = network, tensorrt()
        self.tensors: dict[SSAValue, Any] = {}
        self.arrays: list[Array] = []
        """TensorRT does not own its weights: these must outlive the build."""
        self._name_counts = Counter[str]()
        self._sources: dict[str, Operation] = {}

    def __getitem__(self, value: SSAValue) -> Any:
        # A constant becomes a layer only here, since most are read as a layer's settings.
        if value not in self.tensors and isinstance(constant := value.owner, DataOp):
            self._record(constant, self.add_constant(constant.data.array))
        return self.tensors[value]

    def weights(self, array: Array) -> Any:
        if not array.size:
            return self.trt.Weights(data_type(array.dtype))
        dense = np.ascontiguousarray(array)
        if array.dtype.name == "int4":
            nibbles = dense.view(np.uint8).ravel() & 15
            dense = nibbles[::2] | nibbles[1::2] << 4
        self.arrays.append(dense)
        return self.trt.Weights(data_type(array.dtype), dense.ctypes.data, array.size)

    def add_constant(self, array: Array) -> Any:
        if array.dtype == BOOL:
            # The constant layer is documented to take no booleans.
            numbers = self.add_constant(array.astype(I32)).get_output(0)
            return self.network.add_cast(numbers, data_type(BOOL))
        return self.network.add_constant(array.shape, self.weights(array))

    def emit_function(self, function: FuncOp) -> None:
        for name, argument in zip(input_names(function), function.args, strict=True):
            self.tensors[argument] = self.add_input(name, argument)
        self.emit_block(function.body.block)
        for name, value in zip(output_names(function), returned_values(function), strict=True):
            self.mark_output(name, value)

    def mark_output(self, name: str, value: SSAValue) -> Any:
        tensor = self[value]
        if tensor.is_network_input or tensor.is_network_output:
            tensor = self.network.add_identity(tensor).get_output(0)
        tensor.name = name
        self.network.mark_output(tensor)
        return tensor

    def emit_block(self, block: Block) -> None:
        for op in block.ops:
            if op.results and not isinstance(op, DataOp):
                if not (rules := EMITTERS.rules_for(type(op))):
                    raise UnsupportedError(f"{describe(op)} is not a TensorRT layer")
                self._record(op, rules[-1](op, self))

    def failure(self, what: str, culprit: Operation | None = None) -> TenonError:
        """TensorRT's first complaint, under the source node of the layer that it names."""
        complaint = plain_message(next(iter(logger().errors), "it gives no reason"))
        named = max((name for name in self._sources if name in complaint), key=len, default="")
        culprit = culprit or self._sources.get(named)
        place = f" at {describe(culprit)}" if culprit else ""
        return TenonError(f"TensorRT {what}{place}:\n  {complaint}")

    def add_input(self, name: str, argument: SSAValue) -> Any:
        dims = dims_of(argument)
        shape = [dim if isinstance(dim, int) else -1 for dim in dims]
        tensor = self.network.add_input(name, data_type(dtype_of(argument)), shape)
        for axis, dim in enumerate(dims):
            # TensorRT takes axes of one name to be equal.
            if not isinstance(dim, int) and is_named(dim):
                tensor.set_dimension_name(axis, str(dim))
        return tensor

    def _record(self, op: Operation, layer: Any) -> None:
        if layer is None:
            raise self.failure("refused a layer", op)
        if isinstance(layer, list):
            self.tensors.update(zip(op.results, layer, strict=True))
            return
        name = (source_node(op) or op.name)[-MAX_NAME_LENGTH:]
        self._name_counts[name] += 1
        layer.name = name if self._name_counts[name] == 1 else f"{name}#{self._name_counts[name]}"
        # A fused kernel keeps the metadata of its layers, but not their names.
        layer.metadata = f"[node: {name}]"
        self._sources[layer.name] = op
        self.tensors.update((result, layer.get_output(result.index)) for result in op.results)


def axes_mask(axes: Iterable[int]) -> int:
    return sum(1 << axis for axis in axes)
