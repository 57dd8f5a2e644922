"""Gathers and scatters are each other's gradient."""

from tenon.dialects.errors import UnsupportedError
from tenon.dialects.locations import describe
from tenon.dialects.tenon.indexing import GatherElementsOp, GatherNDOp, GatherOp, ScatterNDOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.backward import GRADIENTS, Step


def scatter_slices(
    slices: Tensor, indices: Tensor, like: Tensor, axis: int, may_repeat: bool = True
) -> Tensor:
    """Zeros shaped as `like`, with `slices` added where `like.gather(indices, axis)` reads."""
    end = axis + indices.rank
    updates = slices.transpose([*range(axis, end), *range(axis), *range(end, slices.rank)])
    dims = (like.dims[axis], *like.dims[:axis], *like.dims[axis + 1 :])
    zeros = like.builder.full(dims, 0, like.dtype)
    reduction = "add" if may_repeat else "none"
    summed = zeros.apply(ScatterNDOp, indices.unsqueeze(-1), updates, reduction=reduction)
    return summed.move_axis(0, axis)


@GRADIENTS.on(GatherOp)
def gather(step: Step[GatherOp], data: Tensor, indices: Tensor) -> Tensor:
    return scatter_slices(step.cotangent, indices, data, step.op.axis, indices.rank > 0)


@GRADIENTS.on(GatherElementsOp)
def gather_elements(step: Step[GatherElementsOp], data: Tensor, indices: Tensor) -> Tensor:
    tuples = indices.as_index_tuples(step.op.axis)
    return data.full_like(0).apply(ScatterNDOp, tuples, step.cotangent, reduction="add")


@GRADIENTS.on(GatherNDOp)
def gather_nd(step: Step[GatherNDOp], data: Tensor, indices: Tensor) -> Tensor:
    return data.full_like(0).apply(ScatterNDOp, indices, step.cotangent, reduction="add")


@GRADIENTS.on(ScatterNDOp)
def scatter_nd(
    step: Step[ScatterNDOp], data: Tensor, indices: Tensor, updates: Tensor
) -> list[Tensor | None]:
    of_updates = step.cotangent.apply(GatherNDOp, indices)
    match step.op.reduction:
        case "add":
            return [step.cotangent, None, of_updates]
        case "none":
            kept = step.cotangent.apply(ScatterNDOp, indices, updates.full_like(0))
            return [kept, None, of_updates]
    raise UnsupportedError(f"{describe(step.op)} has no gradient rule for {step.op.reduction}")
