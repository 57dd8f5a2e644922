"""NonMaxSuppression as a loop, each trip of which picks the best box left in every class."""

from typing import TypeGuard

import numpy as np

from tenon.dialects.control_flow import loop
from tenon.dialects.dims import clamp
from tenon.dialects.dtypes import I32, I64
from tenon.dialects.errors import TenonError
from tenon.dialects.selecting import take_along
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.indexing import GatherNDOp
from tenon.dialects.tenon.unary import IsNanOp, ReluOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.converters.selection import coordinates
from tenon.formats.onnx_import.node import Node, converts

_NO_BOX = -1


@converts("NonMaxSuppression")
def non_max_suppression(
    node: Node,
    boxes: Tensor,
    scores: Tensor,
    most_per_class: Tensor | None = None,
    most_overlap: Tensor | None = None,
    least_score: Tensor | None = None,
) -> Tensor:
    if boxes.rank != 3 or scores.rank != 3:
        raise TenonError("expected boxes of [batch, n, 4] and scores of [batch, classes, n]")
    builder, (batch, classes, length) = node.builder, scores.dims
    boxes, scores = (tensor.apply(StopGradientOp) for tensor in (boxes, scores))
    limit = node.dim(most_per_class, "the limit") if _is_given(most_per_class) else 0
    trips = clamp(limit, 0, length)
    threshold = most_overlap.reshape(()) if _is_given(most_overlap) else 0
    eligible = (
        scores > least_score.reshape(()) if _is_given(least_score) else ~scores.apply(IsNanOp)
    )
    edges = [edge.broadcast_to(scores.dims) for edge in _edges(node, boxes)]
    positions, slots = builder.iota(length), builder.iota(trips)

    def pick(trip: Tensor, _: Tensor, alive: Tensor, picks: Tensor) -> list[Tensor]:
        peak = alive.where(scores, -np.inf).reduce("max", [2], keepdims=True)
        first = (alive & scores.equals(peak)).where(positions, length).reduce("min", [2], True)
        best = first.minimum(length - 1)
        overlaps = _overlap(edges, [take_along(edge, best, 2) for edge in edges]) > threshold
        alive &= ~(overlaps | positions.equals(best))
        picks = (slots.equals(trip) & (first < length)).where(best, picks)
        return [alive.cast(I32).sum() > 0, alive, picks]

    start = [builder.constant(True), eligible, builder.full([batch, classes, trips], _NO_BOX, I64)]
    *_, picks = loop(builder.scalar(trips, I64), start, pick, conditional=True, same_shapes=True)
    images, kinds, places = (column.unsqueeze(1) for column in coordinates(picks > _NO_BOX))
    chosen = picks.apply(GatherNDOp, builder.concat([images, kinds, places], 1))
    return builder.concat([images, kinds, chosen.unsqueeze(1)], 1)


def _is_given(scalar: Tensor | None) -> TypeGuard[Tensor]:
    return scalar is not None and 0 not in scalar.dims


def _edges(node: Node, boxes: Tensor) -> list[Tensor]:
    """The two low coordinates and then the two high ones, each as [batch, 1, n]."""
    a, b, c, d = (boxes.slice(2, i, 1).move_axis(2, 1) for i in range(4))
    if node["center_point_box"]:
        return [a - c / 2, b - d / 2, a + c / 2, b + d / 2]
    return [a.minimum(c), b.minimum(d), a.maximum(c), b.maximum(d)]


def _overlap(first: list[Tensor], second: list[Tensor]) -> Tensor:
    """The intersection over the union. Boxes with no area give 0 or NaN, which suppress nothing."""

    def area(low_x: Tensor, low_y: Tensor, high_x: Tensor, high_y: Tensor) -> Tensor:
        return (high_x - low_x).apply(ReluOp) * (high_y - low_y).apply(ReluOp)

    lows = (first[i].maximum(second[i]) for i in (0, 1))
    shared = area(*lows, *(first[i].minimum(second[i]) for i in (2, 3)))
    return shared / (area(*first) + area(*second) - shared)
