"""The contents of a constant: printed bit for bit when small, and by reference when large."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tenon.dialects.dtypes import BOOL, FLOATS, Array, DType, extremes, to_dtype
from tenon.dialects.errors import TenonError
from tenon.dialects.file_mapping import aligned_copy, check_intact
from tenon.dialects.types import tensor_type

INLINE_ELEMENTS = 64
"""Larger arrays that come from a model are stored in the weights file."""


@dataclass(frozen=True, eq=False)
class TensorData:
    dtype: DType
    shape: tuple[int, ...]
    _view: Array | None
    """None after parsing a reference, until the weights file is read."""
    key: str | None = None
    """The name in the weights file. Data without one prints inline."""

    @staticmethod
    def of(array: Array, key: str = "constant") -> TensorData:
        """Refers to a large `array` without copying it."""
        is_stored = array.size > INLINE_ELEMENTS
        view = array.view() if is_stored else array.copy()
        view.flags.writeable = False
        return TensorData(view.dtype, view.shape, view, key if is_stored else None)

    @property
    def loaded(self) -> Array | None:
        """The elements where they lie, which in a file may be at any address."""
        if self._view is not None and self.key is not None:
            check_intact(self._view)
        return self._view

    @property
    def in_place(self) -> Array:
        """`loaded`, for a reader that cannot do without."""
        if (view := self.loaded) is None:
            raise TenonError(f"the weight {self.key!r} was read without its weights file")
        return view

    @property
    def array(self) -> Array:
        """The elements at an address that suits their type, as BLAS and TensorRT need them."""
        view = self.in_place
        return view if view.flags.aligned else self._aligned

    @cached_property
    def _aligned(self) -> Array:
        return aligned_copy(self.in_place)

    @cached_property
    def contents(self) -> Hashable:
        """Equal for equal arrays, wherever they lie. It reads every element."""
        return self.dtype, self.shape, hashlib.sha256(self.in_place.tobytes()).digest()

    @cached_property
    def _identity(self) -> Hashable:
        if self._view is None:
            return self.dtype, self.shape, self.key
        if self.key is None:
            return self.dtype, self.shape, self._view.tobytes()
        # Stored arrays are equal when they are the same memory: hashing would read them whole.
        return self.dtype, self.shape, self._view.ctypes.data, self._view.strides

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorData) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


@irdl_attr_definition
class TensorDataAttr(Data[TensorData]):
    """`<[1.0, 0x7F800000] : tensor<2xf32>>`, or `<"key" : tensor<512x512xf32>>`.

    Elements are listed flat, in row-major order. A float that is not finite is written as its bits.
    xDSL's own dense attribute does not give such values back.
    """

    name = "tenon.data"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> TensorData:
        with parser.in_angle_brackets():
            key = parser.parse_optional_str_literal()
            numbers = [] if key is not None else _parse_numbers(parser)
            parser.parse_punctuation(":")
            type = parser.parse_type()
            if not isinstance(type, TensorType) or not type.has_static_shape():
                parser.raise_error("constant data needs a tensor type with a static shape")
            dtype, shape = to_dtype(type.element_type), type.get_shape()
            if key is not None:
                return TensorData(dtype, shape, None, key)
            if len(numbers) != math.prod(shape):
                parser.raise_error(f"{type} needs {math.prod(shape)} elements, not {len(numbers)}")
            array = np.array([_element(parser, *number, dtype) for number in numbers], dtype)
            array.flags.writeable = False
            return TensorData(dtype, shape, array.reshape(shape))

    def print_parameter(self, printer: Printer) -> None:
        data = self.data
        with printer.in_angle_brackets():
            if data.key is None:
                printer.print_string(f"[{', '.join(map(_spell, data.array.ravel()))}]")
            else:
                printer.print_string_literal(data.key)
            printer.print_string(" : ")
            printer.print_attribute(tensor_type(data.dtype, data.shape))


def _spell(element: np.generic) -> str:
    if element.dtype == BOOL:
        return "true" if element else "false"
    if element.dtype not in FLOATS:
        return str(element.item())
    if not math.isfinite(element.item()):
        return f"0x{element.view(f'u{element.itemsize}').item():X}"
    # NumPy prints the shortest form, but a parser rounds that twice: to f64, then to its type.
    text = str(element)
    if not isinstance(element, np.floating) or type(element)(float(text)) != element:
        text = str(element.item())
    # MLIR wants a point before the exponent.
    return text if "." in text else text.replace("e", ".0e")


def _parse_numbers(parser: AttrParser) -> list[tuple[int | float, bool]]:
    """Each number, and whether it was written in hexadecimal."""

    def parse_number() -> tuple[int | float, bool]:
        is_hexadecimal = parser.lexer.input.content.startswith("0x", parser.pos)
        return parser.parse_number(allow_boolean=True), is_hexadecimal

    return parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_number)


def _element(parser: AttrParser, number: int | float, is_hexadecimal: bool, dtype: DType) -> Array:
    if dtype in FLOATS and not is_hexadecimal:
        with np.errstate(over="ignore"):
            element: Array = np.array(float(number), dtype)
        if not np.isfinite(element):
            parser.raise_error(f"{number} is out of the range of {dtype}")
        return element
    storage = np.dtype(f"u{dtype.itemsize}") if dtype in FLOATS else dtype
    low, high = extremes(storage)
    if isinstance(number, float) or not low <= number <= high:
        parser.raise_error(f"{number} is not a value of {dtype}")
    return np.array(number, storage).view(dtype)
