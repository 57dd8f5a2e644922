"""Convolutions and their transposes are each other's gradient, and so are unfold and fold."""

from tenon.dialects.dims import floor_div
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.window import Window
from tenon.dialects.tenon.convolution import ConvOp, ConvTransposeOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.windows import FoldOp, UnfoldOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.transforms.backward import GRADIENTS, Step


def _of_kernel(
    inputs: Tensor, outputs: Tensor, kernel: Tensor, window: Window, groups: int
) -> Tensor:
    """One product for each group, over the batch and the positions at once.

    As a convolution this would need a kernel of a dynamic size, which TensorRT does not take.
    """
    positions = outputs.dims[0] * volume(outputs.dims[2:])
    rows = outputs.move_axis(0, 1).reshape([groups, floor_div(kernel.dims[0], groups), positions])
    taps = sliding.unfold(inputs, window).move_axis(0, 1 + len(window))
    columns = taps.reshape([groups, volume(kernel.dims[1:]), positions])
    return rows.apply(MatMulOp, columns, transpose_rhs=True).reshape(kernel.dims)


def _of_bias(cotangent: Tensor) -> Tensor:
    return cotangent.sum([0, *sliding.spatial_axes(cotangent)])


@GRADIENTS.on(ConvOp)
def conv(step: Step[ConvOp], data: Tensor, kernel: Tensor, *bias: Tensor) -> list[Tensor]:
    window, groups, cotangent = step.op.window(kernel.dims[2:]), step.op.groups, step.cotangent
    return [
        sliding.conv_transpose(cotangent, kernel, window, data.dims[2:], groups),
        _of_kernel(data, cotangent, kernel, window, groups),
        _of_bias(cotangent),
    ]


@GRADIENTS.on(ConvTransposeOp)
def conv_transpose(
    step: Step[ConvTransposeOp], data: Tensor, kernel: Tensor, *others: Tensor
) -> list[Tensor | None]:
    window, groups, cotangent = step.op.window(kernel.dims[2:]), step.op.groups, step.cotangent
    return [
        sliding.conv(cotangent, kernel, window, groups),
        _of_kernel(cotangent, data, kernel, window, groups),
        None,
        _of_bias(cotangent),
    ]


@GRADIENTS.on(UnfoldOp)
def unfold(step: Step[UnfoldOp], data: Tensor, kernel: Tensor) -> Tensor:
    return sliding.fold(step.cotangent, step.op.window(kernel.elements or ()), data.dims[2:])


@GRADIENTS.on(FoldOp)
def fold(step: Step[FoldOp], data: Tensor, sizes: Tensor) -> Tensor:
    return sliding.unfold(step.cotangent, step.op.own_window())
