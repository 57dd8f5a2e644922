"""Turns ops into ONNX nodes, by one exporter for each op."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import onnx
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.base import inputs_of
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.discovery import Registry
from tenon.dialects.dtypes import Array, DType
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.functions import tensor_name
from tenon.dialects.locations import describe, source_node
from tenon.dialects.tensor import Tensor
from tenon.dialects.tensor_data import TensorData
from tenon.dialects.types import Spec, spec_of
from tenon.formats.onnx_export.graph import Graph, Node, Value
from tenon.formats.onnx_export.schemas import LEAST_OPSET, accepted_dtype, first_opset, signature

Source: TypeAlias = Tensor | Value | Array | np.generic | int | Sequence[int]
"""What a node can read. Arrays are constants, and Python integers are constants of i64."""

Exporter: TypeAlias = Callable[..., Source | list[Tensor] | list[Value] | list[Tensor | Value]]
"""Takes the op, the `GraphWriter` and the operands as tensors. Gives the result, or a list."""

EXPORTERS = Registry[Exporter]("tenon.formats.onnx_export.exporters")


class GraphWriter:
    """An exporter may also build `tenon` ops. Each is exported when a node first reads it."""

    def __init__(self, graph: Graph, builder: TensorBuilder) -> None:
        self.opset = LEAST_OPSET
        self.builder = builder
        """Builds before the op that is being exported."""
        self._graph = graph
        self._values: ChainMap[SSAValue, Value] = ChainMap()
        self._twins: ChainMap[Hashable, list[Value]] = ChainMap()
        self._initializers: dict[tuple[TensorData, str | None], Value] = {}
        self._source_node: str | None = None

    def node(self, op_type: str, *inputs: Source | None, **attributes: Any) -> Value:
        (output,) = self.nodes(op_type, 1, *inputs, **attributes)
        return output

    def nodes(
        self, op_type: str, count: int, *inputs: Source | None, **attributes: Any
    ) -> list[Value]:
        """A node with `count` outputs. An input or attribute of None is left out.

        An element type that the op does not take is widened for it, and narrowed again after.
        """
        self.opset = max(self.opset, first_opset(op_type))
        values = [None if source is None else self.value(source) for source in inputs]
        formal = signature(op_type, self.opset)
        stated: dict[str | None, DType] = {}
        used: dict[str | None, DType] = {}
        for position, value in enumerate(values):
            parameter = formal.input(position)
            if value is not None and value.dtype is not None and parameter.variable:
                stated[parameter.variable] = value.dtype
                used[parameter.variable] = accepted_dtype(value.dtype, parameter, op_type)
                values[position] = self.cast(value, used[parameter.variable])
        results = list(map(formal.output, range(count)))
        outputs = self._add(op_type, values, [r.dtype_given(used) for r in results], attributes)
        return [
            self.cast(output, stated[result.variable]) if result.variable in stated else output
            for output, result in zip(outputs, results, strict=True)
        ]

    def marked(self, source: Source, mark: str) -> Value:
        """An Identity node that means more to Tenon's importer."""
        output = self.node("Identity", source)
        self._graph.nodes[-1].mark = mark
        return output

    def cast(self, source: Source, dtype: DType) -> Value:
        value = self.value(source)
        if value.dtype is not None and value.dtype == dtype:
            return value
        self._admit(dtype)
        attributes: dict[str, int] = {"to": onnx.helper.np_dtype_to_tensor_dtype(dtype)}
        if dtype.name.startswith("float8"):
            attributes["saturate"] = 0
        return self._add("Cast", [value], [dtype], attributes)[0]

    def _add(
        self,
        op_type: str,
        inputs: list[Value | None],
        dtypes: Sequence[DType | None],
        attributes: dict[str, Any],
    ) -> list[Value]:
        while inputs and inputs[-1] is None:
            inputs.pop()
        given = {name: value for name, value in attributes.items() if value is not None}
        key = (op_type, len(dtypes), *inputs, *((n, _identity(v)) for n, v in given.items()))
        twin = self._twins.get(key)
        # A named tensor gets no other readers, since they would add to the gradient at it.
        is_unique = op_type.startswith(("Identity", "Random"))
        if twin is None or is_unique or any(value.name for value in twin):
            self._twins[key] = outputs = [Value(dtype) for dtype in dtypes]
            self._graph.nodes.append(Node(op_type, inputs, outputs, given, self._source_node))
        return self._twins[key]

    def value(self, source: Source) -> Value:
        if isinstance(source, Value):
            return source
        if isinstance(source, Tensor):
            return self._exported(source.value)
        is_typed = isinstance(source, np.ndarray | np.generic)
        return self.initializer(TensorData.of(np.asarray(source, None if is_typed else np.int64)))

    def _exported(self, value: SSAValue) -> Value:
        """Exports the built ops behind `value` first. Recursion would not do for a long chain."""
        pending = [value]
        while pending:
            if (needed := pending.pop()) not in self._values:
                assert isinstance(needed, OpResult)
                if missing := [v for v in inputs_of(needed.op) if v not in self._values]:
                    pending += needed, *reversed(missing)
                else:
                    self._export(needed.op)
        return self._values[value]

    def initializer(self, data: TensorData, name: str | None = None) -> Value:
        if (data, name) not in self._initializers:
            self._admit(data.dtype)
            self._initializers[data, name] = Value(data.dtype, data.shape, name, data)
        return self._initializers[data, name]

    def _admit(self, dtype: DType) -> None:
        self.opset = max(self.opset, first_opset("Cast", dtype))

    def inline(self, block: Block, arguments: Sequence[Source]) -> list[Value]:
        """Exports a block's ops into the current graph, and gives what the block returns."""
        values = list(map(self.value, arguments))
        outer, self._values = self._values, self._values.new_child()
        for argument, value in zip(block.args, values, strict=True):
            self._bind(argument, value)
        *body, terminator = block.ops
        for op in body:
            self._export(op)
        results = list(map(self._exported, terminator.operands))
        self._values = outer
        return results

    def subgraph(self, inputs: Sequence[Spec], build: Callable[..., Sequence[Source]]) -> Graph:
        """A graph attribute. `build` takes its inputs, and gives its outputs."""
        graph = Graph([Value(*spec) for spec in inputs])
        with self._inside(graph):
            self.set_outputs(build(*graph.inputs))
        return graph

    def set_outputs(self, sources: Sequence[Source]) -> None:
        """Gives each output a node of its own in the current graph, as ONNX asks."""
        values = list(map(self.value, sources))
        unclaimed = {output for node in self._graph.nodes for output in node.outputs}
        for value in values:
            output = value if value in unclaimed else self.node("Identity", value)
            output.dims = value.dims
            unclaimed.discard(value)
            self._graph.outputs.append(output)

    @contextmanager
    def _inside(self, graph: Graph) -> Iterator[None]:
        outer = self._graph, self._values, self._twins
        self._graph = graph
        self._values, self._twins = self._values.new_child(), self._twins.new_child()
        yield
        self._graph, self._values, self._twins = outer

    def _export(self, op: Operation) -> None:
        if not (exporters := EXPORTERS.rules_for(type(op))):
            raise UnsupportedError(f"{describe(op)} has no form in ONNX")
        outer = self.builder, self._source_node
        self.builder = builder = TensorBuilder(InsertPoint.before(op), self.builder.scope)
        builder.location, self._source_node = op.location, source_node(op)
        start = len(self._graph.nodes)
        results = exporters[0](op, self, *(builder[operand] for operand in op.operands))
        sources = results if isinstance(results, list) else [results]
        for result, source in zip(op.results, sources, strict=True):
            value = self.value(source)
            if (name := tensor_name(result)) is not None:
                is_new = any(value in node.outputs for node in self._graph.nodes[start:])
                value = value if is_new and not value.name else self.node("Identity", value)
                value.name = name
            self._bind(result, value)
        self.builder, self._source_node = outer

    def _bind(self, ssa_value: SSAValue, value: Value) -> None:
        self._values[ssa_value] = value
        if value.data is None:
            value.dtype, dims = spec_of(ssa_value)
            value.dims = dims if value.dims is None else value.dims
            self._admit(value.dtype)


def _identity(attribute: Any) -> Hashable:
    if isinstance(attribute, np.ndarray):
        return TensorData.of(attribute)
    return attribute if isinstance(attribute, Graph) else repr(attribute)
