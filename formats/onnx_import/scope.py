"""Imports the nodes of one graph or function body, and holds the values of its names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import onnx
from xdsl.ir import Operation, OpResult

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.checks import ShapeError
from tenon.dialects.dtypes import FLOATS
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.functions import set_tensor_name, tensor_name
from tenon.dialects.locations import node_location
from tenon.dialects.tenon.constants import ConstantOp
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.tensor_data import TensorData
from tenon.formats.onnx_import import schemas
from tenon.formats.onnx_import.model import Model
from tenon.formats.onnx_import.node import Node
from tenon.formats.onnx_import.ordering import in_running_order, node_name
from tenon.formats.onnx_import.values import Compound, Value, as_tensor, onnx_type
from tenon.formats.onnx_marks import CONSTANT, is_marked

_SIGNS_OF_A_MALFORMED_NODE = (LookupError, ValueError, TypeError, AttributeError, ArithmeticError)


@dataclass
class Scope:
    model: Model
    builder: TensorBuilder
    opsets: Mapping[str, int]
    is_main: bool = False
    """Only the main graph's names reach the IR: those of other scopes need not be unique."""
    parent: Scope | None = None
    arguments: Mapping[str, onnx.AttributeProto] = field(default_factory=dict)
    """The attributes that the enclosing function was called with."""
    prefix: str | None = ""
    """What the names of nodes start with. With None, they all take the name of their caller."""
    values: dict[str, Value | None] = field(default_factory=dict)

    def import_graph(self, graph: onnx.GraphProto) -> list[Value]:
        """The graph's inputs must be in `values`."""
        for dense in graph.initializer:
            self._import_initializer(dense.name, dense)
        for sparse in graph.sparse_initializer:
            self._import_initializer(sparse.values.name, sparse)
        self._import_nodes(graph.node)
        results = [self._lookup(info.name) for info in graph.output]
        if None in results:
            raise TenonError("an output of the graph has no value")
        return [value for value in results if value is not None]

    def import_subgraph(
        self, graph: onnx.GraphProto, inputs: Sequence[Value | None], builder: TensorBuilder
    ) -> list[Value]:
        names = input_names_of(graph)
        if len(names) != len(inputs):
            raise TenonError(f"the subgraph must take {len(inputs)} inputs, not {len(names)}")
        values = dict(zip(names, inputs, strict=True))
        inner = replace(self, builder=builder, is_main=False, parent=self, values=values)
        builder.location = location = self.builder.location
        try:
            return inner.import_graph(graph)
        finally:
            builder.location = location

    def expand(self, node: Node, inputs: Sequence[Value | None]) -> list[Value | None]:
        return self._call(_body_of(node, inputs), node, inputs, None)

    def _call(
        self,
        function: onnx.FunctionProto,
        node: Node,
        inputs: Sequence[Value | None],
        prefix: str | None,
    ) -> list[Value | None]:
        if len(inputs) > len(function.input):
            raise TenonError(f"has {len(inputs)} inputs, but takes {len(function.input)}")
        inner = Scope(
            self.model,
            self.builder,
            {**self.opsets, **schemas.opsets_of(function.opset_import)},
            arguments={**{a.name: a for a in function.attribute_proto}, **node.attributes},
            prefix=prefix,
            values=dict(zip_longest(function.input, inputs)),
        )
        inner._import_nodes(function.node)
        return [
            inner._lookup(name) if node.wants(position) else None
            for position, name in enumerate(function.output)
        ]

    def _lookup(self, name: str) -> Value | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.values:
            scope = scope.parent
        if scope is None:
            raise TenonError(f"nothing defines the tensor {name!r}")
        value = scope.values[name]
        if isinstance(value, Compound):
            return value if scope is self else value.map_tensors(self._adopt)
        return None if value is None else self._adopt(value)

    def _adopt(self, tensor: Tensor) -> Tensor:
        """What is computed from an outer tensor must be built here, not where that tensor was."""
        return tensor if tensor.builder is self.builder else self.builder[tensor.value]

    def _define(self, name: str, value: Value) -> None:
        if name in self.values:
            raise TenonError(f"the tensor {name!r} is defined twice")
        self.values[name] = value

    def _import_initializer(
        self, name: str, initializer: onnx.TensorProto | onnx.SparseTensorProto
    ) -> None:
        array = self.model.array(initializer)
        self.builder.location = node_location(name)
        if self.is_main and array.dtype in FLOATS and not is_marked(initializer, CONSTANT):
            self._define(name, self.builder.weight(name, array))
        else:
            self._define(name, self.builder.emit(ConstantOp, data=TensorData.of(array, name)))

    def _import_nodes(self, nodes: Sequence[onnx.NodeProto]) -> None:
        for proto in in_running_order(nodes):
            name = f"{self.prefix or ''}{node_name(proto)}"
            subject = proto.op_type if self.prefix is None else f"node {name!r} ({proto.op_type})"
            if self.prefix is not None:
                self.builder.location = node_location(name)
            try:
                self._import_node(proto, name)
            except ShapeError:
                raise
            except TenonError as error:
                kind = UnsupportedError if isinstance(error, UnsupportedError) else TenonError
                raise kind(f"{subject}: {error}") from error.__cause__
            except (*_SIGNS_OF_A_MALFORMED_NODE, *schemas.ONNX_ERRORS) as error:
                raise TenonError(f"{subject}: invalid inputs or attributes ({error})") from error

    def _import_node(self, proto: onnx.NodeProto, name: str) -> None:
        if self.is_main:
            self.builder.created = []
        outputs = self._convert(proto, name)
        created = set(self.builder.created) if self.is_main else set()
        for output_name, value in zip_longest(proto.output, outputs):
            if not output_name:
                continue
            if value is None:
                raise UnsupportedError(f"the output {output_name!r} is not supported")
            if self.is_main and isinstance(value, Tensor):
                value = _named(value, output_name, created)
            self._define(output_name, value)

    def _convert(self, proto: onnx.NodeProto, name: str) -> Sequence[Value | None]:
        domain = schemas.domain_of(proto)
        opset, function = self.opsets.get(domain, 1), self.model.function_for(proto)
        schema = None if function else schemas.schema_for(domain, proto.op_type, opset)
        node = Node(proto, self._attributes(proto), opset, schema, self)
        inputs = [self._lookup(input_name) if input_name else None for input_name in proto.input]
        if function is not None:
            return self._call(function, node, inputs, f"{name}/")
        if schema is not None:
            schemas.check_node(proto, node.attributes, schema)
        if (conversion := self.model.conversions.get((domain, proto.op_type))) is None:
            return self.expand(node, inputs)
        if not conversion.takes_compounds:
            inputs = [None if value is None else as_tensor(value) for value in inputs]
        results = conversion.converter(node, *inputs)
        return [results] if isinstance(results, Tensor | Compound) else results

    def _attributes(self, proto: onnx.NodeProto) -> dict[str, onnx.AttributeProto]:
        return {
            attribute.name: self.arguments[reference] if reference else attribute
            for attribute in proto.attribute
            if not (reference := attribute.ref_attr_name) or reference in self.arguments
        }


