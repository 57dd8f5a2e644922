"""Gather and scatter layers.

Only a gather in the default mode takes negative indices, and only along an axis of fixed size.
"""

from typing import ClassVar

import numpy as np
from xdsl.ir import SSAValue
from xdsl.irdl import operand_def, result_def

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check, ShapeError
from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import BOOLEANS, Array
from tenon.dialects.locations import describe
from tenon.dialects.numerics import check_indices, element_index, index_tuple
from tenon.dialects.properties import choice_prop, int_prop, string_prop
from tenon.dialects.tenon.indexing import (
    gathered_elements,
    gathered_slices,
    gathered_tuples,
    scattered,
)
from tenon.dialects.trt.layer import LayerOp
from tenon.dialects.types import Spec, dims_of, dtype_of, spec_of


def _indexed_dims(check: Check, mode: str, data: SSAValue, indices: SSAValue, axis: int) -> Shape:
    if mode == "ND":
        return gathered_tuples(check, data, indices)
    return (gathered_elements if mode == "ELEMENT" else gathered_slices)(check, data, indices, axis)


def _numpy_index(mode: str, data: Array, indices: Array, axis: int) -> tuple[slice | Array, ...]:
    if mode == "ND":
        return index_tuple(data, indices, allow_negative=False)
    if mode == "ELEMENT":
        return element_index(data, indices, axis, allow_negative=False)
    return (*[slice(None)] * axis, indices)


@tensor_op
class GatherLayer(LayerOp):
    """`IGatherLayer`."""

    name = "trt.gather"

    COMPUTES_SHAPES: ClassVar = True

    data = operand_def()
    indices = operand_def()
    mode = choice_prop("DEFAULT", "ELEMENT", "ND", default="DEFAULT")
    axis = int_prop(0)
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        dims = _indexed_dims(check, self.mode, self.data, self.indices, self.axis)
        return Spec(dtype_of(self.data), dims)

    def evaluate(self, data: Array, indices: Array) -> Array:
        if self.mode == "DEFAULT":
            is_fixed = isinstance(dims_of(self.data)[self.axis], int)
            check_indices(indices, data.shape[self.axis], allow_negative=is_fixed)
        return data[_numpy_index(self.mode, data, indices, self.axis)]


@tensor_op
class ScatterLayer(LayerOp):
    """`IScatterLayer`. Of several updates to one place, TensorRT keeps any one."""

    name = "trt.scatter"

    data = operand_def()
    indices = operand_def()
    updates = operand_def()
    mode = choice_prop("ELEMENT", "ND")
    axis = int_prop(0)
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        expected = _indexed_dims(check, self.mode, self.data, self.indices, self.axis)
        return scattered(check, self.data, self.updates, expected)

    def evaluate(self, data: Array, indices: Array, updates: Array) -> Array:
        result = np.array(data)
        result[_numpy_index(self.mode, data, indices, self.axis)] = updates
        return result


@tensor_op
class GuardLayer(LayerOp):
    """Passes indices on, and fails with `problem` if any is marked as `outside` its axis.

    In an engine it becomes layers that put 0 for such an index, and set the engine's status.
    """

    name = "trt.guard"

    SAME_RANK: ClassVar = True

    indices = operand_def()
    outside = operand_def()
    problem = string_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        check.dtype([self.outside], BOOLEANS)
        return spec_of(self.indices)

    def evaluate(self, indices: Array, outside: Array) -> Array:
        if outside.any():
            raise ShapeError(describe(self), self.problem)
        return indices
