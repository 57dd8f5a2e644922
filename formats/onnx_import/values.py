"""What flows between converters: tensors, and values that exist only while importing."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import onnx
from xdsl.ir import SSAValue

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import Array, DType
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, static_shape

MAX_EVALUATED_OPS = 64
MAX_EVALUATED_ELEMENTS = 1 << 16


class Compound:
    """A value that is not one tensor, such as a sequence. No op of the IR ever sees it."""

    def map_tensors(self, function: Callable[[Tensor], Tensor]) -> Compound:
        """The same value, with `function` applied to each tensor that it holds."""
        raise NotImplementedError

    def as_tensor(self) -> Tensor:
        """What a converter of tensors, or an output of the model, gets in its place."""
        raise UnsupportedError("expected a tensor, not a sequence or an optional")

    def onnx_type(self) -> onnx.TypeProto:
        """The type from which ONNX builds a function body that depends on its inputs."""
        return onnx_type(self.as_tensor())


Value: TypeAlias = Tensor | Compound


def as_tensor(value: Value) -> Tensor:
    return value.as_tensor() if isinstance(value, Compound) else value


def onnx_type(value: Value | None) -> onnx.TypeProto:
    if not isinstance(value, Tensor):
        return onnx.TypeProto() if value is None else value.onnx_type()
    shape = [dim if isinstance(dim, int) else None for dim in value.dims]
    element_type = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
    return onnx.helper.make_tensor_type_proto(element_type, shape)


def numpy_dtype(element_type: Any) -> DType:
    """The dtype for a member of `TensorProto.DataType`."""
    if element_type == onnx.TensorProto.STRING:
        raise UnsupportedError("tensors of strings are not supported")
    if element_type not in onnx.helper.get_all_tensor_dtypes():
        raise TenonError(f"{element_type} is not an ONNX element type")
    return onnx.helper.tensor_dtype_to_np_dtype(element_type)


def known_value(tensor: Tensor) -> Array | None:
    """The value of a constant, a weight, or a short computation on small ones."""
    arrays: dict[SSAValue, Array | None] = {}

    def evaluate(value: SSAValue) -> Array | None:
        op, shape = value.owner, static_shape(dims_of(value))
        if value in arrays or len(arrays) > MAX_EVALUATED_OPS or shape is None:
            return arrays.get(value)
        arrays[value] = None
        if not isinstance(op, TensorOp) or op.regions or not op.REPEATS:
            return None
        if op.operands and math.prod(shape) > MAX_EVALUATED_ELEMENTS:
            return None
        operands = [array for operand in op.operands if (array := evaluate(operand)) is not None]
        if len(operands) == len(op.operands):
            arrays.update(zip(op.results, op.run(operands), strict=True))
        return arrays[value]

    with np.errstate(all="ignore"):
        return evaluate(tensor.value)
