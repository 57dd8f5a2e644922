"""Reshapes, transposes, slices and broadcasts."""

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import Shape, at_most, if_equal
from tenon.dialects.dtypes import I64
from tenon.dialects.reshape_targets import COPY, INFER
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.movement import ConcatOp, IdentityOp, SliceOp, TransposeOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp, DynamicReshapeOp, ReshapeOp
from tenon.dialects.tenon.shapes import IotaOp
from tenon.dialects.tensor import Tensor, static_target
from tenon.dialects.trt.movement import ConcatenationLayer, FillLayer, ShuffleLayer, SliceLayer
from tenon.dialects.types import with_axis
from tenon.lowering.legalize import LOWERING
from tenon.transforms.patterns import result_dims


@LOWERING.on(IdentityOp, StopGradientOp)
def pass_through(op: TensorOp, data: Tensor) -> Tensor:
    return data


@LOWERING.on(ReshapeOp, DynamicReshapeOp)
def reshape(op: AnyReshapeOp, data: Tensor, *_: Tensor) -> Tensor | None:
    if (dims := result_dims(op)) is None:
        return None
    if dims == data.dims:
        return data
    target, copies = shuffle_target(data.dims, dims)
    return data.apply(ShuffleLayer, data.builder.dims(target), zero_is_placeholder=copies)


def shuffle_target(source: Shape, dims: Shape) -> tuple[Shape, bool]:
    """A target for `dims`, and whether 0 in it copies an axis. Constant ones need no layers."""
    target = static_target(source, dims)
    if target is None or 0 in dims:
        return dims, False
    # TensorRT cannot solve -1 beside an axis of size 0.
    others = (size for size, entry in zip(dims, target, strict=True) if entry != INFER)
    if INFER in target and not all(at_most(1, size) for size in others):
        return dims, False
    return target, COPY in target


@LOWERING.on(DynamicReshapeOp)
def reshape_by_values(op: DynamicReshapeOp, data: Tensor, target: Tensor) -> Tensor:
    return data.apply(ShuffleLayer, target.cast(I64), zero_is_placeholder=not op.allowzero)


@LOWERING.on(TransposeOp)
def transpose(op: TransposeOp, data: Tensor) -> Tensor:
    return data.apply(ShuffleLayer, first_transpose=op.permutation)


@LOWERING.on(SliceOp)
def slice_(op: SliceOp, data: Tensor, window: Tensor) -> Tensor:
    whole = ((0,) * data.rank, data.dims, (1,) * data.rank)
    vectors = (with_axis(v, op.axis, entry) for v, entry in zip(whole, op.bounds(), strict=True))
    return data.apply(SliceLayer, *map(data.builder.dims, vectors))


@LOWERING.on(BroadcastToOp)
def broadcast_to(op: BroadcastToOp, data: Tensor, shape: Tensor) -> Tensor:
    """A slice repeats an element where its stride is 0."""
    (spec,) = op.infer()
    data = data.with_rank(len(spec.dims))
    if data.dims == spec.dims:
        return data
    strides = [
        1 if size == wanted else if_equal(size, 1, 0, 1)
        for size, wanted in zip(data.dims, spec.dims, strict=True)
    ]
    return data.apply(SliceLayer, *map(data.builder.dims, ([0] * data.rank, spec.dims, strides)))


@LOWERING.on(ConcatOp)
def concat(op: ConcatOp, *parts: Tensor) -> Tensor:
    return parts[0].apply(ConcatenationLayer, *parts[1:], axis=op.axis)


@LOWERING.on(IotaOp)
def iota(op: IotaOp, length: Tensor) -> Tensor:
    return length.cast(I64).apply(FillLayer)
