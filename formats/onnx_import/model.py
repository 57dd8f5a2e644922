"""What all graphs of one ONNX model share: its functions, and the way to read its tensors."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
import onnx
from xdsl.ir import Block

from tenon.dialects.checks import Requirement
from tenon.dialects.dims import is_named, names_in
from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.types import dims_of
from tenon.formats.onnx_import.node import conversions
from tenon.formats.onnx_import.ordering import node_name, subgraphs_of
from tenon.formats.onnx_import.schemas import domain_of, has_body, opsets_of, schema_for
from tenon.formats.onnx_tensors import TensorReader

MAX_NODES = 10_000_000
"""With each call of a local function expanded."""
MAX_CALL_DEPTH = 64


class Model:
    def __init__(self, proto: onnx.ModelProto, reader: TensorReader) -> None:
        self.proto, self._reader = proto, reader
        self.block = Block()
        self.requirements: list[Requirement] = []
        self.conversions = conversions()
        self._functions = {(domain_of(f), f.name, f.overload): f for f in proto.functions}

    def require(self, requirement: Requirement) -> bool:
        """Has each call check a condition, if the sizes of the inputs decide it."""
        sides = requirement.condition.lhs, requirement.condition.rhs
        known = {name for argument in self.block.args for name in names_in(*dims_of(argument))}
        is_decided = all(map(is_named, sides)) and known.issuperset(names_in(*sides))
        if is_decided:
            self.requirements.append(requirement)
        return is_decided

    def function_for(self, node: onnx.NodeProto) -> onnx.FunctionProto | None:
        return self._functions.get((domain_of(node), node.op_type, node.overload))

    def array(self, tensor: onnx.TensorProto | onnx.SparseTensorProto) -> Array:
        if isinstance(tensor, onnx.TensorProto):
            return self._reader.array(tensor)
        values, indices = self._reader.array(tensor.values), self._reader.array(tensor.indices)
        try:
            dense = np.zeros(tensor.dims, values.dtype)
            is_flat = indices.ndim == 1
            dense[np.unravel_index(indices, dense.shape) if is_flat else (*indices.T,)] = values
        except (ValueError, TypeError, IndexError, MemoryError) as error:
            raise TenonError(f"tensor {tensor.values.name!r} is damaged: {error}") from None
        return dense

    def check_supported(self) -> None:
        """Raises one error for all the ops that are missing."""
        survey = _Survey(self)
        if survey.count(self.proto.graph.node, opsets_of(self.proto.opset_import)) > MAX_NODES:
            raise UnsupportedError(f"the model expands to more than {MAX_NODES:,} nodes")
        if survey.missing:
            lines = (
                f"\n  {op} x{count}, such as node {survey.examples[op]!r}"
                for op, count in survey.missing.most_common()
            )
            raise UnsupportedError("the model has ops that Tenon lacks:" + "".join(lines))


class _Survey:
    """Visits each node once, in subgraphs and in the functions that are called."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.missing: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self._sizes: dict[int, int] = {}
        self._callers: list[int] = []

    def count(self, nodes: Iterable[onnx.NodeProto], opsets: Mapping[str, int]) -> int:
        total = 0
        for node in nodes:
            total += 1 + sum(self.count(graph.node, opsets) for graph in subgraphs_of(node))
            domain = domain_of(node)
            if (function := self.model.function_for(node)) is not None:
                total += self._function_size(function, opsets)
            elif (domain, node.op_type) not in self.model.conversions and not has_body(
                schema_for(domain, node.op_type, opsets.get(domain, 1))
            ):
                op = f"{domain}.{node.op_type}".removeprefix(".")
                self.missing[op] += 1
                self.examples.setdefault(op, node_name(node))
        return total

    def _function_size(self, function: onnx.FunctionProto, opsets: Mapping[str, int]) -> int:
        key = id(function)
        if key in self._callers:
            raise TenonError(f"the function {function.name!r} calls itself")
        if len(self._callers) > MAX_CALL_DEPTH:
            raise UnsupportedError(f"functions are nested more than {MAX_CALL_DEPTH} deep")
        if key not in self._sizes:
            self._callers.append(key)
            own_opsets = {**opsets, **opsets_of(function.opset_import)}
            self._sizes[key] = self.count(function.node, own_opsets)
            self._callers.pop()
        return self._sizes[key]
