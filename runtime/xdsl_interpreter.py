"""Lets xDSL's own interpreter run Tenon's ops, and the math ops that Tenon's output needs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from xdsl.dialects import math, tensor
from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.interpreter import (
    Interpreter,
    InterpreterFunctions,
    OpImplResult,
    PythonValues,
    register_impls,
)
from xdsl.interpreters.builtin import scalar_attr, xtype_for_el_type
from xdsl.interpreters.shaped_array import ShapedArray
from xdsl.interpreters.utils.ptr import RawPtr, TypedPtr
from xdsl.ir import Block, Operation

from tenon.dialects.base import DEFINED_OPS, TensorOp
from tenon.dialects.dtypes import BOOL, Array, DType, to_dtype, to_element_type
from tenon.dialects.registry import DIALECTS
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.types import dtype_of
from tenon.lowering.upstream.twins import TENON_TWINS


def to_shaped_array(array: Array) -> ShapedArray[Any]:
    # xDSL's true has all bits set.
    stored = -array.astype(np.int8) if array.dtype == BOOL else array
    xtype = xtype_for_el_type(to_element_type(array.dtype), 64)
    return ShapedArray(TypedPtr(RawPtr(bytearray(stored.tobytes())), xtype=xtype), [*array.shape])


def to_array(shaped: ShapedArray[Any], dtype: DType) -> Array:
    return np.array(shaped.data, dtype).reshape(shaped.shape)


@register_impls
class TenonFunctions(InterpreterFunctions):
    """Pass an instance to `Interpreter.register_implementations`."""

    @classmethod
    def _impls(cls) -> Iterable[tuple[type[Operation], Any]]:
        for load_dialect in DIALECTS.values():
            load_dialect()
        yield from ((op_type, _run_tensor_op) for op_type in DEFINED_OPS)
        yield from ((op, _run_math_op) for op in TENON_TWINS if op in math.Math.operations)
        yield tensor.CastOp, lambda functions, interpreter, op, values: OpImplResult(values, None)


def _run_tensor_op(
    functions: TenonFunctions, interpreter: Interpreter, op: TensorOp, values: PythonValues
) -> OpImplResult:
    def run_block(block: Block, arguments: Iterable[Array]) -> list[Array]:
        interpreter.push_scope("region")
        interpreter.set_values(zip(block.args, map(to_shaped_array, arguments), strict=True))
        *body, terminator = block.ops
        for inner in body:
            results = interpreter.run_op(inner, interpreter.get_values(inner.operands))
            interpreter.set_values(zip(inner.results, results, strict=True))
        yielded = _operands(terminator, interpreter.get_values(terminator.operands))
        interpreter.pop_scope()
        return yielded

    arrays = _operands(op, values)
    with np.errstate(all="ignore"):
        results = op.evaluate_regions(run_block, *arrays) if op.regions else op.run(arrays)
    return OpImplResult(tuple(map(to_shaped_array, results)), None)


def _operands(op: Operation, values: PythonValues) -> list[Array]:
    return [to_array(v, dtype_of(operand)) for v, operand in zip(values, op.operands, strict=True)]


def _run_math_op(
    functions: TenonFunctions,
    interpreter: Interpreter,
    op: Operation,
    values: tuple[FloatAttr | IntegerAttr, ...],
) -> OpImplResult:
    twin, type = TENON_TWINS[op.__class__], op.results[0].type
    assert issubclass(twin, ElementwiseOp)
    with np.errstate(all="ignore"):
        result = twin.FUNCTION(*(np.array(value.value.data, to_dtype(type)) for value in values))
    return OpImplResult((scalar_attr(result.item(), type, interpreter.index_bitwidth),), None)
