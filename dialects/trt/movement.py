"""Layers that make tensors, or move their elements."""

from typing import ClassVar

import numpy as np
from xdsl.irdl import operand_def, opt_operand_def, result_def

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import I64, Array
from tenon.dialects.numerics import strided_window
from tenon.dialects.properties import bool_prop, ints_prop
from tenon.dialects.reshape_targets import INFER, resolve_run_time_target, resolve_target
from tenon.dialects.tenon.constants import LiteralOp, ShapeValueOp, shape_operand, sizes_operand
from tenon.dialects.tenon.movement import JoiningOp, PassThroughOp, check_window, permuted
from tenon.dialects.tenon.reshapes import reshaped
from tenon.dialects.trt.layer import TRT_CODES, TRT_DTYPES, LayerOp, UndefinedBehaviourError
from tenon.dialects.types import Spec, dims_of, dtype_of, rank_of


@tensor_op
class ConstantLayer(LayerOp, LiteralOp):
    """`IConstantLayer`."""

    name = "trt.constant"

    DTYPES: ClassVar = TRT_DTYPES | TRT_CODES
    COMPUTES_SHAPES: ClassVar = True


@tensor_op
class ShapeLayer(LayerOp, ShapeValueOp):
    """`IShapeLayer`."""

    name = "trt.shape"

    COMPUTES_SHAPES: ClassVar = True

    data = operand_def()
    result = result_def()

    def infer(self, check: Check | None = None) -> list[Spec]:
        # It reads no element, so any type that a network can hold will do.
        return [Spec(I64, (rank_of(self.data),))]

    def symbolic_elements(self) -> Shape:
        return dims_of(self.data)

    def evaluate(self, data: Array) -> Array:
        return np.array(data.shape, I64)


@tensor_op
class IdentityLayer(LayerOp, PassThroughOp):
    """`IIdentityLayer`."""

    name = "trt.identity"


@tensor_op
class ShuffleLayer(LayerOp):
    """`IShuffleLayer`: a transpose, a reshape and a transpose, each of them optional."""

    name = "trt.shuffle"

    SHAPE_OPERANDS: ClassVar = (1,)
    COMPUTES_SHAPES: ClassVar = True

    data = operand_def()
    target = opt_operand_def()
    first_transpose = ints_prop(())
    second_transpose = ints_prop(())
    zero_is_placeholder = bool_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        dims = dims_of(self.data)
        if self.first_transpose:
            dims = permuted(check, dims, self.first_transpose)
        if self.target is not None:
            entries = shape_operand(check, self.target)
            self._check_codes(check, entries)
            dims = resolve_run_time_target(check, dims, entries, not self.zero_is_placeholder)
        if self.second_transpose:
            dims = permuted(check, dims, self.second_transpose)
        return Spec(dtype_of(self.data), dims)

    def _check_codes(self, check: Check, entries: Shape) -> None:
        allowed = all(not isinstance(entry, int) or entry >= INFER for entry in entries)
        check.that(allowed, "the target takes only sizes, 0 and -1")

    def evaluate(self, data: Array, target: Array | None = None) -> Array:
        if self.first_transpose:
            data = data.transpose(self.first_transpose)
        if target is not None:
            check, entries = Check(self), tuple(target.tolist())
            self._check_codes(check, entries)
            shape = resolve_target(check, data.shape, entries, not self.zero_is_placeholder)
            if INFER in entries and 0 in np.delete(np.array(shape), entries.index(INFER)):
                raise UndefinedBehaviourError("-1 beside an axis of size 0 has no single solution")
            data = reshaped(data, shape)
        return data.transpose(self.second_transpose) if self.second_transpose else data


@tensor_op
class SliceLayer(LayerOp):
    """`ISliceLayer` with strict bounds. A stride of 0 repeats an element."""

    name = "trt.slice"

    SHAPE_OPERANDS: ClassVar = (1, 2, 3)
    COMPUTES_SHAPES: ClassVar = True

    data = operand_def()
    start = operand_def()
    size = operand_def()
    stride = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        dims = dims_of(self.data)
        check.that(len(dims) > 0, "needs at least one axis")
        start, size, stride = (shape_operand(check, v, len(dims)) for v in self.operands[1:])
        for window in zip(start, size, stride, dims, strict=True):
            check_window(check, *window)
        return Spec(dtype_of(self.data), size)

    def evaluate(self, data: Array, start: Array, size: Array, stride: Array) -> Array:
        if not size.all():
            return np.empty(size.tolist(), data.dtype)
        windows = zip(start.tolist(), size.tolist(), stride.tolist(), data.shape, strict=True)
        index = tuple(
            strided_window(first, count if step else min(count, 1), step or 1, length)
            for first, count, step, length in windows
        )
        return np.broadcast_to(data[index], size.tolist())


@tensor_op
class ConcatenationLayer(LayerOp, JoiningOp):
    """`IConcatenationLayer`."""

    name = "trt.concatenation"

    COMPUTES_SHAPES: ClassVar = True


@tensor_op
class FillLayer(LayerOp):
    """`IFillLayer` with `LINSPACE`, counting from 0 in steps of 1."""

    name = "trt.fill"

    SHAPE_OPERANDS: ClassVar = (0,)

    length = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return Spec(I64, sizes_operand(check, self.length, 1))

    def evaluate(self, length: Array) -> Array:
        return np.arange(length.item(), dtype=I64)
