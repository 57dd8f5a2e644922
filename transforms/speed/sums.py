"""The sums that gradients make where a tensor had several readers."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from heapq import heappop, heappush
from itertools import accumulate
from operator import add, itemgetter
from typing import NamedTuple

from tenon.dialects.dims import Shape
from tenon.dialects.tenon.binary import AddOp
from tenon.dialects.tenon.movement import ConcatOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, static_shape
from tenon.transforms.matching import operand_of, operands_of, sole_producer, uniform_value
from tenon.transforms.patterns import PatternSet
from tenon.transforms.speed.epilogues import is_fused_result
from tenon.transforms.speed.weights import SPEED, Dense

PADDED_SUMS = PatternSet("tenon.transforms.speed")
"""These state no new weight, so they serve NumPy too."""


def _with_terms_joined(
    op: AddOp,
    terms: Sequence[Tensor],
    kind: Callable[[Tensor], Hashable | None],
    join: Callable[[list[Tensor]], Tensor | None],
) -> Tensor | None:
    """The whole sum, after `join` has had each group of terms of one kind."""
    if isinstance(op.result.get_user_of_unique_use(), AddOp):
        return None
    dims, pending = terms[0].builder[op.result].dims, list(reversed(terms))
    others, groups = [], defaultdict[Hashable, list[Tensor]](list)
    while pending:
        term = pending.pop()
        is_free = term.value.has_one_use() and term.dims == dims
        if is_free and (inner := operands_of(term, AddOp)):
            pending += reversed(inner)
        elif is_free and (key := kind(term)) is not None:
            groups[key].append(term)
        else:
            others.append(term)
    joined = []
    for group in groups.values():
        if len(group) > 1 and (whole := join(group)):
            joined.append(whole)
        else:
            others += group
    return reduce(add, [*joined, *others]) if joined else None


@SPEED.on(AddOp)
def join_summed_products(op: AddOp, *terms: Tensor) -> Tensor | None:
    """`a @ v + b @ w` is `[a, b] @ [v; w]`, as in the gradient of Q, K and V."""

    def kind(term: Tensor) -> bool | None:
        if (dense := Dense.of(term)) is None:
            return None
        # To join wider inputs would copy more than the sums do, unless their kernel writes them so.
        is_narrow = dense.width(dense.input_axis) <= dense.width(dense.output_axis)
        has_kernel = sole_producer(dense.data, ElementwiseOp) and not is_fused_result(dense.data)
        return dense.is_transposed if is_narrow or has_kernel else None

    def join(products: list[Tensor]) -> Tensor:
        layers, builder = list(filter(None, map(Dense.of, products))), products[0].builder
        data = builder.concat([layer.data for layer in layers], products[0].rank - 1)
        weight = builder.concat([layer.weight for layer in layers], layers[0].input_axis)
        return layers[0].product(data, weight)

    return _with_terms_joined(op, terms, kind, join)


@SPEED.on(AddOp)
@PADDED_SUMS.on(AddOp)
def join_padded_parts(op: AddOp, *terms: Tensor) -> Tensor | None:
    """Tensors padded with zeros that do not overlap, as in the gradient of a split."""

    return _with_terms_joined(op, terms, _joined_axis, _overlaid)


@SPEED.on(AddOp)
@PADDED_SUMS.on(AddOp)
def join_interleaved_parts(op: AddOp, *terms: Tensor) -> Tensor | None:
    """Padded parts meet before they are reshaped, as in the gradient of `x[::2]` and `x[1::2]`."""

    def kind(term: Tensor) -> Shape | None:
        source = operand_of(term, AnyReshapeOp)
        return source.dims if source and sole_producer(source, ConcatOp) else None

    def join(reshaped: list[Tensor]) -> Tensor:
        sources = (operands_of(term, AnyReshapeOp)[0] for term in reshaped)
        return reduce(add, sources).reshape(reshaped[0].dims)

    return _with_terms_joined(op, terms, kind, join)


def _joined_axis(term: Tensor) -> int | None:
    """The axis of a concatenation whose parts have fixed sizes on it."""
    if (op := term.producer(ConcatOp)) is None:
        return None
    sizes = static_shape(dims_of(part)[op.axis] for part in op.parts)
    return None if sizes is None else op.axis


class _Piece(NamedTuple):
    start: int
    end: int
    tensor: Tensor


def _overlaid(padded: list[Tensor]) -> Tensor | None:
    whole, axis = padded[0], _joined_axis(padded[0]) or 0
    pieces: list[_Piece] = []
    for term in padded:
        parts = operands_of(term, ConcatOp)
        bounds = list(accumulate(static_shape(part.dims[axis] for part in parts) or (), initial=0))
        pieces += (
            p for p in map(_Piece, bounds, bounds[1:], parts) if uniform_value(p.tensor) != 0
        )
    if not 0 < len(layers := _layers(pieces)) < len(padded):
        return None

    def joined(layer: list[_Piece]) -> Tensor:
        ends = [0, *(piece.end for piece in layer)]
        parts = [p.tensor.pad(axis, p.start - end, 0) for p, end in zip(layer, ends, strict=False)]
        return whole.builder.concat(parts, axis).pad(axis, 0, whole.dims[axis] - ends[-1])

    return reduce(add, map(joined, layers))


def _layers(pieces: list[_Piece]) -> list[list[_Piece]]:
    """As few lists as can be, in each of which no pieces overlap."""
    layers: list[list[_Piece]] = []
    ends: list[tuple[int, int]] = []
    for piece in sorted(pieces, key=itemgetter(0, 1)):
        number = heappop(ends)[1] if ends and ends[0][0] <= piece.start else len(layers)
        if number == len(layers):
            layers.append([])
        layers[number].append(piece)
        heappush(ends, (piece.end, number))
    return layers
