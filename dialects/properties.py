"""Op properties that the IR holds as builtin attributes, and Python reads as plain values."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from xdsl.dialects.builtin import (
    ArrayAttr,
    BoolAttr,
    DenseArrayBase,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    f64,
    i1,
    i64,
)
from xdsl.ir import Attribute, TypeAttribute
from xdsl.irdl import AnyOf, AttrConstraint, BaseAttr, EqAttrConstraint, PropertyDef
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.bitwise_casts import convert_u64_to_f64

from tenon.dialects.dims import Shape
from tenon.dialects.dims.syntax import parse_dim, print_dim
from tenon.dialects.dtypes import DType, to_dtype, to_element_type
from tenon.dialects.tensor_data import TensorData, TensorDataAttr
from tenon.dialects.types import DimsAttr

_INFINITY_BITS = 0x7FF0 << 48
"""As in MLIR, infinities and NaNs are written as their bits, which are this or more."""


@dataclass(frozen=True)
class Codec:
    """How one kind of property moves between Python, the IR and custom assembly."""

    wrap: Callable[[Any], Attribute]
    unwrap: Callable[[Any], Any]
    parse: Callable[[Parser], Any]
    print: Callable[[Printer, Any], None]


@dataclass(frozen=True)
class PlainPropertyDef(PropertyDef):
    codec: Codec = field(kw_only=True)


def _define(codec: Codec, constraint: AttrConstraint, default: Any = None) -> Any:
    default_value = None if default is None else codec.wrap(default)
    return PlainPropertyDef(constraint, default_value, codec=codec)


def _print_text(printer: Printer, value: object) -> None:
    printer.print_string(str(value))


def _parse_int(parser: Parser) -> int:
    value = parser.parse_integer(allow_boolean=False)
    if not -(2**63) <= value < 2**63:
        parser.raise_error(f"{value} does not fit 64 bits")
    return value


def _parse_float(parser: Parser) -> float:
    """With no `: f64` after it, which could not be told from the colon before the op's type."""
    number = parser.parse_number()
    if isinstance(number, float) or abs(number) < _INFINITY_BITS:
        return float(number)
    if not 0 < number < 2**64:
        parser.raise_error(f"{number} does not fit 64 bits")
    return convert_u64_to_f64(number)


def _print_float(printer: Printer, value: float) -> None:
    if not math.isfinite(value):
        printer.print_float(value, f64)
    elif "e" in repr(value):
        # MLIR's lexer wants a point before the exponent.
        printer.print_string(np.format_float_scientific(value, trim="0"))
    else:
        printer.print_string(repr(value))


def _print_dims(printer: Printer, dims: Shape) -> None:
    with printer.in_square_brackets():
        printer.print_list(dims, lambda dim: print_dim(printer, dim))


@lru_cache(maxsize=1 << 10)
def _int_array(values: tuple[int, ...]) -> Attribute:
    return DenseArrayBase.from_list(i64, values)


_INT = Codec(
    lru_cache(maxsize=1 << 10)(lambda value: IntegerAttr(int(value), i64)),
    lambda attribute: attribute.value.data,
    _parse_int,
    _print_text,
)
_INTS = Codec(
    lambda values: _int_array(tuple(map(int, values))),
    lambda attribute: attribute.get_values(),
    lambda parser: parser.parse_comma_separated_list(
        parser.Delimiter.SQUARE, lambda: _parse_int(parser)
    ),
    lambda printer, values: _print_text(printer, list(values)),
)
_BOOL = Codec(
    lru_cache(lambda value: BoolAttr.from_bool(bool(value))),
    lambda attribute: attribute.value.data != 0,
    Parser.parse_boolean,
    lambda printer, value: _print_text(printer, "true" if value else "false"),
)
_FLOAT = Codec(
    lambda value: FloatAttr(float(value), f64),
    lambda attribute: attribute.value.data,
    _parse_float,
    _print_float,
)
_STRING = Codec(
    StringAttr,
    lambda attribute: attribute.data,
    Parser.parse_identifier_or_str_literal,
    Printer.print_identifier_or_string_literal,
)
_STRINGS = Codec(
    lambda texts: ArrayAttr(map(StringAttr, texts)),
    lambda attribute: tuple(text.data for text in attribute),
    lambda parser: parser.parse_comma_separated_list(
        parser.Delimiter.SQUARE, parser.parse_str_literal
    ),
    lambda printer, texts: printer.print_attribute(ArrayAttr(map(StringAttr, texts))),
)
_DTYPE = Codec(
    lambda dtype: to_element_type(np.dtype(dtype)),
    to_dtype,
    lambda parser: to_dtype(parser.parse_type()),
    lambda printer, dtype: printer.print_attribute(to_element_type(dtype)),
)
_DIMS = Codec(
    lambda dims: DimsAttr(tuple(dims)),
    lambda attribute: attribute.data,
    lambda parser: parser.parse_comma_separated_list(
        parser.Delimiter.SQUARE, lambda: parse_dim(parser)
    ),
    _print_dims,
)
_DATA = Codec(
    TensorDataAttr,
    lambda attribute: attribute.data,
    TensorDataAttr.parse_parameter,
    lambda printer, data: TensorDataAttr(data).print_parameter(printer),
)


def int_prop(default: int | None = None) -> int:
    return _define(_INT, IntegerAttr.constr(type=i64), default)


def ints_prop(default: tuple[int, ...] | None = None) -> tuple[int, ...]:
    return _define(_INTS, DenseArrayBase.constr(i64), default)


def bool_prop(default: bool = False) -> bool:
    return _define(_BOOL, IntegerAttr.constr(type=i1), default)


def float_prop(default: float | None = None) -> float:
    return _define(_FLOAT, BaseAttr(FloatAttr), default)


def string_prop(default: str | None = None) -> str:
    return _define(_STRING, BaseAttr(StringAttr), default)


def strings_prop() -> tuple[str, ...]:
    return _define(_STRINGS, ArrayAttr.constr(BaseAttr(StringAttr)))


def choice_prop(*choices: str, default: str | None = None) -> str:
    options = [EqAttrConstraint(StringAttr(choice)) for choice in choices]
    return _define(_STRING, AnyOf.get(*options), default)


def dtype_prop(default: DType | None = None) -> DType:
    return _define(_DTYPE, BaseAttr(TypeAttribute), default)


def dims_prop() -> Shape:
    return _define(_DIMS, BaseAttr(DimsAttr))


def data_prop() -> TensorData:
    return _define(_DATA, BaseAttr(TensorDataAttr))
