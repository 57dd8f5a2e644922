"""Ops whose values are known before the model runs, as numbers or as dims."""

from __future__ import annotations

import math

import numpy as np
from xdsl.ir import SSAValue
from xdsl.irdl import result_def, var_operand_def

from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Dim, Read, Shape, Symbol, leaves, substitute
from tenon.dialects.dtypes import BOOL, I64, INDICES, Array
from tenon.dialects.properties import data_prop, dims_prop, dtype_prop, ints_prop, string_prop
from tenon.dialects.types import Spec, dims_of, dtype_of, rank_of, static_shape

MAX_TRACKED_ELEMENTS = 64
"""Integer tensors up to this size take part in symbolic shape arithmetic."""
TRACKED_DTYPES = INDICES | {BOOL}


class DataOp(TensorOp):
    data = data_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return Spec(self.data.dtype, self.data.shape)

    def evaluate(self) -> Array:
        return self.data.array


class LiteralOp(DataOp):
    """A constant of either dialect, whose value rewrites may rely on."""


class ShapeValueOp(TensorOp):
    """An op that can state its result's elements as dims."""

    def symbolic_elements(self) -> Shape | None:
        raise NotImplementedError


@tensor_op
class ConstantOp(LiteralOp):
    """A constant tensor."""

    name = "tenon.constant"


@tensor_op
class WeightOp(DataOp):
    """A named parameter of the model.

    Rewrites neither fold nor merge it, so it can still be differentiated by name.
    `tenon-freeze-weights` turns it into a constant.
    """

    name = "tenon.weight"

    label = string_prop()


@tensor_op
class DimsOp(ShapeValueOp):
    """A small tensor of integer expressions: all shape arithmetic folds into this op.

    In `values`, `dim(i, a)` is the size of axis `a` of operand `i`, and `element(i, k)` is the
    `k`-th element of operand `i`.
    """

    name = "tenon.dims"

    sources = var_operand_def()
    values = dims_prop()
    shape = ints_prop()
    dtype = dtype_prop(I64)
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        check.that(self.dtype in TRACKED_DTYPES, "gives i1, i32 or i64")
        fills = min(self.shape, default=0) >= 0 and math.prod(self.shape) == len(self.values)
        check.that(fills, "the values must fill the shape")
        for value in self.values:
            check.that(value is not None and all(map(self._can_read, leaves(value))), _BAD_READ)
        return Spec(self.dtype, self.shape)

    def _can_read(self, leaf: Symbol | Read) -> bool:
        if not isinstance(leaf, Read) or not isinstance(leaf.source, int):
            return False
        if not 0 <= leaf.source < len(self.operands):
            return False
        source = self.operands[leaf.source]
        count = rank_of(source) if leaf.kind == "dim" else _tracked_size(source)
        return count is not None and 0 <= leaf.index < count

    def symbolic_elements(self) -> Shape:
        def read(leaf: Symbol | Read) -> Dim:
            assert isinstance(leaf, Read)
            assert isinstance(leaf.source, int)
            source = self.operands[leaf.source]
            if leaf.kind == "dim":
                return dims_of(source)[leaf.index]
            # Not through `elements_of`: a long chain of these ops would overflow the stack.
            return Read("element", source, leaf.index).as_dim()

        return tuple(substitute(value, read) for value in self.values)

    def evaluate(self, *sources: Array) -> Array:
        def read(leaf: Symbol | Read) -> int:
            assert isinstance(leaf, Read)
            assert isinstance(leaf.source, int)
            source = sources[leaf.source]
            return source.shape[leaf.index] if leaf.kind == "dim" else int(source.flat[leaf.index])

        return wrapped_integers([substitute(value, read) for value in self.values], self.shape)


_BAD_READ = "the values may read only axes of the operands, or elements of small integer ones"


def wrapped_integers(values: list[Dim], shape: tuple[int, ...]) -> Array:
    """Python integers as i64, overflowing as tensor arithmetic does."""
    return (np.array(values, object) % 2**64).astype(np.uint64).view(I64).reshape(shape)


def constant_of(value: SSAValue) -> Array | None:
    owner = value.owner
    return owner.data.loaded if isinstance(owner, LiteralOp) else None


def _tracked_size(value: SSAValue) -> int | None:
    shape = static_shape(dims_of(value))
    if shape is None or dtype_of(value) not in TRACKED_DTYPES:
        return None
    return math.prod(shape) if math.prod(shape) <= MAX_TRACKED_ELEMENTS else None


def elements_of(value: SSAValue) -> Shape | None:
    """The elements of a small integer tensor, flat. Unknown ones read as "that element"."""
    if (size := _tracked_size(value)) is None:
        return None
    if (array := constant_of(value)) is not None:
        return tuple(map(int, array.flat))
    if isinstance(owner := value.owner, ShapeValueOp) and (known := owner.symbolic_elements()):
        return known
    return tuple(Read("element", value, index).as_dim() for index in range(size))


def shape_operand(check: Check, value: SSAValue, length: int | None = None) -> Shape:
    """The entries of an operand that holds sizes."""
    entries = elements_of(value)
    if entries is None or rank_of(value) != 1 or dtype_of(value) not in INDICES:
        check.fail(
            f"a shape must be an i32 or i64 vector of fixed length, to {MAX_TRACKED_ELEMENTS}"
        )
    check.that(length in (None, len(entries)), f"expected {length} entries, not {len(entries)}")
    return entries


def sizes_operand(check: Check, value: SSAValue, length: int | None = None) -> Shape:
    """`shape_operand` where no entry may be negative."""
    sizes = shape_operand(check, value, length)
    for size in sizes:
        check.at_most(0, size, "a size cannot be negative")
    return sizes
