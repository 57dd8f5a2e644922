"""Proves that indices do not repeat, so that a gather's gradient needs no sums.

On TensorRT that is one scatter in place of a sort. See docs/scatter.md.
"""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import Shape, at_most
from tenon.dialects.dtypes import INDICES, Array
from tenon.dialects.tenon.binary import DivOp, ModOp
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.movement import ConcatOp, SliceOp, TransposeOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp
from tenon.dialects.tenon.selection import NonZeroOp, TopKOp
from tenon.dialects.tenon.shapes import IotaOp
from tenon.dialects.tenon.unary import CastOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.matching import (
    before_broadcast,
    by_long_axis,
    is_single,
    long_axes,
    operand_of,
    operands_of,
)

_DEEPEST_FORMULA = 8


class _Line(Enum):
    """What is known of the elements along one axis, at any position on the others."""

    EQUAL = auto()
    DISTINCT = auto()
    """None is negative either, so none is another name for the same place."""
    UNKNOWN = auto()


def are_distinct_along(indices: Tensor, axis: int) -> bool:
    return indices.dims[axis] == 1 or _lines(indices)[axis] is _Line.DISTINCT


def are_all_distinct(indices: Tensor) -> bool:
    return _tell_apart([_lines(indices)], indices.dims)


def are_distinct_tuples(tuples: Tensor) -> bool:
    """For tuples along the last axis."""
    if tuples.dims[-1] == 1:
        return are_all_distinct(tuples)
    turned = tuples.producer(TransposeOp) if tuples.rank == 2 else None
    joined = tuples.builder[turned.data] if turned and turned.permutation == (1, 0) else tuples
    axis, concat = tuples.rank - 1 if joined is tuples else 0, joined.producer(ConcatOp)
    if concat is None or concat.axis != axis:
        return False
    columns = [part for part in operands_of(joined, ConcatOp) if part.dims[axis] == 1]
    if columns and len(long_axes(tuples.dims[:-1])) == 1:
        return any(map(are_all_distinct, [*columns, *_from_digits(columns)]))
    return joined is tuples and _tell_apart(list(map(_lines, columns)), tuples.dims[:-1])


def _tell_apart(columns: Sequence[Sequence[_Line]], dims: Shape) -> bool:
    """A column tells the position on an axis once those on its other changing axes are told."""
    untold = {axis for axis, size in enumerate(dims) if size != 1}
    for _ in dims:
        for lines in columns:
            changing = [axis for axis in untold if lines[axis] is not _Line.EQUAL]
            if [lines[axis] for axis in changing] == [_Line.DISTINCT]:
                untold.remove(changing[0])
    return not untold


def _from_digits(columns: Sequence[Tensor]) -> list[Tensor]:
    """The vector that the columns are the digits of, as the coordinates of a mask are."""
    number, *digits = (operand_of(column, AnyReshapeOp) or column for column in columns)
    for digit in digits:
        quotient, remainder = operands_of(number, DivOp), operands_of(digit, ModOp)
        if not quotient or [t.value for t in quotient] != [t.value for t in remainder]:
            return []
        whole, base = quotient
        if whole.dims != number.dims or not _is_one_positive_number(base):
            return []
        number = whole
    return [number]


def _is_one_positive_number(tensor: Tensor) -> bool:
    return is_single(tensor) and at_most(1, *tensor.elements or [0])


def _lines(tensor: Tensor, depth: int = _DEEPEST_FORMULA) -> list[_Line]:
    lines = _derived(tensor, depth - 1) if depth and tensor.dtype in INDICES else None
    pairs = zip(lines or [_Line.UNKNOWN] * tensor.rank, tensor.dims, strict=True)
    return [_Line.EQUAL if size == 1 else line for line, size in pairs]


def _derived(tensor: Tensor, depth: int) -> list[_Line] | None:
    if (known := tensor.constant) is not None:
        return [_line_of(known, axis) for axis in range(known.ndim)]
    source = operand_of(tensor, TensorOp)
    if source is None:
        return None
    match op := tensor.producer(TensorOp):
        case IotaOp() | NonZeroOp():
            return [_Line.DISTINCT]
        case TopKOp() if tensor.value is op.indices:
            return [_Line.DISTINCT if a == op.axis else _Line.UNKNOWN for a in range(tensor.rank)]
        case CastOp():
            return _lines(source, depth)
        case SliceOp() if isinstance(step := op.bounds()[2], int) and step:
            return _lines(source, depth)
        case TransposeOp():
            return list(map(_lines(source, depth).__getitem__, op.permutation))
        case BroadcastToOp() if before_broadcast(tensor) is not tensor:
            return [_Line.EQUAL] * (tensor.rank - source.rank) + _lines(source, depth)
        case AnyReshapeOp() if long_axes(tensor.dims) == long_axes(source.dims):
            return by_long_axis(_lines(source, depth), source.dims, tensor.dims, _Line.EQUAL)
    return None


def _line_of(array: Array, axis: int) -> _Line:
    steps = np.diff(array, axis=axis)
    if not steps.any():
        return _Line.EQUAL
    return _Line.DISTINCT if array.min() >= 0 and steps.min() > 0 else _Line.UNKNOWN
