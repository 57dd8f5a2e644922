"""Walks an ONNX graph, and builds a function from it."""

from collections import Counter

import onnx
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Block, OpResult
from xdsl.rewriter import InsertPoint

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.checks import ShapeError
from tenon.dialects.dims import Dim, symbol
from tenon.dialects.dtypes import FLOATS
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.functions import make_function, set_tensor_name, tensor_name
from tenon.dialects.locations import node_location
from tenon.dialects.tenon.constants import ConstantOp
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.tensor_data import TensorData
from tenon.dialects.types import tensor_type
from tenon.formats.onnx_import.node import Node, converter_for


def import_model(model: onnx.ModelProto) -> ModuleOp:
    graph = model.graph
    _check_supported(graph)
    initialized = {initializer.name for initializer in graph.initializer}
    inputs = [info for info in graph.input if info.name not in initialized]
    block = Block(arg_types=[_input_type(info) for info in inputs])
    opsets = {"" if o.domain == "ai.onnx" else o.domain: o.version for o in model.opset_import}
    importer = GraphImporter(TensorBuilder(InsertPoint.at_end(block)), opsets)
    for info, argument in zip(inputs, block.args, strict=True):
        importer.values[info.name] = importer.builder[argument]
    results = importer.import_graph(graph)
    outputs = [
        (info.name, tensor.value) for info, tensor in zip(graph.output, results, strict=True)
    ]
    return ModuleOp([make_function(block, [info.name for info in inputs], outputs)])


class GraphImporter:
    def __init__(self, builder: TensorBuilder, opsets: dict[str, int]) -> None:
        self.builder, self.opsets = builder, opsets
        self.values: dict[str, Tensor] = {}

    def import_graph(self, graph: onnx.GraphProto) -> list[Tensor]:
        for initializer in graph.initializer:
            self._import_initializer(initializer)
        for node in graph.node:
            self._import_node(node)
        return [self._lookup(info.name) for info in graph.output]

    def _lookup(self, name: str) -> Tensor:
        if name not in self.values:
            raise TenonError(f"the tensor {name!r} is read before anything defines it")
        return self.values[name]

    def _import_initializer(self, initializer: onnx.TensorProto) -> None:
        name, array = initializer.name, onnx.numpy_helper.to_array(initializer)
        self.builder.location = node_location(name)
        if array.dtype in FLOATS:
            self.values[name] = self.builder.weight(name, array)
        else:
            self.values[name] = self.builder.emit(ConstantOp, data=TensorData.of(array, name))

    def _import_node(self, proto: onnx.NodeProto) -> None:
        builder, name = self.builder, proto.name or next(iter(proto.output), proto.op_type)
        builder.location, builder.created = node_location(name), []
        converter = converter_for(proto)
        assert converter is not None
        try:
            inputs = [
                self._lookup(input_name) if input_name else None for input_name in proto.input
            ]
            results = converter(Node(proto, self.opsets.get(proto.domain, 1), builder), *inputs)
        except ShapeError:
            raise
        except TenonError as error:
            raise type(error)(f"node {name!r} ({proto.op_type}): {error}") from None
        outputs = [results] if isinstance(results, Tensor) else results
        for output_name, tensor in zip(proto.output, outputs, strict=False):
            if output_name and tensor is not None:
                self.values[output_name] = self._named(tensor, output_name)

    def _named(self, tensor: Tensor, name: str) -> Tensor:
        """Gives a float tensor a value of its own that carries its name, for `wrt`."""
        if tensor.dtype not in FLOATS or tensor.constant is not None:
            return tensor
        if tensor.value.owner not in self.builder.created or tensor_name(tensor.value):
            tensor = tensor.apply(IdentityOp)
        assert isinstance(tensor.value, OpResult)
        set_tensor_name(tensor.value, name)
        return tensor


def _check_supported(graph: onnx.GraphProto) -> None:
    missing = [node for node in graph.node if converter_for(node) is None]
    if missing:
        example = {node.op_type: node.name or node.output[0] for node in reversed(missing)}
        counts = Counter(node.op_type for node in missing)
        lines = (f"\n  {op} x{count}, such as node {example[op]!r}" for op, count in counts.items())
        raise UnsupportedError("the model has ops that Tenon lacks:" + "".join(lines))


def _input_type(info: onnx.ValueInfoProto) -> TensorType:
    tensor = info.type.tensor_type
    if not tensor.HasField("shape"):
        raise UnsupportedError(f"input {info.name!r} must be a tensor of known rank")
    dims: list[Dim] = [
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else symbol(dim.dim_param or f"{info.name}_{axis}")
        for axis, dim in enumerate(tensor.shape.dim)
    ]
    return tensor_type(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type), dims)
