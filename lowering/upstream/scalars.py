"""Scalar arith and math ops. Each function adds its ops to xDSL's implicit builder."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, scf, tensor
from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr, IntegerType, TensorType, i1
from xdsl.ir import Block, Operation, Region, SSAValue

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import BOOL, F32, FLOATS, DType, to_dtype, to_element_type
from tenon.dialects.errors import UnsupportedError
from tenon.lowering.upstream.twins import BOOLEAN_TWINS, FLOAT_TWINS, INTEGER_TWINS

INDEX = IndexType()


def number(value: float, type: Any = INDEX) -> SSAValue:
    if isinstance(type, IndexType | IntegerType):
        return arith.ConstantOp(IntegerAttr(int(value), type, truncate_bits=True)).result
    return arith.ConstantOp(FloatAttr(float(value), type)).result


def _is_float(value: SSAValue) -> bool:
    return not isinstance(value.type, IndexType | IntegerType)


def twin_of(op_type: type[TensorOp], dtype: DType) -> type[Operation] | None:
    twins = FLOAT_TWINS if dtype in FLOATS else BOOLEAN_TWINS if dtype == BOOL else INTEGER_TWINS
    return twins.get(op_type)


def apply(op_type: type[TensorOp], *operands: SSAValue) -> SSAValue:
    """What the elementwise `tenon` op does, on scalars."""
    type = operands[0].type
    twin = INTEGER_TWINS[op_type] if type == INDEX else twin_of(op_type, to_dtype(type))
    if twin is None:
        raise UnsupportedError(f"arith has no {op_type.name} of {type}")
    return twin(*operands).results[0]


def fold(op_type: type[TensorOp], *operands: SSAValue) -> SSAValue:
    return reduce(lambda lhs, rhs: apply(op_type, lhs, rhs), operands)


def less(lhs: SSAValue, rhs: SSAValue) -> SSAValue:
    return (
        arith.CmpfOp(lhs, rhs, "olt") if _is_float(lhs) else arith.CmpiOp(lhs, rhs, "slt")
    ).result


def equal(lhs: SSAValue, rhs: SSAValue) -> SSAValue:
    return (
        arith.CmpfOp(lhs, rhs, "oeq") if _is_float(lhs) else arith.CmpiOp(lhs, rhs, "eq")
    ).result


def negated(condition: SSAValue) -> SSAValue:
    return arith.XOrIOp(condition, number(1, i1)).result


def select(condition: SSAValue, on_true: SSAValue, on_false: SSAValue) -> SSAValue:
    return arith.SelectOp(condition, on_true, on_false).result


def branch(condition: SSAValue, *choices: Callable[[], SSAValue]) -> SSAValue:
    """`select`, where only the chosen value may be computed."""
    regions = [Region(Block()) for _ in choices]
    for region, choice in zip(regions, choices, strict=True):
        with ImplicitBuilder(region):
            scf.YieldOp(value := choice())
    return scf.IfOp(condition, [value.type], regions[0], regions[1]).results[0]


def as_index(value: SSAValue) -> SSAValue:
    return value if value.type == INDEX else arith.IndexCastOp(value, INDEX).result


def extract(source: SSAValue, *indices: SSAValue) -> SSAValue:
    assert isinstance(source.type, TensorType)
    return tensor.ExtractOp(source, list(map(as_index, indices)), source.type.element_type).result


def cast(value: SSAValue, dtype: DType) -> SSAValue:
    target: Any = to_element_type(dtype)
    if dtype == BOOL:
        return negated(equal(value, number(0, value.type)))
    if value.type == i1:
        return select(value, number(1, target), number(0, target))
    op_type: Callable[..., Operation]
    if value.type == INDEX:
        op_type = arith.IndexCastOp
    elif _is_float(value) != (dtype in FLOATS):
        op_type = arith.FPToSIOp if _is_float(value) else arith.SIToFPOp
    elif to_dtype(value.type).itemsize == dtype.itemsize:
        # Between f16 and bf16.
        return cast(cast(value, F32), dtype) if value.type != target else value
    elif to_dtype(value.type).itemsize < dtype.itemsize:
        op_type = arith.ExtFOp if dtype in FLOATS else arith.ExtSIOp
    else:
        op_type = arith.TruncFOp if dtype in FLOATS else arith.TruncIOp
    return op_type(value, target).results[0]
