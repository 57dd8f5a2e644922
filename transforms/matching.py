"""Questions that patterns ask about the ops around a tensor."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from tenon.dialects.base import OpT, TensorOp
from tenon.dialects.dims import Shape
from tenon.dialects.folding import FOLD_LIMIT
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.patterns import result_dims

T = TypeVar("T")


def operands_of(tensor: Tensor, op_type: type[TensorOp]) -> list[Tensor]:
    """What `tensor` is computed from, if an op of this type computes it, and otherwise nothing."""
    op = tensor.producer(op_type)
    return [] if op is None else [tensor.builder[operand] for operand in op.operands]


def operand_of(tensor: Tensor, op_type: type[TensorOp]) -> Tensor | None:
    return next(iter(operands_of(tensor, op_type)), None)


def sole_producer(tensor: Tensor, op_type: type[OpT]) -> OpT | None:
    """The producer, if it goes away once its one reader does."""
    return tensor.producer(op_type) if tensor.value.has_one_use() else None


def either_way(tensors: list[Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
    """Both orders of a commutative op's operands."""
    if tensors:
        lhs, rhs = tensors
        yield from ((lhs, rhs), (rhs, lhs))


def uniform_value(tensor: Tensor) -> np.generic | None:
    """The constant that each element equals, bit for bit."""
    array = (operand_of(tensor, BroadcastToOp) or tensor).constant
    if array is None or not 0 < array.size <= FOLD_LIMIT:
        return None
    first = array.flat[0]
    if array.size == 1:
        return first
    bits = array.view(f"u{array.itemsize}")
    return first if bits.flat[0] == bits.flat[-1] and (bits == bits.flat[0]).all() else None


def settled_dims(op: TensorOp, tensor: Tensor) -> Shape | None:
    """`result_dims`, for a pattern whose replacement does not check what the op checks."""
    return None if op in tensor.builder.unsettled else result_dims(op)


def stretched_to_result(op: TensorOp, tensor: Tensor) -> Tensor | None:
    """`tensor` in the place of an op whose other operands only took part in broadcasting."""
    dims = settled_dims(op, tensor)
    return None if dims is None else tensor.broadcast_to(dims)


def is_single(tensor: Tensor) -> bool:
    return all(size == 1 for size in tensor.dims)


def by_long_axis(facts: Iterable[T], source: Shape, dims: Shape, unit: T) -> list[T]:
    """A fact for each axis of `source`, carried to `dims`, which has other axes of size 1."""
    kept = (fact for fact, size in zip(facts, source, strict=True) if size != 1)
    return [unit if size == 1 else next(kept) for size in dims]


def long_axes(dims: Shape) -> Shape:
    return tuple(size for size in dims if size != 1)


def before_broadcast(tensor: Tensor) -> Tensor:
    """What `tensor` repeats, if it is plain which axes are stretched, or else `tensor` itself."""
    if (source := operand_of(tensor, BroadcastToOp)) is None:
        return tensor
    pairs = zip(reversed(source.dims), reversed(tensor.dims), strict=False)
    return source if all(size in (1, wanted) for size, wanted in pairs) else tensor
