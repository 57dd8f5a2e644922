"""arith and math, on tensors and on scalars."""

import math as scalar_math
import operator
from collections.abc import Callable

import numpy as np
from xdsl.dialects import arith, math, ml_program
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr
from xdsl.ir import Attribute, Operation

from tenon.dialects.dtypes import BOOL, I64
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.formulas import expm1, log1p
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.unary import AbsOp, CeilOp, FloorOp, IsNanOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.upstream.converter import TO_TENON, Converter, element_dtype
from tenon.lowering.upstream.twins import TENON_TWINS


def constant(value: Attribute | None, converter: Converter) -> Tensor:
    if isinstance(value, IntegerAttr | FloatAttr):
        number = np.array(value.value.data).astype(element_dtype(value.type))
        return converter.builder.constant(number)
    if not isinstance(value, DenseIntOrFPElementsAttr):
        raise UnsupportedError("the constant is not dense")
    dtype = element_dtype(value.get_element_type())
    if dtype == BOOL:
        array = np.array(value.get_values()) != 0
    else:
        array = np.frombuffer(value.data.data, dtype)
    return converter.builder.constant(array.reshape(value.get_shape()))


@TO_TENON.on(arith.ConstantOp)
def arith_constant(op: arith.ConstantOp, converter: Converter) -> Tensor:
    return constant(op.value, converter)


@TO_TENON.on(ml_program.GlobalLoadConstantOp)
def global_constant(op: ml_program.GlobalLoadConstantOp, converter: Converter) -> Tensor:
    symbol = converter.symbols.lookup_nearest_symbol_from(op, op.global_attr)
    return constant(symbol.value if isinstance(symbol, ml_program.GlobalOp) else None, converter)


@TO_TENON.on(*TENON_TWINS)
def twin(op: Operation, converter: Converter, *operands: Tensor) -> Tensor:
    return converter.builder.emit(TENON_TWINS[type(op)], *operands)


def _is_nan(x: Tensor) -> Tensor:
    return x.apply(IsNanOp)


def _floor_div(x: Tensor, y: Tensor) -> Tensor:
    return (x - x.apply(ModOp, y)) / y


def _truncated(x: Tensor) -> Tensor:
    return (x < 0).where(x.apply(CeilOp), x.apply(FloorOp))


def _rounded_away(x: Tensor) -> Tensor:
    whole = _truncated(x)
    return ((x - whole).apply(AbsOp) < 0.5).where(whole, (x < 0).where(whole - 1, whole + 1))


def _xor(x: Tensor, y: Tensor) -> Tensor:
    return (x | y) & ~(x & y)


_FORMULAS: dict[type[Operation], Callable[..., Tensor]] = {
    arith.SelectOp: Tensor.where,
    arith.XOrIOp: _xor,
    arith.RemSIOp: lambda x, y: x - x / y * y,
    arith.FloorDivSIOp: _floor_div,
    arith.CeilDivSIOp: lambda x, y: -_floor_div(-x, y),
    arith.MaxnumfOp: lambda x, y: _is_nan(x).where(y, _is_nan(y).where(x, x.maximum(y))),
    arith.MinnumfOp: lambda x, y: _is_nan(x).where(y, _is_nan(y).where(x, x.minimum(y))),
    math.RsqrtOp: lambda x: 1 / x.sqrt(),
    math.Exp2Op: lambda x: x.full_like(2) ** x,
    math.ExpM1Op: expm1,
    math.Log1pOp: log1p,
    math.Log2Op: lambda x: x.log() / scalar_math.log(2),
    math.Log10Op: lambda x: x.log() / scalar_math.log(10),
    math.FmaOp: lambda x, y, z: x * y + z,
    math.FPowIOp: lambda x, y: x ** y.cast(x.dtype),
    math.TruncOp: _truncated,
    math.RoundOp: _rounded_away,
}


@TO_TENON.on(*_FORMULAS)
def formula(op: Operation, converter: Converter, *operands: Tensor) -> Tensor:
    return _FORMULAS[type(op)](*operands)


_RELATIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "eq": Tensor.equals,
    "ne": lambda x, y: (x < y) | (x > y),
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


@TO_TENON.on(arith.CmpiOp)
def compare_integers(op: arith.CmpiOp, converter: Converter, x: Tensor, y: Tensor) -> Tensor:
    predicate = arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]
    if predicate == "ne":
        return ~x.equals(y)
    if predicate.startswith("u"):
        x, y = _as_unsigned(x), _as_unsigned(y)
    return _RELATIONS[predicate[-2:]](x, y)


@TO_TENON.on(arith.CmpfOp)
def compare_floats(op: arith.CmpfOp, converter: Converter, x: Tensor, y: Tensor) -> Tensor:
    predicate = arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data]
    unordered = _is_nan(x) | _is_nan(y)
    if predicate in ("true", "false"):
        return unordered.full_like(predicate == "true")
    if predicate in ("ord", "uno"):
        return unordered if predicate == "uno" else ~unordered
    holds = _RELATIONS[predicate[1:]](x, y)
    return holds | unordered if predicate.startswith("u") else holds


def _as_unsigned(x: Tensor) -> Tensor:
    return x if x.dtype == BOOL else x.cast(np.dtype(f"u{x.dtype.name}"))


@TO_TENON.on(arith.ExtFOp, arith.TruncFOp, arith.FPToSIOp, arith.TruncIOp, arith.IndexCastOp)
@TO_TENON.on(arith.ExtSIOp, arith.SIToFPOp)
def signed_cast(op: Operation, converter: Converter, x: Tensor) -> Tensor:
    dtype = element_dtype(op.results[0].type)
    if dtype == BOOL:
        x = x.cast(I64).apply(ModOp, 2)
    # As a signed number, true is -1.
    return -x.cast(dtype) if x.dtype == BOOL else x.cast(dtype)


@TO_TENON.on(arith.ExtUIOp, arith.UIToFPOp)
def unsigned_cast(op: Operation, converter: Converter, x: Tensor) -> Tensor:
    return _as_unsigned(x).cast(element_dtype(op.results[0].type))


@TO_TENON.on(arith.BitcastOp)
def constant_bitcast(op: arith.BitcastOp, converter: Converter, x: Tensor) -> Tensor:
    if x.constant is None:
        raise UnsupportedError("only a constant can be read as another type")
    return converter.builder.constant(x.constant.view(element_dtype(op.result.type)))
