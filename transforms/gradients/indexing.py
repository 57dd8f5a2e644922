"""Gathers and scatters are each other's gradient."""

import operator
from collections.abc import Sequence

from tenon.dialects.dtypes import I64
from tenon.dialects.selecting import from_start
from tenon.dialects.tenon.indexing import GatherElementsOp, GatherNDOp, GatherOp, ScatterNDOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import with_axis
from tenon.transforms.backward import GRADIENTS, Step
from tenon.transforms.distinct import are_all_distinct, are_distinct_along, are_distinct_tuples
from tenon.transforms.gradients.reductions import products_of_others, shares_of_ties


def scatter_slices(
    slices: Tensor, indices: Tensor, like: Tensor, axis: int, may_repeat: bool = True
) -> Tensor:
    """Zeros shaped as `like`, with `slices` added where `like.gather(indices, axis)` reads."""
    end = axis + indices.rank
    updates = slices.transpose([*range(axis, end), *range(axis), *range(end, slices.rank)])
    dims = (like.dims[axis], *like.dims[:axis], *like.dims[axis + 1 :])
    zeros = like.builder.full(dims, 0, like.dtype)
    return _scattered(zeros, indices.unsqueeze(-1), updates, may_repeat).move_axis(0, axis)


@GRADIENTS.on(GatherOp)
def gather(step: Step[GatherOp], data: Tensor, indices: Tensor) -> Tensor:
    axis, known = step.op.axis, None if indices.rank else indices.constant
    length = data.dims[axis]
    if known is not None and isinstance(length, int) and -length <= int(known) < length:
        # Unlike scatters, the padded parts of `x[0]`, `x[1]` and so on join into one tensor.
        position = int(known) % length
        return step.cotangent.unsqueeze(axis).pad(axis, position, length - 1 - position)
    return scatter_slices(step.cotangent, indices, data, axis, not are_all_distinct(indices))


@GRADIENTS.on(GatherElementsOp)
def gather_elements(step: Step[GatherElementsOp], data: Tensor, indices: Tensor) -> Tensor:
    axis = step.op.axis
    if indices.dims == with_axis(data.dims, axis, 1):
        # As in cross-entropy. A select fuses with the ops after it, and a scatter does not.
        picked = from_start(indices.cast(I64), data.dims[axis])
        return step.builder.positions(data.dims, axis).equals(picked).where(step.cotangent, 0)
    tuples = indices.as_index_tuples(axis)
    return _scattered(
        data.full_like(0), tuples, step.cotangent, not are_distinct_along(indices, axis)
    )


@GRADIENTS.on(GatherNDOp)
def gather_nd(step: Step[GatherNDOp], data: Tensor, indices: Tensor) -> Tensor:
    return _scattered(data.full_like(0), indices, step.cotangent, not are_distinct_tuples(indices))


def _scattered(zeros: Tensor, tuples: Tensor, updates: Tensor, may_repeat: bool) -> Tensor:
    return zeros.apply(ScatterNDOp, tuples, updates, reduction="add" if may_repeat else "none")


@GRADIENTS.on(ScatterNDOp)
def scatter_nd(
    step: Step[ScatterNDOp], data: Tensor, indices: Tensor, updates: Tensor
) -> list[Tensor | None]:
    def totals(kind: str, members: Sequence[Tensor]) -> list[Tensor]:
        reduction = "add" if kind == "sum" else "mul"
        return both(members[0].apply(ScatterNDOp, indices, members[1], reduction=reduction))

    def both(tensor: Tensor) -> list[Tensor]:
        """For the elements of the data, and for the updates."""
        return [tensor, tensor.apply(GatherNDOp, indices)]

    parts = both(step.cotangent)
    match step.op.reduction:
        case "none":
            parts[0] = step.cotangent.apply(ScatterNDOp, indices, updates.full_like(0))
        case "mul":
            parts = list(map(operator.mul, parts, products_of_others([data, updates], totals)))
        case "max" | "min":
            winners = list(map(Tensor.equals, (data, updates), both(step.result)))
            parts = shares_of_ties(winners, parts, totals)
    return [parts[0], None, parts[1]]
