"""Q, K and V are cut from one transpose of their merged product, which is one kernel."""

from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import floor_div
from tenon.dialects.tenon.constants import DimsOp
from tenon.dialects.tenon.movement import SliceOp, TransposeOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp
from tenon.dialects.types import dims_of, rank_of, static_shape
from tenon.transforms.editing import erase_dead
from tenon.transforms.wide_ops import parked_operands


class _Heads(NamedTuple):
    """A part of the last axis, split into heads of one size, and then transposed."""

    transpose: TransposeOp
    first: int
    size: int

    @property
    def order(self) -> tuple[int, ...]:
        """The permutation, but with each head's elements last, which they are not for K."""
        last = rank_of(self.transpose.data) - 1
        return (*(axis for axis in self.transpose.permutation if axis != last), last)


def split_heads_once(function: FuncOp) -> None:
    builder, ops = TensorBuilder(InsertPoint.at_end(function.body.block)), list(function.walk())
    sliced = dict.fromkeys(op.data for op in ops if isinstance(op, SliceOp))
    with parked_operands(ops):
        for wide in sliced:
            parts = _parts(wide)
            if len(parts) > 1 and len({(part.size, part.order) for part in parts}) == 1:
                _cut_from_one_transpose(wide, parts, builder)


def _readers(value: SSAValue) -> list[Operation]:
    return [use.operation for use in value.uses if not isinstance(use.operation, DimsOp)]


def _parts(wide: SSAValue) -> list[_Heads]:
    """All or none: the builder crashes on some products that are both transposed and sliced."""
    parts, (*rows, width) = list[_Heads](), dims_of(wide)
    for window in _readers(wide):
        if not isinstance(window, SliceOp) or window.axis != len(rows):
            return []
        for split in _readers(window.result):
            if not isinstance(split, AnyReshapeOp):
                return []
            dims, readers = dims_of(split.results[0]), _readers(split.results[0])
            transposes = [op for op in readers if isinstance(op, TransposeOp)]
            if list(dims[:-2]) != rows or transposes != readers:
                return []
            match static_shape([*window.bounds(), width, *dims[len(rows) + 1 :]]):
                case (start, _, 1, whole, size) if size and start % size == whole % size == 0:
                    parts += (_Heads(op, start // size, size) for op in transposes)
                case _:
                    return []
    return parts


def _cut_from_one_transpose(wide: SSAValue, parts: list[_Heads], builder: TensorBuilder) -> None:
    (*rows, width), size, order = dims_of(wide), parts[0].size, parts[0].order
    for part in parts:
        # Canonicalization merges these twins.
        builder.move_before(op := part.transpose)
        whole = builder[wide].reshape([*rows, floor_div(width, size), size]).transpose(order)
        heads = whole.slice(order.index(len(rows)), part.first, dims_of(op.data)[-2])
        op.result.replace_all_uses_with(heads.transpose(map(order.index, op.permutation)).value)
    erase_dead(part.transpose for part in parts)
