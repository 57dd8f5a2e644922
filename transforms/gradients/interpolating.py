"""Gradients of resizing and sampling."""

from tenon.dialects.spatial import resizing, sampling
from tenon.dialects.tenon.interpolating import GridSampleOp, ResizeOp
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.backward import GRADIENTS, Step, backpropagate


@GRADIENTS.on(ResizeOp)
def resize(step: Step[ResizeOp], data: Tensor, sizes: Tensor) -> Tensor:
    cotangent = step.cotangent
    for axis, size in enumerate(data.dims):
        if size != cotangent.dims[axis]:
            cotangent = resizing.resized_back(step.op, cotangent, axis, size)
    return cotangent


@GRADIENTS.on(GridSampleOp)
def grid_sample(step: Step[GridSampleOp], *operands: Tensor) -> list[Tensor | None]:
    """Differentiates the same sampling, spelt as gathers."""
    builder, op = step.builder, step.op
    data, grid = (operand.apply(IdentityOp) for operand in operands)
    start = len(builder.created)
    result = sampling.grid_sample(data, grid, "linear", op.padding, op.align_corners)
    seeds = [(result.value, step.cotangent)]
    return backpropagate(builder, builder.created[start:], seeds, [data.value, grid.value])
