"""Gradients of reductions and normalizations."""

import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias

from tenon.dialects.decompositions import at_least_f32
from tenon.dialects.tenon.normalization import LayerNormOp, SoftmaxOp
from tenon.dialects.tenon.reductions import CumSumOp, ReduceOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.transforms.backward import GRADIENTS, Step

Totals: TypeAlias = Callable[[str, Sequence[Tensor]], Sequence[Tensor]]
"""Takes "sum" or "prod", and tensors whose elements fall into groups.

Gives for each element the total of its group.
"""


@GRADIENTS.on(ReduceOp)
def reduce(step: Step[ReduceOp], data: Tensor) -> Tensor:
    axes = step.op.axes
    kept = [1 if axis in axes else size for axis, size in enumerate(data.dims)]
    cotangent = step.cotangent.reshape(kept)

    def totals(kind: str, members: Sequence[Tensor]) -> list[Tensor]:
        return [members[0].reduce(kind, axes, keepdims=True)]

    match step.op.kind:
        case "sum":
            return cotangent.broadcast_to(data.dims)
        case "mean":
            share = at_least_f32(cotangent) / volume(data.dims[axis] for axis in axes)
            return share.cast(data.dtype).broadcast_to(data.dims)
        case "prod":
            return cotangent * products_of_others([data], totals)[0]
    return shares_of_ties([data.equals(step.result.reshape(kept))], [cotangent], totals)[0]


def shares_of_ties(
    winners: Sequence[Tensor], cotangents: Sequence[Tensor], totals: Totals
) -> list[Tensor]:
    """The extremes of a group share its cotangent evenly."""
    wide = list(map(at_least_f32, cotangents))
    counts = totals("sum", [wins.cast(wide[0].dtype) for wins in winners])
    return [wins.where(c / n, 0) for wins, c, n in zip(winners, wide, counts, strict=True)]


def products_of_others(members: Sequence[Tensor], totals: Totals) -> list[Tensor]:
    """For each element, the product of the rest of its group, which may hold zeros."""

    def of_others(kind: str, parts: Sequence[Tensor]) -> list[Tensor]:
        without = operator.sub if kind == "sum" else operator.truediv
        return list(map(without, totals(kind, parts), parts))

    counts = of_others("sum", [x.equals(0).cast(x.dtype) for x in members])
    # A lone other zero enters as itself, and not as 0, so that the second derivative sees it.
    zeros = of_others("sum", [x.equals(0).where(x, 0) for x in members])
    products = of_others("prod", [x.equals(0).where(1, x) for x in members])
    return [
        product * count.equals(0).where(1, count.equals(1).where(zero, 0))
        for product, count, zero in zip(products, counts, zeros, strict=True)
    ]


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

    data, scale, cotangent = map(at_least_f32, (data, scale, step.cotangent))
    centred = data - mean(data)
    inverse_deviation = 1 / (mean(centred * centred) + step.op.epsilon).sqrt()
    normalized = centred * inverse_deviation
    scaled = cotangent * scale
    of_data = (scaled - mean(scaled) - normalized * mean(scaled * normalized)) * inverse_deviation
    return [of_data, cotangent * normalized, cotangent]
