"""Sequences and optionals as a model's inputs and outputs, where a module has only tensors.

The tensors of the sequence `y` are `y[0]`, `y[1]` and so on. An optional with no value has none.
"""

from collections.abc import Iterator, Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
import onnx

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.sequences import Absent, Listed, TensorSequence
from tenon.formats.onnx_import.values import Value, as_tensor


def output_tensors(name: str, value: Value) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Listed):
        yield from zip(_item_names(name), value.items, strict=False)
    elif isinstance(value, TensorSequence):
        raise UnsupportedError(
            f"output {name!r} is a sequence whose length is known only at run time; "
            "join it with ConcatFromSequence"
        )
    elif not isinstance(value, Absent):
        yield name, as_tensor(value)


def has_containers(proto: onnx.ModelProto) -> bool:
    return not all(map(_is_tensor, (*proto.graph.input, *proto.graph.output)))


def flatten_inputs(
    proto: onnx.ModelProto, feed: Mapping[str, Any]
) -> tuple[onnx.ModelProto, dict[str, Any]]:
    """The model for the lists and Nones in this feed, with tensors for inputs, and its feed.

    If the number of output tensors may vary, it is also for the feed's flags and counts.
    """
    if not has_containers(proto):
        return proto, dict(feed)
    gives_containers = not all(map(_is_tensor, proto.graph.output))
    model, flat = onnx.ModelProto(), dict(feed)
    model.CopyFrom(proto)
    graph = model.graph
    del graph.input[:]
    for info in proto.graph.input:
        value = flat.get(info.name)
        if isinstance(value, list) and not _is_tensor(info):
            items = dict(zip(_item_names(info.name), flat.pop(info.name), strict=False))
            flat |= items
            graph.input.extend(map(_input_like, items, items.values()))
            _define(graph, info.name, "SequenceConstruct" if items else "SequenceEmpty", *items)
        elif value is None and info.type.HasField("optional_type"):
            flat.pop(info.name, None)
            _define(graph, info.name, "Optional")
        elif value is not None and gives_containers and _may_decide_a_length(np.asarray(value)):
            array = np.asarray(flat.pop(info.name))
            graph.initializer.append(onnx.numpy_helper.from_array(array, info.name))
        else:
            graph.input.append(
                info if _is_tensor(info) or value is None else _input_like(info.name, value)
            )
    return model, flat


def regroup_outputs(proto: onnx.ModelProto, outputs: Mapping[str, Array]) -> dict[str, Any]:
    """The model's own outputs: an array, a list of them, or None for an optional with no value."""

    def regrouped(info: onnx.ValueInfoProto) -> Any:
        if info.name in outputs:
            return outputs[info.name]
        items = [outputs[name] for name in takewhile(outputs.__contains__, _item_names(info.name))]
        return items if items or info.type.HasField("sequence_type") else None

    return {info.name: regrouped(info) for info in proto.graph.output}


def _item_names(name: str) -> Iterator[str]:
    return (f"{name}[{position}]" for position in count())


def _is_tensor(info: onnx.ValueInfoProto) -> bool:
    return info.type.WhichOneof("value") not in ("sequence_type", "optional_type")


def _may_decide_a_length(array: Array) -> bool:
    return array.shape in ((), (1,)) and array.dtype.kind in "bi"


def _input_like(name: str, array: Array) -> onnx.ValueInfoProto:
    element_type = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor_value_info(name, element_type, array.shape)


def _define(graph: onnx.GraphProto, name: str, op_type: str, *inputs: str) -> None:
    graph.node.insert(0, onnx.helper.make_node(op_type, inputs, [name]))
