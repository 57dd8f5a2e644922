"""Gradients of the ops that move elements. An operand that only gives a shape gets none."""

from itertools import accumulate

import numpy as np

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import Dim, can_equal, clamp
from tenon.dialects.spatial.sliding import reframed
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.broadcasts import (
    BroadcastToLikeOp,
    BroadcastToOp,
    CollapseSumLikeOp,
    CollapseSumToOp,
)
from tenon.dialects.tenon.constants import ConstantOp, DimsOp, WeightOp
from tenon.dialects.tenon.movement import ConcatOp, IdentityOp, SliceOp, TransposeOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeLikeOp, ReshapeOp
from tenon.dialects.tenon.shapes import IotaOp, ShapeOfOp, SizeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import with_axis
from tenon.transforms.backward import GRADIENTS, Step, inactive
from tenon.transforms.gradients.indexing import scatter_slices

_MOST_INTERLEAVED = 16
"""The zeros after the last element are made and then cut off, so a stride must not be huge."""

inactive(ConstantOp, WeightOp, DimsOp, IotaOp, ShapeOfOp, SizeOp, StopGradientOp)


@GRADIENTS.on(IdentityOp)
def identity(step: Step[IdentityOp], data: Tensor) -> Tensor:
    return step.cotangent


@GRADIENTS.on(ReshapeOp, DynamicReshapeOp, ReshapeLikeOp)
def reshape(step: Step[TensorOp], data: Tensor, *shape: Tensor) -> Tensor:
    return step.cotangent.apply(ReshapeLikeOp, data)


@GRADIENTS.on(BroadcastToOp, BroadcastToLikeOp)
def broadcast(step: Step[TensorOp], data: Tensor, shape: Tensor) -> Tensor:
    return step.cotangent.apply(CollapseSumLikeOp, data)


@GRADIENTS.on(CollapseSumToOp, CollapseSumLikeOp)
def collapse_sum(step: Step[TensorOp], data: Tensor, shape: Tensor) -> Tensor:
    return step.cotangent.apply(BroadcastToLikeOp, data)


@GRADIENTS.on(TransposeOp)
def transpose(step: Step[TransposeOp], data: Tensor) -> Tensor:
    return step.cotangent.transpose(np.argsort(step.op.permutation).tolist())


@GRADIENTS.on(SliceOp)
def slice_(step: Step[SliceOp], data: Tensor, window: Tensor) -> Tensor:
    axis, cotangent = step.op.axis, step.cotangent
    start, size, stride = step.op.bounds()
    if isinstance(stride, int) and -_MOST_INTERLEAVED <= stride < 0:
        cotangent, start, stride = cotangent.flip(axis), start + (size - 1) * stride, -stride
    if stride == 1:
        # An empty slice may start anywhere.
        before = clamp(start, 0, data.dims[axis] - size)
        return cotangent.pad(axis, before, data.dims[axis] - size - before)
    if isinstance(stride, int) and 1 < stride <= _MOST_INTERLEAVED:
        return _interleaved(cotangent, axis, start, stride, data.dims[axis])
    positions = step.builder.iota(size) * stride + start
    return scatter_slices(cotangent, positions, data, axis, may_repeat=can_equal(stride, 0))


def _interleaved(part: Tensor, axis: int, start: Dim, stride: int, length: Dim) -> Tensor:
    """With zeros between the elements, so that the parts of `x[::2]` and `x[1::2]` can join."""
    phase = start % stride if isinstance(start, int) else 0
    spread = part.unsqueeze(axis + 1).pad(axis + 1, phase, stride - 1 - phase)
    flat = spread.reshape(with_axis(part.dims, axis, part.dims[axis] * stride))
    return reframed(flat, axis, clamp(start - phase, 0, length), length)


@GRADIENTS.on(ConcatOp)
def concat(step: Step[ConcatOp], *parts: Tensor) -> list[Tensor]:
    axis = step.op.axis
    sizes = [part.dims[axis] for part in parts]
    starts = accumulate(sizes, initial=0)
    return [step.cotangent.slice(axis, *window) for window in zip(starts, sizes, strict=False)]
