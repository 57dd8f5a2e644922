"""Matrix products and Einstein sums."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tenon.dialects import dims
from tenon.dialects.errors import TenonError
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.formulas import scaled
from tenon.formats.onnx_import.node import Node, converts


@converts("MatMul")
def matmul(node: Node, lhs: Tensor, rhs: Tensor) -> Tensor:
    rows = lhs.unsqueeze(0) if lhs.rank == 1 else lhs
    columns = rhs.unsqueeze(1) if rhs.rank == 1 else rhs
    return (rows @ columns).squeeze(*[-2] * (lhs.rank == 1), *[-1] * (rhs.rank == 1))


@converts("Gemm")
def gemm(node: Node, lhs: Tensor, rhs: Tensor, bias: Tensor | None = None) -> Tensor:
    product = lhs.with_rank(2).apply(
        MatMulOp, rhs, transpose_lhs=node["transA"] and lhs.rank > 1, transpose_rhs=node["transB"]
    )
    product = scaled(product.squeeze(0) if lhs.rank == 1 else product, node["alpha"])
    return product + scaled(bias, node["beta"]) if bias and node["beta"] else product


class _Term(NamedTuple):
    """A tensor with a label for each axis. The axes of an ellipsis are "0", "1"... from its end."""

    tensor: Tensor
    labels: list[str]

    def size(self, label: str) -> dims.Dim:
        return self.tensor.dims[self.labels.index(label)]

    def arranged(self, labels: Sequence[str]) -> Tensor:
        """With its axes in this order, and one of size 1 for each label that it lacks."""
        present = [self.labels.index(label) for label in labels if label in self.labels]
        absent = [axis for axis, label in enumerate(labels) if label not in self.labels]
        return self.tensor.transpose(present).unsqueeze(*absent)

    def summed_to(self, needed: Collection[str]) -> "_Term":
        axes = [axis for axis, label in enumerate(self.labels) if label not in needed]
        return _Term(self.tensor.sum(axes), [label for label in self.labels if label in needed])


_TERM = r"[a-zA-Z]*(?:\.\.\.[a-zA-Z]*)?"


@converts("Einsum")
def einsum(node: Node, *inputs: Tensor) -> Tensor:
    equation = node["equation"].replace(" ", "")
    left, arrow, right = equation.partition("->")
    texts = left.split(",")
    if len(texts) != len(inputs) or not all(re.fullmatch(_TERM, t) for t in (*texts, right)):
        raise TenonError(f"{equation!r} is no equation for {len(inputs)} inputs")
    terms = [_Term(x, _labels(text, x.rank)) for text, x in zip(texts, inputs, strict=True)]
    counts = Counter(label for term in terms for label in term.labels)
    if not arrow:
        right = "..." + "".join(sorted(c for c in counts if c.isalpha() and counts[c] == 1))
    ellipsis_rank = sum(map(str.isdigit, counts)) if "..." in right else 0
    output = _labels(right, len(right.replace("...", "")) + ellipsis_rank)
    if len(set(output)) < len(output) or not counts.keys() >= set(output):
        raise TenonError(f"each label of the result of {equation!r} must be one of an input, once")
    result, *rest = map(_diagonal, terms)
    while rest:
        other, *rest = rest
        result = _contract(result, other, {*output, *(c for term in rest for c in term.labels)})
    return result.summed_to(output).arranged(output)


def _labels(text: str, rank: int) -> list[str]:
    head, ellipsis, tail = text.partition("...")
    hidden = rank - len(head) - len(tail)
    if hidden < 0 or (hidden and not ellipsis):
        raise TenonError(f"{text!r} does not label a tensor of rank {rank}")
    return [*head, *map(str, reversed(range(hidden))), *tail]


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


def _contract(lhs: _Term, rhs: _Term, needed: set[str]) -> _Term:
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

    def as_matrices(term: _Term, free: list[str]) -> Tensor:
        batch_sizes, free_sizes = list(map(term.size, batch)), list(map(term.size, free))
        full = term.arranged(batch + free + inner).broadcast_to(
            batch_sizes + free_sizes + inner_sizes
        )
        return full.reshape([*batch_sizes, volume(free_sizes), volume(inner_sizes)])

    product = as_matrices(lhs, rows).apply(MatMulOp, as_matrices(rhs, columns), transpose_rhs=True)
    sizes = [*product.dims[:-2], *map(lhs.size, rows), *map(rhs.size, columns)]
    return _Term(product.reshape(sizes), labels)
