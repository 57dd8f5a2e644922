"""Builtin tensor types, with symbolic dims in their encoding."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType
from xdsl.ir import Attribute, Data, SSAValue
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tenon.dialects.dims import Dim, Read, Shape, is_named, typical_size
from tenon.dialects.dims.syntax import parse_dim, print_dim
from tenon.dialects.dtypes import DType, dtype_name, to_dtype, to_element_type
from tenon.dialects.errors import TenonError, UnsupportedError

_T = TypeVar("_T")


@irdl_attr_definition
class DimsAttr(Data[tuple[Dim | None, ...]]):
    """A list of symbolic sizes, in which `?` is a size with no name."""

    name = "tenon.dims"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Dim | None, ...]:
        def parse_entry() -> Dim | None:
            return None if parser.parse_optional_punctuation("?") else parse_dim(parser)

        return tuple(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_entry))

    def print_parameter(self, printer: Printer) -> None:
        def print_entry(dim: Dim | None) -> None:
            printer.print_string("?") if dim is None else print_dim(printer, dim)

        with printer.in_angle_brackets():
            printer.print_list(self.data, print_entry)


class Spec(NamedTuple):
    """A tensor's element type and sizes, as shape rules see them."""

    dtype: DType
    dims: Shape

    def __str__(self) -> str:
        return f"{dtype_name(self.dtype)}[{', '.join(map(str, self.dims))}]"


def tensor_type(dtype: DType, dims: Iterable[Dim]) -> TensorType:
    """A dim that is not made of names and numbers becomes a plain `?`."""
    return _interned_type(dtype, tuple(dim if is_named(dim) else None for dim in dims))


@lru_cache(maxsize=1 << 12)
def _interned_type(dtype: DType, dims: tuple[Dim | None, ...]) -> TensorType:
    shape = [dim if isinstance(dim, int) else DYNAMIC_INDEX for dim in dims]
    if all(dim is None or isinstance(dim, int) for dim in dims):
        return TensorType(to_element_type(dtype), shape)
    return TensorType(to_element_type(dtype), shape, DimsAttr(dims))


def _as_tensor(type: Attribute) -> TensorType:
    if not isinstance(type, TensorType):
        raise UnsupportedError(f"expected a ranked tensor, not {type}")
    return type


def _kept_on_type(read: Callable[[TensorType], _T]) -> Callable[[Attribute], _T]:
    """Like a cached property. Rewrites ask these questions often, and a type is slow to hash."""
    key = f"tenon{read.__name__}"

    def cached(type: Attribute) -> _T:
        if key not in (cache := vars(type)):
            cache[key] = read(_as_tensor(type))
        return cache[key]

    return cached


@_kept_on_type
def _stated_dims(type: TensorType) -> tuple[Dim | None, ...]:
    if isinstance(type.encoding, DimsAttr):
        return type.encoding.data
    return tuple(None if dim.data == DYNAMIC_INDEX else dim.data for dim in type.shape.data)


@_kept_on_type
def _known_dims(type: TensorType) -> Shape | None:
    known = tuple(dim for dim in _stated_dims(type) if dim is not None)
    return known if len(known) == len(type.shape.data) else None


@_kept_on_type
def _dtype(type: TensorType) -> DType:
    return to_dtype(type.element_type)


def dims_of(value: SSAValue) -> Shape:
    """A plain `?` reads as "that axis of this value", which equals no other dim."""
    if (known := _known_dims(value.type)) is not None:
        return known
    stated = enumerate(_stated_dims(value.type))
    return tuple(Read("dim", value, axis).as_dim() if dim is None else dim for axis, dim in stated)


def rank_of(value: SSAValue) -> int:
    return len(_stated_dims(value.type))


def dtype_of(value: SSAValue) -> DType:
    return _dtype(value.type)


def spec_of(value: SSAValue) -> Spec:
    return Spec(dtype_of(value), dims_of(value))


def static_shape(dims: Iterable[Dim]) -> tuple[int, ...] | None:
    """The dims as plain integers, or None if one of them is symbolic."""
    sizes = tuple(dims)
    numbers = tuple(size for size in sizes if isinstance(size, int))
    return numbers if len(numbers) == len(sizes) else None


def volume(dims: Iterable[Dim]) -> Dim:
    product: Dim = 1
    for dim in dims:
        product = product * dim
    return product


def verify_encoding(type: Attribute) -> None:
    """Checks that a type's named dims agree with its builtin shape."""
    if isinstance(type, TensorType) and isinstance(type.encoding, DimsAttr):
        stated = type.encoding.data
        shape = tuple(dim if isinstance(dim, int) else DYNAMIC_INDEX for dim in stated)
        if shape != type.get_shape() or not all(dim is None or is_named(dim) for dim in stated):
            raise TenonError(f"the named dims of {type} do not fit its shape")


def with_axis(dims: Shape, axis: int, *sizes: Dim) -> Shape:
    """`dims` with one axis replaced by any number of sizes."""
    return (*dims[:axis], *sizes, *dims[axis + 1 :])


def typical_bytes(value: SSAValue) -> int:
    return typical_size(volume(dims_of(value))) * dtype_of(value).itemsize
