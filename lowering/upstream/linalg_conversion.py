"""Converts `tenon` ops to linalg on tensors."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from xdsl.dialects import arith, ml_program
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
    TensorType,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import TensorOp
from tenon.dialects.builder import TensorBuilder, is_computable
from tenon.dialects.dtypes import (
    BF16,
    BOOL,
    F16,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    Array,
    to_element_type,
)
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.functions import functions_in
from tenon.dialects.requirements import CONDITIONS
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import DimsAttr, Spec, dtype_of, tensor_type
from tenon.lowering.upstream.loops import assembled, emitting, filled, generic
from tenon.transforms.driver import rewrite_function
from tenon.transforms.patterns import CANONICAL, PatternSet

TO_LINALG = PatternSet("tenon.lowering.upstream.to_linalg")
"""A pattern may build upstream ops and simpler `tenon` ops alike."""

_ARITH_DTYPES = {BOOL, np.dtype(np.int8), np.dtype(np.int16), I32, I64, F16, BF16, F32, F64}


def convert_to_linalg(module: ModuleOp) -> None:
    for function in functions_in(module):
        rewrite_function(function, _convert_op)
        # Constants and dims go last, since shape rules read them.
        rewrite_function(function, _Values(function).convert, infer_types=False)
    if not any(isinstance(op, TensorOp) for op in module.walk()):
        for function in functions_in(module):
            _drop_dim_names(function)


def _fits_arith(op: Operation) -> bool:
    values = (*op.operands, *op.results)
    return isinstance(op, TensorOp) and all(dtype_of(value) in _ARITH_DTYPES for value in values)


def _convert_op(op: Operation, builder: TensorBuilder) -> Sequence[Tensor] | None:
    if not _fits_arith(op) or isinstance(op, DataOp | DimsOp):
        return None
    assert isinstance(op, TensorOp)
    if not all(is_computable(spec.dims) for spec in op.infer()):
        return None
    try:
        return TO_LINALG.rewrite(op, builder) or CANONICAL.rewrite(op, builder)
    except UnsupportedError:
        builder.discard_created()
        return None


class _Values:
    def __init__(self, function: FuncOp) -> None:
        self._function, self._numbers = function, count()

    def convert(self, op: Operation, builder: TensorBuilder) -> list[Tensor] | None:
        if not isinstance(op, DataOp | DimsOp) or not _fits_arith(op):
            return None
        if any(isinstance(use.operation, TensorOp) for use in op.result.uses):
            return None
        if isinstance(op, DataOp):
            return [self._constant(op.data.array, builder)]
        with emitting(builder):
            result = assembled(builder, Spec(op.dtype, op.shape), op.symbolic_elements())
        return [builder[result]]

    def _constant(self, array: Array, builder: TensorBuilder) -> Tensor:
        spec = Spec(array.dtype, array.shape)
        if array.size <= 1:
            with emitting(builder):
                result = filled(builder, spec, array.item() if array.size else 0)
            return builder[result]
        if _survives_as_text(array):
            return self._global(array, builder)
        bits = self._global(array.view(f"i{array.itemsize}"), builder)
        element = to_element_type(array.dtype)
        return generic(
            builder, [(bits, range(bits.rank))], spec, lambda x: arith.BitcastOp(x, element).result
        )

    def _global(self, array: Array, builder: TensorBuilder) -> Tensor:
        type: Any = tensor_type(array.dtype, array.shape)
        name = StringAttr(f"{self._function.sym_name.data}_constant{next(self._numbers)}")
        # xDSL's true has all bits set.
        stored = -array.astype(np.int8) if array.dtype == BOOL else array
        dense = DenseIntOrFPElementsAttr(type, BytesAttr(stored.tobytes()))
        definition = ml_program.GlobalOp(name, type, None, dense, StringAttr("private"))
        Rewriter.insert_op(definition, InsertPoint.before(self._function))
        with emitting(builder):
            load = ml_program.GlobalLoadConstantOp(SymbolRefAttr(name), type)
        return builder[load.result]


def _survives_as_text(array: Array) -> bool:
    """xDSL prints large and non-finite dense floats in a form that it reads back as others."""
    if array.dtype not in FLOATS:
        return True
    with np.errstate(all="ignore"):
        return bool(np.all((np.abs(array) < 1e6) & ~((array == 0) & np.signbit(array))))


def _drop_dim_names(function: FuncOp) -> None:
    """So that a reader of the module needs no `tenon` dialect."""
    values = [argument for block in function.walk_blocks() for argument in block.args]
    for value in [*values, *(result for op in function.walk() for result in op.results)]:
        if isinstance(type := value.type, TensorType) and isinstance(type.encoding, DimsAttr):
            Rewriter.replace_value_with_new_type(value, TensorType(type.element_type, type.shape))
    function.attributes.pop(CONDITIONS, None)
    function.update_function_type()
