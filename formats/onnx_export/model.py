"""A function as an ONNX model, with the contents of its initializers kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import InsertPoint

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import is_named, symbol_name
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import input_names, output_names
from tenon.dialects.tensor_data import TensorData
from tenon.formats.names import UniqueNames
from tenon.formats.onnx_export.graph import Graph, Node, Value
from tenon.formats.onnx_export.writer import GraphWriter
from tenon.formats.onnx_marks import mark, mark_conditions


@dataclass(frozen=True)
class ExportedModel:
    proto: onnx.ModelProto
    """Without initializers, since protobuf would copy each and cannot hold more than 2 GB."""
    initializers: dict[str, TensorData]
    weights: set[str]
    """The initializers that are not mere constants."""


def export_function(function: FuncOp) -> ExportedModel:
    """Exporters build ops into `function`, so pass a copy of one that is still needed."""
    inputs, outputs, block = input_names(function), output_names(function), function.body.block
    graph = Graph([Value(name=name) for name in inputs])
    writer = GraphWriter(graph, TensorBuilder(InsertPoint.at_start(block)))
    _set_outputs(graph, writer, dict(zip(outputs, writer.inline(block, graph.inputs), strict=True)))
    graph.prune(live := set[Value]())

    interface = dict(zip((*graph.inputs, *graph.outputs), (*inputs, *outputs), strict=True))
    serializer = _Serializer(interface, [value.name for value in live if value.name])
    opsets = [onnx.helper.make_opsetid("", writer.opset)]
    version = onnx.helper.find_min_ir_version_for(opsets)
    proto = onnx.ModelProto(ir_version=version, opset_import=opsets, producer_name="tenon")
    serializer.write_graph(graph, proto.graph, function.sym_name.data)
    for value in (value for node in graph.nodes for value in node.outputs):
        if value.dims is not None and value not in interface:
            serializer.write_info(value, proto.graph.value_info.add())
    mark_conditions(function, proto)
    initializers = {name: value.data for value, name in serializer.names.items() if value.data}
    weights = {name for value, name in serializer.names.items() if value.data and value.name}
    return ExportedModel(proto, initializers, weights)


def _set_outputs(graph: Graph, writer: GraphWriter, results: dict[str, Value]) -> None:
    """An input or a weight that is returned under its own name needs no node."""
    inputs = {value.name: value for value in graph.inputs}
    computed = {
        name: value
        for name, value in results.items()
        if inputs.get(name) is not value and not (value.data and value.name == name)
    }
    if clashes := [name for name in computed if name in inputs]:
        raise TenonError(f"ONNX cannot give an input and an output the same name, {clashes[0]!r}")
    writer.set_outputs(list(computed.values()))
    graph.outputs = list((results | dict(zip(computed, graph.outputs, strict=True))).values())


class _Serializer:
    def __init__(self, interface: dict[Value, str], own_names: Sequence[str]) -> None:
        self.names = dict(interface)
        self._reserved = set(own_names) - set(interface.values())
        self._tensor_names = UniqueNames([*interface.values(), *own_names])
        self._node_names = UniqueNames()

    def _name(self, value: Value | None, fallback: str = "constant") -> str:
        if value is None:
            return ""
        if value not in self.names:
            if value.name in self._reserved:
                self._reserved.remove(name := str(value.name))
            else:
                name = self._tensor_names.claim(value.name or fallback)
            self.names[value] = name
        return self.names[value]

    def write_graph(self, graph: Graph, proto: onnx.GraphProto, name: str) -> None:
        proto.name = name
        for value in graph.inputs:
            self._name(value, f"{name}_input")
            self.write_info(value, proto.input.add())
        for node in graph.nodes:
            self._write_node(node, proto.node.add())
        for value in graph.outputs:
            self.write_info(value, proto.output.add())

    def write_info(self, value: Value, proto: onnx.ValueInfoProto) -> None:
        proto.name = self._name(value)
        if value.dtype is None:
            return
        tensor = proto.type.tensor_type
        tensor.elem_type = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        if value.dims is not None:
            tensor.shape.SetInParent()
        for dim in value.dims or ():
            entry = tensor.shape.dim.add()
            if isinstance(dim, int):
                entry.dim_value = dim
            elif is_named(dim):
                entry.dim_param = symbol_name(dim) or str(dim)

    def _write_node(self, node: Node, proto: onnx.NodeProto) -> None:
        proto.op_type, proto.name = node.op_type, self._node_names.claim(node.name or node.op_type)
        proto.input.extend(map(self._name, node.inputs))
        proto.output.extend(self._name(value, f"{proto.name}_output") for value in node.outputs)
        if node.mark is not None:
            mark(proto, node.mark)
        for name, value in node.attributes.items():
            if isinstance(value, Graph):
                attribute = proto.attribute.add(name=name, type=onnx.AttributeProto.GRAPH)
                self.write_graph(value, attribute.g, name)
            else:
                proto.attribute.append(_attribute(name, value))


def _attribute(name: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, np.ndarray):
        return onnx.helper.make_attribute(name, onnx.numpy_helper.from_array(value))
    is_empty_list = isinstance(value, list | tuple) and not value
    kind = onnx.AttributeProto.INTS if is_empty_list else None
    return onnx.helper.make_attribute(name, value, attr_type=kind)
