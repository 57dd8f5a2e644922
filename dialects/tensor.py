"""An SSA value with NumPy's manners, so that rules read like the formulas they state."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from xdsl.ir import SSAValue

from tenon.dialects.base import OpT, TensorOp
from tenon.dialects.dims import Dim, Expr, Shape, maximum
from tenon.dialects.dims.arithmetic import exact_quotient
from tenon.dialects.dtypes import Array, DType
from tenon.dialects.reshape_targets import COPY, INFER
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.constants import constant_of, elements_of
from tenon.dialects.tenon.indexing import GatherOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.movement import SliceOp, TransposeOp
from tenon.dialects.tenon.reductions import ReduceOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeOp
from tenon.dialects.types import dims_of, dtype_of, rank_of, static_shape, volume, with_axis

if TYPE_CHECKING:
    from tenon.dialects.builder import TensorBuilder

Operand: TypeAlias = "Tensor | Expr | float"


@dataclass(frozen=True, eq=False, slots=True)
class Tensor:
    """A method that would change nothing builds no op. Negative axes count from the end."""

    builder: TensorBuilder
    value: SSAValue

    @property
    def dims(self) -> Shape:
        return dims_of(self.value)

    @property
    def dtype(self) -> DType:
        return dtype_of(self.value)

    @property
    def rank(self) -> int:
        return rank_of(self.value)

    @property
    def constant(self) -> Array | None:
        return constant_of(self.value)

    @property
    def elements(self) -> Shape | None:
        return elements_of(self.value)

    def producer(self, op_type: type[OpT]) -> OpT | None:
        owner = self.value.owner
        return owner if isinstance(owner, op_type) and owner not in self.builder.unsettled else None

    def apply(self, op_type: type[TensorOp], *others: Operand, **properties: Any) -> Tensor:
        return self.builder.emit(op_type, self, *others, **properties)

    def __add__(self, other: Operand) -> Tensor:
        return self.apply(binary.AddOp, other)

    def __sub__(self, other: Operand) -> Tensor:
        return self.apply(binary.SubOp, other)

    def __rsub__(self, other: Operand) -> Tensor:
        return self.builder.emit(binary.SubOp, other, self)

    def __mul__(self, other: Operand) -> Tensor:
        return self.apply(binary.MulOp, other)

    def __truediv__(self, other: Operand) -> Tensor:
        return self.apply(binary.DivOp, other)

    def __rtruediv__(self, other: Operand) -> Tensor:
        return self.builder.emit(binary.DivOp, other, self)

    def __pow__(self, other: Operand) -> Tensor:
        return self.apply(binary.PowOp, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Tensor:
        return self.apply(unary.NegOp)

    def __matmul__(self, other: Tensor) -> Tensor:
        return self.apply(MatMulOp, other)

    def __and__(self, other: Tensor) -> Tensor:
        return self.apply(binary.AndOp, other)

    def __or__(self, other: Tensor) -> Tensor:
        return self.apply(binary.OrOp, other)

    def __invert__(self) -> Tensor:
        return self.apply(unary.NotOp)

    def __lt__(self, other: Operand) -> Tensor:
        return self.apply(binary.LessOp, other)

    def __gt__(self, other: Operand) -> Tensor:
        return self.builder.emit(binary.LessOp, other, self)

    def __le__(self, other: Operand) -> Tensor:
        return (self < other) | self.equals(other)

    def __ge__(self, other: Operand) -> Tensor:
        return (self > other) | self.equals(other)

    def equals(self, other: Operand) -> Tensor:
        return self.apply(binary.EqualOp, other)

    def where(self, on_true: Operand, on_false: Operand) -> Tensor:
        """Selects by this boolean tensor. At least one of the choices must be a tensor."""
        return self.apply(binary.SelectOp, on_true, on_false)

    def minimum(self, other: Operand) -> Tensor:
        return self.apply(binary.MinOp, other)

    def maximum(self, other: Operand) -> Tensor:
        return self.apply(binary.MaxOp, other)

    def exp(self) -> Tensor:
        return self.apply(unary.ExpOp)

    def log(self) -> Tensor:
        return self.apply(unary.LogOp)

    def sqrt(self) -> Tensor:
        return self.apply(unary.SqrtOp)

    def cast(self, dtype: DType) -> Tensor:
        return self if dtype == self.dtype else self.apply(unary.CastOp, dtype=dtype)

    def axis(self, axis: int) -> int:
        return axis + self.rank if -self.rank <= axis < 0 else axis

    def reduce(
        self, kind: str, axes: Iterable[int] | None = None, keepdims: bool = False
    ) -> Tensor:
        chosen = sorted(range(self.rank) if axes is None else map(self.axis, axes))
        return self.apply(ReduceOp, kind=kind, axes=chosen, keepdims=keepdims) if chosen else self

    def sum(self, axes: Iterable[int] | None = None, keepdims: bool = False) -> Tensor:
        return self.reduce("sum", axes, keepdims)

    def mean(self, axes: Iterable[int] | None = None, keepdims: bool = False) -> Tensor:
        return self.reduce("mean", axes, keepdims)

    def reshape(self, dims: Sequence[Dim]) -> Tensor:
        """To exactly these sizes: 0 is a size here, and there is no -1."""
        if tuple(dims) == self.dims:
            return self
        if (target := static_target(self.dims, tuple(dims))) is not None:
            return self.apply(ReshapeOp, target=target, allowzero=0 in dims)
        return self.apply(DynamicReshapeOp, self.builder.dims(dims), allowzero=True)

    def unsqueeze(self, *axes: int) -> Tensor:
        """Adds axes of size 1, at these positions of the result."""
        rank = self.rank + len(axes)
        added, sizes = {axis % rank for axis in axes}, iter(self.dims)
        return self.reshape([1 if axis in added else next(sizes) for axis in range(rank)])

    def squeeze(self, *axes: int) -> Tensor:
        removed = set(map(self.axis, axes))
        return self.reshape([size for axis, size in enumerate(self.dims) if axis not in removed])

    def with_rank(self, rank: int) -> Tensor:
        """Adds the leading axes that broadcasting would."""
        return self.unsqueeze(*range(rank - self.rank))

    def broadcast_to(self, dims: Sequence[Dim]) -> Tensor:
        if tuple(dims) == self.dims:
            return self
        return self.apply(BroadcastToOp, self.builder.dims(dims))

    def transpose(self, permutation: Iterable[int]) -> Tensor:
        order = list(map(self.axis, permutation))
        if order == list(range(self.rank)):
            return self
        return self.apply(TransposeOp, permutation=order)

    def move_axis(self, source: int, destination: int) -> Tensor:
        order = [axis for axis in range(self.rank) if axis != self.axis(source)]
        order.insert(self.axis(destination), source)
        return self.transpose(order)

    def slice(self, axis: int, start: Dim, size: Dim, step: Dim = 1) -> Tensor:
        if (start, size, step) == (0, self.dims[axis], 1):
            return self
        return self.apply(SliceOp, self.builder.dims([start, size, step]), axis=self.axis(axis))

    def flip(self, axis: int) -> Tensor:
        return self.slice(axis, maximum(self.dims[axis] - 1, 0), self.dims[axis], -1)

    def pad(self, axis: int, before: Dim, after: Dim, value: Operand = 0) -> Tensor:
        """Adds elements of one value at both ends of an axis."""
        axis = self.axis(axis)
        fill = value if isinstance(value, Tensor) else self.builder.scalar(value, self.dtype)
        head, tail = (
            [] if width == 0 else [fill.broadcast_to(with_axis(self.dims, axis, width))]
            for width in (before, after)
        )
        return self.builder.concat([*head, self, *tail], axis)

    def gather(self, indices: Tensor, axis: int) -> Tensor:
        return self.apply(GatherOp, indices, axis=self.axis(axis))

    def as_index_tuples(self, axis: int) -> Tensor:
        """Indices that are meant for `gather_elements` along `axis`, as `gather_nd` takes them."""
        columns = [
            self if i == axis else self.builder.positions(self.dims, i).cast(self.dtype)
            for i in range(self.rank)
        ]
        return self.builder.concat(
            [column.broadcast_to(self.dims).unsqueeze(-1) for column in columns], self.rank
        )

    def full_like(self, value: float) -> Tensor:
        return self.builder.full(self.dims, value, self.dtype)


def static_target(source: Shape, dims: Shape) -> tuple[int, ...] | None:
    """A target of numbers, 0 and -1 that gives `dims` for every size of `source`, if any does."""
    if 0 in dims:
        return static_shape(dims)
    target = tuple(
        dim if isinstance(dim, int) else COPY if source[axis : axis + 1] == (dim,) else INFER
        for axis, dim in enumerate(dims)
    )
    if INFER not in target:
        return target
    unclaimed = (dim for axis, dim in enumerate(source) if target[axis : axis + 1] != (COPY,))
    solved = exact_quotient(volume(unclaimed), volume(entry for entry in target if entry > 0))
    return target if target.count(INFER) == 1 and solved == dims[target.index(INFER)] else None
