"""A tensor is moved into another layout, computed on, and moved back: the moves merge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import Dim, Shape
from tenon.dialects.tenon.constants import DataOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.movement import TransposeOp
from tenon.dialects.tenon.normalization import LogSoftmaxOp, SoftmaxOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp, DynamicReshapeOp, ReshapeOp
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.matching import is_single, operand_of, settled_dims, sole_producer
from tenon.transforms.patterns import CANONICAL

_LONGEST_TRIP = 5


def _rebuilt(
    op: TensorOp, tensor: Tensor, move: Callable[[Tensor], Tensor | None]
) -> Tensor | None:
    operands = []
    for operand in op.operands:
        if (moved := move(tensor.builder[operand])) is None:
            return None
        operands.append(moved)
    return tensor.builder.emit(type(op), *operands, **op.plain_properties())


@dataclass
class _Transposing:
    permutation: Sequence[int]
    merged: bool = False

    def operand(self, tensor: Tensor, depth: int) -> Tensor | None:
        rank = len(self.permutation)
        if is_single(tensor):
            return tensor
        if tensor.rank == rank and (inner := tensor.producer(TransposeOp)):
            order = [inner.permutation[axis] for axis in self.permutation]
            if order == sorted(order) or tensor.value.has_one_use():
                self.merged = True
                return tensor.builder[inner.data].transpose(order)
        if sum(size != 1 for size in tensor.dims) == 1:
            return tensor.with_rank(rank).transpose(self.permutation)
        return self.result(tensor, depth - 1) if depth and tensor.rank == rank else None

    def result(self, tensor: Tensor, depth: int) -> Tensor | None:
        if (op := sole_producer(tensor, TensorOp)) and isinstance(op, SoftmaxOp | LogSoftmaxOp):
            data = self.operand(tensor.builder[op.data], depth)
            return data and data.apply(type(op), axis=self.permutation.index(op.axis))
        if isinstance(op, ElementwiseOp):
            return _rebuilt(op, tensor, lambda operand: self.operand(operand, depth))
        return None


@CANONICAL.on(TransposeOp)
def cancel_transposes_around(op: TransposeOp, data: Tensor) -> Tensor | None:
    trip = _Transposing(op.permutation)
    moved = trip.result(data, _LONGEST_TRIP)
    return moved if trip.merged else None


@dataclass
class _Reshaping:
    """Turns the leading axes `before` into `after`, and leaves the last axis as it is."""

    before: Shape
    after: Shape
    merged: bool = False

    def operand(self, tensor: Tensor, depth: int) -> Tensor | None:
        if all(size == 1 for size in tensor.dims[:-1]):
            return tensor if tensor.rank <= len(self.after) else tensor.reshape(tensor.dims[-1:])
        if tensor.dims[:-1] != self.before:
            return None
        dims = (*self.after, tensor.dims[-1])
        source = operand_of(tensor, AnyReshapeOp)
        if source and (source.dims == dims or tensor.value.has_one_use()):
            self.merged = True
            return source.reshape(dims)
        return self.result(tensor, depth - 1) if depth else None

    def result(self, tensor: Tensor, depth: int) -> Tensor | None:
        op = sole_producer(tensor, TensorOp)
        if isinstance(op, ElementwiseOp):
            return _rebuilt(op, tensor, lambda operand: self.operand(operand, depth))
        if isinstance(op, MatMulOp) and not op.transpose_lhs and self.after:
            lhs, rhs = tensor.builder[op.lhs], tensor.builder[op.rhs]
            if rhs.rank == 2 and rhs.producer(DataOp) and (rows := self.operand(lhs, depth)):
                return rows.with_rank(len(self.after) + 1).apply(
                    MatMulOp, rhs, transpose_rhs=op.transpose_rhs
                )
        return None


@CANONICAL.on(ReshapeOp, DynamicReshapeOp)
def cancel_reshapes_around(op: AnyReshapeOp, data: Tensor, *_: Tensor) -> Tensor | None:
    """As around a `Gemm`, which takes only matrices."""
    if not sole_producer(data, TensorOp) or not isinstance(
        data.value.owner, ElementwiseOp | MatMulOp
    ):
        return None
    if not (dims := settled_dims(op, data)) or dims[-1:] != data.dims[-1:]:
        return None
    trip = _Reshaping(data.dims[:-1], dims[:-1])
    moved = trip.result(data, _LONGEST_TRIP)
    return moved if moved and trip.merged and moved.dims == dims else None


@CANONICAL.on(ReshapeOp, DynamicReshapeOp)
def split_before_transposing(op: AnyReshapeOp, data: Tensor, *_: Tensor) -> Tensor | None:
    """Reshape, transpose, reshape: if the last only splits axes, it joins the first."""
    inner = sole_producer(data, TransposeOp)
    source = operand_of(data.builder[inner.data], AnyReshapeOp) if inner else None
    if inner is None or source is None or (dims := settled_dims(op, data)) is None:
        return None
    if (groups := _split_axes(data.dims, dims)) is None:
        return None
    before = sorted(zip(inner.permutation, groups, strict=True))
    order = [axis for _, group in before for axis in group]
    split = source.reshape([dims[axis] for axis in order])
    return split.transpose(order.index(axis) for axis in range(len(dims)))


def _split_axes(whole: Shape, parts: Shape) -> list[list[int]] | None:
    """For each axis of `whole`, the run of axes in `parts` that it is the product of."""
    groups, position = [], 0
    for size in whole:
        product: Dim = 1
        start = position
        while position < len(parts) and (product != size or parts[position] == 1):
            product, position = product * parts[position], position + 1
        if product != size:
            return None
        groups.append(list(range(start, position)))
    return groups if position == len(parts) else None
