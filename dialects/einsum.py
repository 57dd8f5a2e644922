"""Einstein sums, as transposes, sums and matrix products."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from tenon.dialects import dims
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume


def einsum(
    terms: Sequence[tuple[Tensor, Sequence[Hashable]]], output: Sequence[Hashable]
) -> Tensor:
    """Each term is a tensor with a label for each axis. Labels not in `output` are summed over."""
    result, *rest = (_diagonal(_Term(tensor, list(labels))) for tensor, labels in terms)
    while rest:
        other, *rest = rest
        result = _contract(result, other, {*output, *(c for term in rest for c in term.labels)})
    return result.summed_to(output).arranged(output)


class _Term(NamedTuple):
    tensor: Tensor
    labels: list[Hashable]

    def size(self, label: Hashable) -> dims.Dim:
        return self.tensor.dims[self.labels.index(label)]

    def arranged(self, labels: Sequence[Hashable]) -> Tensor:
        """With its axes in this order, and one of size 1 for each label that it lacks."""
        present = [self.labels.index(label) for label in labels if label in self.labels]
        absent = [axis for axis, label in enumerate(labels) if label not in self.labels]
        return self.tensor.transpose(present).unsqueeze(*absent)

    def summed_to(self, needed: Collection[Hashable]) -> _Term:
        axes = [axis for axis, label in enumerate(self.labels) if label not in needed]
        return _Term(self.tensor.sum(axes), [label for label in self.labels if label in needed])


def _diagonal(term: _Term) -> _Term:
    tensor, labels = term
    while repeated := [label for label in labels if labels.count(label) > 1]:
        pair = [axis for axis, label in enumerate(labels) if label == repeated[0]][:2]
        others = [axis for axis in range(tensor.rank) if axis not in pair]
        squares = tensor.transpose([*others, *pair])
        *leading, size, _ = squares.dims
        tensor = squares.reshape([*leading, size * size]).slice(-1, 0, size, size + 1)
        labels = [*(labels[axis] for axis in others), repeated[0]]
    return _Term(tensor, labels)


def _contract(lhs: _Term, rhs: _Term, needed: set[Hashable]) -> _Term:
    """The product of two terms, summed over the labels that are not `needed`."""
    lhs, rhs = lhs.summed_to({*needed, *rhs.labels}), rhs.summed_to({*needed, *lhs.labels})
    batch = [label for label in lhs.labels if label in rhs.labels and label in needed]
    inner = [label for label in lhs.labels if label not in needed]
    rows = [label for label in lhs.labels if label not in rhs.labels]
    columns = [label for label in rhs.labels if label not in lhs.labels]
    labels = batch + rows + columns
    if not inner:
        return _Term(lhs.arranged(labels) * rhs.arranged(labels), labels)
    inner_sizes = [dims.broadcast(lhs.size(label), rhs.size(label)) for label in inner]

    def as_matrices(term: _Term, free: list[Hashable]) -> Tensor:
        batch_sizes, free_sizes = list(map(term.size, batch)), list(map(term.size, free))
        full = term.arranged(batch + free + inner).broadcast_to(
            batch_sizes + free_sizes + inner_sizes
        )
        return full.reshape([*batch_sizes, volume(free_sizes), volume(inner_sizes)])

    product = as_matrices(lhs, rows).apply(MatMulOp, as_matrices(rhs, columns), transpose_rhs=True)
    sizes = [*product.dims[:-2], *map(lhs.size, rows), *map(rhs.size, columns)]
    return _Term(product.reshape(sizes), labels)