def input_names_of(graph: onnx.GraphProto) -> list[str]:
    """An input that has an initializer is that initializer, and no input."""
    initialized = {dense.name for dense in graph.initializer}
    initialized.update(sparse.values.name for sparse in graph.sparse_initializer)
    return [info.name for info in graph.input if info.name not in initialized]


def _body_of(node: Node, inputs: Sequence[Value | None]) -> onnx.FunctionProto:
    if node.schema is None or not schemas.has_body(node.schema):
        raise UnsupportedError("Tenon lacks this op")
    names = [
        name if v is not None else "" for name, v in zip(node.proto.input, inputs, strict=True)
    ]
    resolved = onnx.NodeProto(op_type=node.op_type, input=names, output=node.proto.output)
    for name, attribute in node.attributes.items():
        resolved.attribute.append(attribute)
        resolved.attribute[-1].name = name
    return schemas.body_of(node.schema, resolved, [onnx_type(value) for value in inputs])


def _named(tensor: Tensor, name: str, created: set[Operation]) -> Tensor:
    """Gives a float tensor a value of its own that carries its name, for `wrt`."""
    if tensor.dtype not in FLOATS or tensor.constant is not None:
        return tensor
    if tensor.value.owner not in created or tensor_name(tensor.value):
        tensor = tensor.apply(IdentityOp)
    assert isinstance(tensor.value, OpResult)
    set_tensor_name(tensor.value, name)
    return tensor
