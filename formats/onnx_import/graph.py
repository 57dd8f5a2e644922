"""Builds a module from an ONNX model. Of the declared types, only the inputs' are trusted."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import onnx
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Block, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, evaluate, names_in, symbol, symbol_name
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.functions import make_function
from tenon.dialects.requirements import record_requirements
from tenon.dialects.types import dims_of, dtype_of, tensor_type
from tenon.formats.onnx_import.containers import output_tensors
from tenon.formats.onnx_import.model import Model
from tenon.formats.onnx_import.schemas import ONNX_ERRORS, opsets_of
from tenon.formats.onnx_import.scope import Scope, input_names_of
from tenon.formats.onnx_import.values import numpy_dtype
from tenon.formats.onnx_tensors import TensorReader

OLDEST_OPSET = 7
_PLACEHOLDERS = frozenset({"", "?", "-1", "None", "none", "*"})
"""What exporters write for a size with no name. Two of these need not be equal."""


def import_model(proto: onnx.ModelProto, reader: TensorReader | None = None) -> ModuleOp:
    """`reader` gives the array of each initializer and tensor attribute."""
    model = Model(_upgraded(proto), reader or TensorReader())
    model.check_supported()
    graph = model.proto.graph
    names = input_names_of(graph)
    model.block = block = Block(arg_types=_input_types(graph, names))
    builder = TensorBuilder(InsertPoint.at_end(block))
    scope = Scope(model, builder, opsets_of(model.proto.opset_import), is_main=True)
    scope.values.update(zip(names, map(builder.__getitem__, block.args), strict=True))
    results = zip(graph.output, scope.import_graph(graph), strict=True)
    outputs = {
        name: tensor.value
        for info, value in results
        for name, tensor in output_tensors(info.name, value)
    }
    function = make_function(block, names, outputs.items())
    if renaming := _declared_names(graph, outputs, block):
        _rename_dims(block, renaming)
        function.update_function_type()
    if model.requirements:
        record_requirements(function, model.requirements)
    return ModuleOp([function])


def _upgraded(proto: onnx.ModelProto) -> onnx.ModelProto:
    if not proto.graph.output:
        raise TenonError("the model has no outputs")
    if not proto.opset_import:
        raise TenonError("the model imports no opset")
    if (opset := opsets_of(proto.opset_import).get("", OLDEST_OPSET)) >= OLDEST_OPSET:
        return proto
    try:
        return onnx.version_converter.convert_version(proto, OLDEST_OPSET)
    except (RuntimeError, *ONNX_ERRORS):
        problem = f"ONNX cannot convert this model from opset {opset} to {OLDEST_OPSET}"
        raise UnsupportedError(f"{problem}, the oldest that Tenon reads") from None


def _declared_dims(info: onnx.ValueInfoProto) -> list[int | str | None]:
    return [
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else (None if dim.dim_param in _PLACEHOLDERS else dim.dim_param)
        for dim in info.type.tensor_type.shape.dim
    ]


def _input_types(graph: onnx.GraphProto, names: Sequence[str]) -> list[TensorType]:
    infos = {info.name: info for info in graph.input}
    if len(infos) < len(graph.input):
        raise TenonError("two inputs of the model have the same name")
    taken = {dim for info in (*graph.input, *graph.output) for dim in _declared_dims(info)}

    def dim_for(declared: int | str | None, stem: str) -> Dim:
        if declared is None:
            candidates = (stem + "_" * length for length in count())
            taken.add(declared := next(name for name in candidates if name not in taken))
        return declared if isinstance(declared, int) else symbol(declared)

    def type_of(info: onnx.ValueInfoProto) -> TensorType:
        if not info.type.HasField("tensor_type"):
            raise UnsupportedError("expected a tensor, not a sequence, a map or an optional")
        if not info.type.tensor_type.HasField("shape"):
            raise UnsupportedError("the rank is unknown; declare a shape, with names for its sizes")
        dims = [dim_for(dim, f"{info.name}_{i}") for i, dim in enumerate(_declared_dims(info))]
        return tensor_type(numpy_dtype(info.type.tensor_type.elem_type), dims)

    types = []
    for name in names:
        try:
            types.append(type_of(infos[name]))
        except TenonError as error:
            raise type(error)(f"input {name!r}: {error}") from None
    return types


def _values_in(block: Block) -> Iterator[SSAValue]:
    for inner in block.walk_blocks():
        yield from inner.args
        for op in inner.ops:
            yield from op.results


def _declared_names(
    graph: onnx.GraphProto, outputs: Mapping[str, SSAValue], block: Block
) -> dict[str, str]:
    """The model's own name for each size of an output that depends on data."""
    of_inputs = {name for argument in block.args for name in names_in(*dims_of(argument))}
    renaming: dict[str, str] = {}
    for info in (info for info in graph.output if info.name in outputs):
        actual, declared = dims_of(outputs[info.name]), _declared_dims(info)
        for dim, wanted in zip(actual, declared, strict=False):
            name = symbol_name(dim)
            if name and name not in of_inputs and isinstance(wanted, str):
                renaming.setdefault(name, wanted)
    if not renaming:
        return {}
    taken = {name for value in _values_in(block) for name in names_in(*dims_of(value))}
    first_with = {wanted: name for name, wanted in reversed(renaming.items())}
    return {name: wanted for wanted, name in first_with.items() if wanted not in taken}


def _rename_dims(block: Block, renaming: Mapping[str, str]) -> None:
    sizes = {name: symbol(wanted) for name, wanted in renaming.items()}
    for value in list(_values_in(block)):
        if not renaming.keys().isdisjoint(names_in(*dims_of(value))):
            dims = [evaluate(dim, sizes) for dim in dims_of(value)]
            Rewriter.replace_value_with_new_type(value, tensor_type(dtype_of(value), dims))
