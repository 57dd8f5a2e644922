"""Gives back their digits to Python's floats, which the exporter rounds to f32 even for f64."""

import re

import numpy as np
import onnx
from onnx import helper, numpy_helper

_SOURCE = "pkg.torch.onnx.fx_node"
"""A node's note of the call that it came from, with the arguments in full."""
_FLOAT = re.compile(r"-?\d+(?:\.\d+(?:e[-+]\d+)?|e[-+]\d+)")


def restore_literals(graph: onnx.GraphProto) -> None:
    """Each cast of a rounded number reads the number that its call was given."""
    rounded = {node.output[0]: _f32_scalar(node) for node in graph.node}
    constants = []
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                restore_literals(attribute.g)
        is_cast = node.op_type in ("Cast", "CastLike")
        if is_cast and (exact := _literal_for(rounded.get(node.input[0]), node)) is not None:
            node.input[0] = f"{node.output[0]}.exact"
            value = numpy_helper.from_array(np.array(exact))
            constants.append(helper.make_node("Constant", [], [node.input[0]], value=value))
    graph.node.extend(constants)


def _f32_scalar(node: onnx.NodeProto) -> float | None:
    match node.op_type, list(node.attribute):
        case "Constant", [attribute] if attribute.name == "value_float":
            return attribute.f
        case "Constant", [attribute] if attribute.t.data_type == onnx.TensorProto.FLOAT:
            return None if attribute.t.dims else numpy_helper.to_array(attribute.t).item()
    return None


def _literal_for(rounded: float | None, reader: onnx.NodeProto) -> float | None:
    if rounded is None:
        return None
    call = next((note.value for note in reader.metadata_props if note.key == _SOURCE), "")
    with np.errstate(over="ignore"):
        found = {x for x in map(float, _FLOAT.findall(call)) if np.float32(x).item() == rounded}
    return found.pop() if len(found) == 1 and rounded not in found else None
