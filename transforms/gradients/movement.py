"""Gradients of the ops that move elements. An operand that only gives a shape gets none."""

from itertools import accumulate

import numpy as np

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import can_equal, clamp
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
from tenon.transforms.backward import GRADIENTS, Step, inactive
from tenon.transforms.gradients.indexing import scatter_slices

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
    if stride == -1:
        cotangent, start, stride = cotangent.flip(axis), start - size + 1, 1
    if stride == 1:
        # An empty slice may start anywhere.
        before = clamp(start, 0, data.dims[axis] - size)
        return cotangent.pad(axis, before, data.dims[axis] - size - before)
    positions = step.builder.iota(size) * stride + start
    return scatter_slices(cotangent, positions, data, axis, may_repeat=can_equal(stride, 0))


@GRADIENTS.on(ConcatOp)
def concat(step: Step[ConcatOp], *parts: Tensor) -> list[Tensor]:
    axis = step.op.axis
    sizes = [part.dims[axis] for part in parts]
    starts = accumulate(sizes, initial=0)
    return [step.cotangent.slice(axis, *window) for window in zip(starts, sizes, strict=False)]
