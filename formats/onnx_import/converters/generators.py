"""Ops that make a tensor from attributes and sizes."""

import math

import numpy as np

from tenon.dialects import dims
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import F32, FLOATS, I64, INTEGERS
from tenon.dialects.errors import TenonError
from tenon.dialects.selecting import from_start
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.tenon.unary import CastOp, CeilOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import with_axis
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.formulas import wide_float
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import known_value

_PLAIN_CONSTANTS = {"value_float": F32, "value_floats": F32, "value_int": I64, "value_ints": I64}


@converts("Constant")
def constant(node: Node) -> Tensor:
    if len(node.attributes) != 1:
        raise TenonError("needs exactly one attribute")
    (name,) = node.attributes
    if name.startswith("value_string"):
        node.refuse("a tensor of strings")
    return node.builder.constant(node[name], _PLAIN_CONSTANTS.get(name))


@converts("ConstantOfShape")
def constant_of_shape(node: Node, shape: Tensor) -> Tensor:
    value = node.get("value", np.zeros((), F32))
    return node.builder.constant(value.reshape(())).broadcast_to(node.dims(shape, "shape") or ())


@converts("Range")
def range_(node: Node, *inputs: Tensor) -> Tensor:
    dtype = inputs[0].dtype
    start, limit, delta = (
        wide_float(x.reshape([])) if dtype in FLOATS else x.reshape([]) for x in inputs
    )
    length = dims.maximum(_range_length(node, start, limit, delta), 0)
    steps = node.builder.iota(length).cast(start.dtype)
    steps = steps if _whole_number(node, delta) == 1 else steps * delta
    return (steps if _whole_number(node, start) == 0 else steps + start).cast(dtype)


def _range_length(node: Node, *bounds: Tensor) -> Dim:
    start, limit, delta = (_whole_number(node, x) for x in bounds)
    if delta == 0:
        raise TenonError("delta cannot be 0")
    if start is not None and limit is not None and delta is not None:
        return dims.ceil_div(limit - start, delta)
    length = ((bounds[1] - bounds[0]) / bounds[2]).apply(CeilOp)
    known = known_value(length)
    return node.dim(length.cast(I64), "the length") if known is None else int(known)


def _whole_number(node: Node, scalar: Tensor) -> Dim | None:
    """The value of an integer, also where an exporter has turned it into a float."""
    if scalar.dtype in FLOATS:
        source = scalar
        while op := source.producer(CastOp) or source.producer(IdentityOp):
            source = node.builder[op.data]
            if source.dtype in INTEGERS:
                return node.dim(source, "a bound")
    if scalar.dtype in INTEGERS:
        return node.dim(scalar, "a bound")
    known = known_value(scalar)
    return int(known) if known is not None and math.isfinite(known) and known % 1 == 0 else None


@converts("EyeLike")
def eye_like(node: Node, like: Tensor) -> Tensor:
    return _diagonal_numbers(like).equals(node["k"]).cast(node.dtype("dtype", like.dtype))


@converts("Trilu")
def triangle(node: Node, data: Tensor, k: Tensor | None = None) -> Tensor:
    diagonals, last = _diagonal_numbers(data), k.reshape([]) if k else 0
    return (diagonals < last if node["upper"] else diagonals > last).where(0, data)


def _diagonal_numbers(matrices: Tensor) -> Tensor:
    """Column minus row, for each element of one of the matrices."""
    if matrices.rank < 2:
        raise TenonError("the input needs at least two axes")
    rows, columns = (matrices.builder.positions(matrices.dims[-2:], axis) for axis in (0, 1))
    return columns - rows


@converts("OneHot")
def one_hot(node: Node, indices: Tensor, depth: Tensor, values: Tensor) -> Tensor:
    axis, known = fixed_axis(node["axis"], indices.rank + 1), known_value(depth)
    count = node.dim(depth.cast(I64), "depth") if known is None else int(known.item())
    chosen = indices.cast(I64).unsqueeze(axis)
    if node.opset >= 11:
        chosen = from_start(chosen, count)
    is_hot = chosen.equals(node.builder.positions(with_axis(chosen.dims, axis, count), axis))
    off, on = (values.reshape([2]).slice(0, position, 1) for position in (0, 1))
    return is_hot.where(on, off)
