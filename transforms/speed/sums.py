"""The sums that gradients make where a tensor had several readers."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from itertools import accumulate
from operator import add, itemgetter

from tenon.dialects.dims import Dim, at_most
from tenon.dialects.tenon.binary import AddOp
from tenon.dialects.tenon.movement import ConcatOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, static_shape
from tenon.transforms.matching import operands_of, uniform_value
from tenon.transforms.speed.weights import SPEED, Dense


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
        dense = Dense.of(term)
        # Joining wider inputs would copy more than the sums do.
        is_narrow = dense and dense.width(dense.input_axis) <= dense.width(dense.output_axis)
        return dense.is_transposed if dense and is_narrow else None

    def join(products: list[Tensor]) -> Tensor:
        layers, builder = list(filter(None, map(Dense.of, products))), products[0].builder
        data = builder.concat([layer.data for layer in layers], products[0].rank - 1)
        weight = builder.concat([layer.weight for layer in layers], layers[0].input_axis)
        return layers[0].product(data, weight)

    return _with_terms_joined(op, terms, kind, join)


@SPEED.on(AddOp)
def join_padded_parts(op: AddOp, *terms: Tensor) -> Tensor | None:
    """Tensors padded with zeros that do not overlap, as in the gradient of a split."""

    return _with_terms_joined(op, terms, _joined_axis, _overlaid)


def _joined_axis(term: Tensor) -> int | None:
    """The axis of a concatenation whose parts have fixed sizes on it."""
    if (op := term.producer(ConcatOp)) is None:
        return None
    sizes = static_shape(dims_of(part)[op.axis] for part in op.parts)
    return None if sizes is None else op.axis


def _overlaid(padded: list[Tensor]) -> Tensor | None:
    whole, axis = padded[0], _joined_axis(padded[0]) or 0
    placed = []
    for term in padded:
        pieces = operands_of(term, ConcatOp)
        starts = accumulate(static_shape(piece.dims[axis] for piece in pieces) or (), initial=0)
        placed += [p for p in zip(starts, pieces, strict=False) if uniform_value(p[1]) != 0]
    parts: list[Tensor] = []
    end: Dim = 0
    for start, piece in sorted(placed, key=itemgetter(0)):
        if not at_most(end, start):
            return None
        parts.append(piece.pad(axis, start - end, 0))
        end = start + piece.dims[axis]
    return whole.builder.concat(parts, axis).pad(axis, 0, whole.dims[axis] - end) if parts else None
