"""Sequences and optionals, which exist only while importing. An optional that is set is its value.

A sequence whose length is known is a list of tensors. Any other is packed into one tensor.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.control_flow import is_known_here
from tenon.dialects.dims import Dim, Shape, ceil_div, if_less, minimum
from tenon.dialects.dtypes import I64
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.tenon.reductions import CumSumOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import Spec, spec_of, with_axis
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.values import Compound


@dataclass(frozen=True)
class Absent(Compound):
    """An optional with no value."""

    def map_tensors(self, function: Callable[[Tensor], Tensor]) -> Absent:
        return self

    def as_tensor(self) -> Tensor:
        raise TenonError("the optional has no value")


class TensorSequence(Compound):
    """Positions are tensors of rank 0, and count from the end if negative."""

    @property
    def length(self) -> Dim:
        raise NotImplementedError

    def at(self, position: Tensor) -> Tensor:
        raise NotImplementedError

    def inserted(self, item: Tensor, position: Tensor | None) -> TensorSequence:
        """With no position, at the end."""
        raise NotImplementedError

    def erased(self, position: Tensor) -> TensorSequence:
        raise NotImplementedError

    def joined(self, axis: int, new_axis: bool) -> Tensor:
        raise NotImplementedError

    def _place(self, position: Tensor | None) -> Dim:
        if position is None:
            return self.length
        (index,) = position.cast(I64).elements or ()
        return if_less(index, 0, index + self.length, index)


@dataclass(frozen=True)
class Listed(TensorSequence):
    items: tuple[Tensor, ...]

    @property
    def length(self) -> int:
        return len(self.items)

    def map_tensors(self, function: Callable[[Tensor], Tensor]) -> Listed:
        return Listed(tuple(map(function, self.items)))

    def _index(self, position: Tensor | None, limit: int) -> int | None:
        place = self._place(position)
        if isinstance(place, int) and not 0 <= place < limit:
            raise TenonError(f"the position is out of range for a sequence of {self.length}")
        return place if isinstance(place, int) else None

    def at(self, position: Tensor) -> Tensor:
        index = self._index(position, self.length)
        return self.packed().at(position) if index is None else self.items[index]

    def inserted(self, item: Tensor, position: Tensor | None) -> TensorSequence:
        if (index := self._index(position, self.length + 1) if self.items else 0) is None:
            return self.packed().inserted(item, position)
        return Listed((*self.items[:index], item, *self.items[index:]))

    def erased(self, position: Tensor) -> TensorSequence:
        if (index := self._index(position, self.length)) is None:
            return self.packed().erased(position)
        return Listed((*self.items[:index], *self.items[index + 1 :]))

    def joined(self, axis: int, new_axis: bool) -> Tensor:
        if not self.items:
            raise TenonError("the sequence is empty")
        axis = fixed_axis(axis, self.items[0].rank + new_axis)
        parts = [item.unsqueeze(axis) if new_axis else item for item in self.items]
        return parts[0].builder.concat(parts, axis)

    def packed(self) -> Stacked | Ragged:
        axis = _uneven_axis(*(item.dims for item in self.items))
        if axis is None:
            return Stacked(self.joined(0, new_axis=True))
        lengths = self.items[0].builder.dims(item.dims[axis] for item in self.items)
        return Ragged(self.joined(axis, new_axis=False), axis, lengths)


@dataclass(frozen=True)
class Stacked(TensorSequence):
    """Tensors of one shape, as the rows of `data`."""

    data: Tensor

    @staticmethod
    def empty(builder: TensorBuilder, item: Spec) -> Stacked:
        dims = [dim if is_known_here(builder, dim) else 0 for dim in item.dims]
        return Stacked(builder.full([0, *dims], 0, item.dtype))

    @property
    def length(self) -> Dim:
        return self.data.dims[0]

    @property
    def item_spec(self) -> Spec:
        return Spec(self.data.dtype, self.data.dims[1:])

    def map_tensors(self, function: Callable[[Tensor], Tensor]) -> Stacked:
        return Stacked(function(self.data))

    def at(self, position: Tensor) -> Tensor:
        return self.data.gather(position, 0)

    def inserted(self, item: Tensor, position: Tensor | None) -> TensorSequence:
        if (axis := _uneven_axis(self.item_spec.dims, item.dims)) is not None:
            return self.ragged(axis).inserted(item, position)
        return Stacked(_spliced(self.data, 0, self._place(position), 0, item.unsqueeze(0)))

    def erased(self, position: Tensor) -> TensorSequence:
        return Stacked(_spliced(self.data, 0, self._place(position), 1))

    def joined(self, axis: int, new_axis: bool) -> Tensor:
        dims = self.item_spec.dims
        axis = fixed_axis(axis, len(dims) + new_axis)
        moved = self.data.move_axis(0, axis)
        return moved if new_axis else moved.reshape(with_axis(dims, axis, self.length * dims[axis]))

    def ragged(self, axis: int) -> Ragged:
        lengths = self.data.builder.full([self.length], self.item_spec.dims[axis], I64)
        return Ragged(self.joined(axis, new_axis=False), axis, lengths)


@dataclass(frozen=True)
class Ragged(TensorSequence):
    """Tensors that are joined along `axis`, where their sizes are `lengths`."""

    data: Tensor
    axis: int
    lengths: Tensor
    chunk: Dim | None = None
    """If known, the size of every tensor but the last. It keeps their shapes symbolic."""

    @staticmethod
    def chunks(data: Tensor, axis: int, chunk: Dim) -> Ragged:
        total = data.dims[axis]
        remaining = total - data.builder.iota(ceil_div(total, chunk)) * chunk
        return Ragged(data, axis, remaining.minimum(chunk), chunk)

    @property
    def length(self) -> Dim:
        return self.lengths.dims[0]

    @property
    def item_spec(self) -> Spec:
        return spec_of(self.data.value)

    def map_tensors(self, function: Callable[[Tensor], Tensor]) -> Ragged:
        return replace(self, data=function(self.data), lengths=function(self.lengths))

    def _start(self, place: Dim) -> Dim:
        if place == self.length:
            return self.data.dims[self.axis]
        if self.chunk is not None:
            return minimum(place * self.chunk, self.data.dims[self.axis])
        starts = self.lengths.pad(0, 1, 0).apply(CumSumOp, axis=0)
        return _element(starts, place)

    def _window(self, place: Dim) -> tuple[Dim, Dim]:
        if self.chunk is None:
            return self._start(place), _element(self.lengths, place)
        start = place * self.chunk
        return start, minimum(self.chunk, self.data.dims[self.axis] - start)

    def at(self, position: Tensor) -> Tensor:
        return self.data.slice(self.axis, *self._window(self._place(position)))

    def inserted(self, item: Tensor, position: Tensor | None) -> TensorSequence:
        place, size = self._place(position), item.builder.dims([item.dims[self.axis]])
        data = _spliced(self.data, self.axis, self._start(place), 0, item)
        return Ragged(data, self.axis, _spliced(self.lengths, 0, place, 0, size))

    def erased(self, position: Tensor) -> TensorSequence:
        place = self._place(position)
        data = _spliced(self.data, self.axis, *self._window(place))
        return Ragged(data, self.axis, _spliced(self.lengths, 0, place, 1))

    def joined(self, axis: int, new_axis: bool) -> Tensor:
        if not new_axis and fixed_axis(axis, self.data.rank) == self.axis:
            return self.data
        # Any other way to join them needs equal sizes, which the reshape then asks for.
        size = ceil_div(self.data.dims[self.axis], self.length)
        rows = self.data.reshape(with_axis(self.data.dims, self.axis, self.length, size))
        return Stacked(rows.move_axis(self.axis, 0)).joined(axis, new_axis)


def _uneven_axis(*shapes: Shape) -> int | None:
    """The axis along which the shapes may differ."""
    if len(set(map(len, shapes))) <= 1:
        axes = [axis for axis, sizes in enumerate(zip(*shapes, strict=True)) if len(set(sizes)) > 1]
        if len(axes) <= 1:
            return next(iter(axes), None)
    raise UnsupportedError(
        "where a sequence's length or a position in it is known only at run time, "
        "its tensors may differ only in the size of one axis"
    )


def _element(vector: Tensor, place: Dim) -> Dim:
    (element,) = vector.gather(vector.builder.scalar(place, I64), 0).elements or ()
    return element


def _spliced(data: Tensor, axis: int, start: Dim, removed: Dim, *added: Tensor) -> Tensor:
    rest = data.dims[axis] - start - removed
    tail = [] if rest == 0 else [data.slice(axis, start + removed, rest)]
    return data.builder.concat([data.slice(axis, 0, start), *added, *tail], axis)
