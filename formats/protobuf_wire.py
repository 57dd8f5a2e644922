"""Protobuf's framing of fields, through which large arrays pass without the library's copies."""

from collections.abc import Iterator
from typing import NamedTuple

from tenon.dialects.errors import TenonError

_VARINT, _FIXED_64, _SIZED, _FIXED_32 = 0, 1, 2, 5


class Field(NamedTuple):
    """A field takes the bytes from `start` to `end`, and its value those from `payload` on."""

    number: int
    is_sized: bool
    start: int
    payload: int
    end: int


def field_header(number: int, size: int) -> bytes:
    """What comes before the `size` bytes of a string or a nested message."""
    return _varint(number << 3 | _SIZED) + _varint(size)


def _varint(value: int) -> bytes:
    groups = [value >> shift & 0x7F for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def fields(data: memoryview, start: int, end: int) -> Iterator[Field]:
    while start < end:
        tag, payload = _read_varint(data, start, end)
        kind = tag & 7
        if kind == _SIZED:
            size, payload = _read_varint(data, payload, end)
        elif kind == _VARINT:
            size = _read_varint(data, payload, end)[1] - payload
        elif kind in (_FIXED_32, _FIXED_64):
            size = 4 if kind == _FIXED_32 else 8
        else:
            raise TenonError("the file is damaged, or is not an ONNX model")
        if payload + size > end:
            raise TenonError("the file is cut short, or is not an ONNX model")
        yield Field(tag >> 3, kind == _SIZED, start, payload, payload + size)
        start = payload + size


def _read_varint(data: memoryview, start: int, end: int) -> tuple[int, int]:
    value = 0
    for position in range(start, min(start + 10, end)):
        value |= (data[position] & 0x7F) << 7 * (position - start)
        if data[position] < 0x80:
            return value, position + 1
    raise TenonError("the file is cut short, or is not an ONNX model")
