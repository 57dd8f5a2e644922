"""Gradients of reductions and normalizations."""

from tenon.dialects.tenon.normalization import LayerNormOp, SoftmaxOp
from tenon.dialects.tenon.reductions import CumSumOp, ReduceOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.transforms.backward import GRADIENTS, Step


@GRADIENTS.on(ReduceOp)
def reduce(step: Step[ReduceOp], data: Tensor) -> Tensor:
    axes = step.op.axes
    kept = [1 if axis in axes else size for axis, size in enumerate(data.dims)]
    cotangent = step.cotangent.reshape(kept)
    match step.op.kind:
        case "sum":
            return cotangent.broadcast_to(data.dims)
        case "mean":
            return (cotangent / volume(data.dims[axis] for axis in axes)).broadcast_to(data.dims)
        case "prod":
            return cotangent * _product_of_others(data, axes)
    # Tied extremes share the cotangent evenly.
    is_extreme = data.equals(step.result.reshape(kept))
    return is_extreme.where(cotangent / is_extreme.cast(data.dtype).sum(axes, keepdims=True), 0)


def _product_of_others(data: Tensor, axes: tuple[int, ...]) -> Tensor:
    is_zero = data.equals(0)
    nonzero, zero_count = is_zero.where(1, data), is_zero.cast(data.dtype)
    other_zeros = zero_count.sum(axes, keepdims=True) - zero_count
    # A lone other zero enters as itself, and not as 0, so that the second derivative sees it.
    zeros = is_zero.where(data, 0)
    lone_zero = other_zeros.equals(1).where(zeros.sum(axes, keepdims=True) - zeros, 0)
    product = nonzero.reduce("prod", axes, keepdims=True) / nonzero
    return product * other_zeros.equals(0).where(1, lone_zero)


@GRADIENTS.on(CumSumOp)
def cumsum(step: Step[CumSumOp], data: Tensor) -> Tensor:
    op = step.op
    return step.cotangent.apply(
        CumSumOp, axis=op.axis, exclusive=op.exclusive, reverse=not op.reverse
    )


@GRADIENTS.on(SoftmaxOp)
def softmax(step: Step[SoftmaxOp], data: Tensor) -> Tensor:
    expectation = (step.cotangent * step.result).sum([step.op.axis], keepdims=True)
    return step.result * (step.cotangent - expectation)


@GRADIENTS.on(LayerNormOp)
def layer_norm(step: Step[LayerNormOp], data: Tensor, scale: Tensor, bias: Tensor) -> list[Tensor]:
    def mean(tensor: Tensor) -> Tensor:
        return tensor.mean(step.op.axes, keepdims=True)

    centred = data - mean(data)
    inverse_deviation = 1 / (mean(centred * centred) + step.op.epsilon).sqrt()
    normalized = centred * inverse_deviation
    scaled = step.cotangent * scale
    of_data = (scaled - mean(scaled) - normalized * mean(scaled * normalized)) * inverse_deviation
    return [of_data, step.cotangent * normalized, step.cotangent]
