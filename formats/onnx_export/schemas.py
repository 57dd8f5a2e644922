"""Which element types ONNX's ops take, and in which opset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import onnx
from onnx.defs import OpSchema

from tenon.dialects.dtypes import ALL_DTYPES, F32, FLOATS, I32, I64, DType, dtype_name
from tenon.dialects.errors import UnsupportedError

LEAST_OPSET = 21

_BY_TYPE_STRING = {
    f"tensor({onnx.TensorProto.DataType.Name(code).lower()})": dtype
    for code in onnx.helper.get_all_tensor_dtypes()
    if (dtype := onnx.helper.tensor_dtype_to_np_dtype(code)) in ALL_DTYPES
}
_RARE_INTEGERS = "int8 uint8 int16 uint16 uint32 uint64"
# The standard allows these, and onnxruntime has no kernel for them.
_AVOIDED = {
    **dict.fromkeys(("Max", "Min", "Clip", "Pad"), "int16 uint16"),
    **dict.fromkeys(("ReduceMax", "ReduceMin", "ArgMax", "ArgMin", "TopK"), "int16 uint16 uint32"),
    **dict.fromkeys(("ReduceSum", "ReduceProd", "CumSum", "Pow"), _RARE_INTEGERS),
    "NonZero": "int8 int16 uint16 uint32",
    "Where": "bool int16 uint16 uint64",
}


@dataclass(frozen=True)
class Parameter:
    variable: str | None
    """Parameters with the same type variable must have the same element type."""
    dtypes: frozenset[DType]

    def dtype_given(self, variables: Mapping[str | None, DType]) -> DType | None:
        return next(iter(self.dtypes)) if len(self.dtypes) == 1 else variables.get(self.variable)


@dataclass(frozen=True)
class Signature:
    """The last input and the last output stand for any that follow."""

    inputs: Sequence[Parameter]
    outputs: Sequence[Parameter]

    def input(self, position: int) -> Parameter:
        return self.inputs[min(position, len(self.inputs) - 1)]

    def output(self, position: int) -> Parameter:
        return self.outputs[min(position, len(self.outputs) - 1)]


@cache
def first_opset(op_type: str, dtype: DType | None = None) -> int:
    """The least opset that has the op, and in which its first input takes `dtype`."""
    for opset in range(LEAST_OPSET, onnx.defs.onnx_opset_version() + 1):
        is_defined = onnx.defs.has(op_type, opset)
        if is_defined and (dtype is None or dtype in signature(op_type, opset).inputs[0].dtypes):
            return opset
    raise UnsupportedError(f"the installed onnx package has no {op_type} for this tensor")


@cache
def signature(op_type: str, opset: int) -> Signature:
    schema = onnx.defs.get_schema(op_type, opset)
    avoided = set(map(np.dtype, _AVOIDED.get(op_type, "").split()))

    def parameter(formal: OpSchema.FormalParameter) -> Parameter:
        dtypes = frozenset(_BY_TYPE_STRING[t] for t in formal.types if t in _BY_TYPE_STRING)
        variable = formal.type_str if formal.is_homogeneous else None
        return Parameter(variable, dtypes - avoided if len(dtypes) > 1 else dtypes)

    return Signature(list(map(parameter, schema.inputs)), list(map(parameter, schema.outputs)))


def accepted_dtype(dtype: DType, parameter: Parameter, op_type: str) -> DType:
    """`dtype` if the parameter takes it, or else a type that holds all its values.

    u64 goes through i64, whose sums and products have the same bits.
    """
    if dtype in FLOATS:
        candidates = [dtype, F32] if dtype.itemsize < 4 else [dtype]
    else:
        candidates = [dtype, I32, I64] if dtype.itemsize < 4 else [dtype, I64]
    for candidate in candidates:
        if candidate in parameter.dtypes:
            return candidate
    raise UnsupportedError(f"ONNX's {op_type} does not take {dtype_name(dtype)}")
