"""Matrix products, Einstein sums and determinants."""

import re
from collections import Counter

from tenon.dialects.decompositions import scaled
from tenon.dialects.dtypes import FLOATS
from tenon.dialects.einsum import einsum
from tenon.dialects.errors import TenonError
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.unary import AbsOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.formulas import first_maximum, wide_float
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
    product = product.squeeze(0) if lhs.rank == 1 else product
    alpha, beta = node["alpha"], node["beta"] if bias else 0
    if lhs.dtype not in FLOATS and (alpha % 1 or beta % 1):
        product = wide_float(product)
    result = scaled(product, alpha)
    if bias and beta:
        result += scaled(bias.cast(result.dtype), beta)
    return result.cast(lhs.dtype)


_TERM = r"[a-zA-Z]*(?:\.\.\.[a-zA-Z]*)?"


@converts("Einsum")
def einstein_sum(node: Node, *inputs: Tensor) -> Tensor:
    equation = node["equation"].replace(" ", "")
    left, arrow, right = equation.partition("->")
    texts = left.split(",")
    if len(texts) != len(inputs) or not all(re.fullmatch(_TERM, t) for t in (*texts, right)):
        raise TenonError(f"{equation!r} is no equation for {len(inputs)} inputs")
    terms = [(x, _labels(text, x.rank)) for text, x in zip(texts, inputs, strict=True)]
    counts = Counter(label for _, labels in terms for label in labels)
    if not arrow:
        right = "..." + "".join(sorted(c for c in counts if c.isalpha() and counts[c] == 1))
    ellipsis_rank = sum(map(str.isdigit, counts)) if "..." in right else 0
    output = _labels(right, len(right.replace("...", "")) + ellipsis_rank)
    if len(set(output)) < len(output) or not counts.keys() >= set(output):
        raise TenonError(f"each label of the result of {equation!r} must be one of an input, once")
    return einsum(terms, output)


def _labels(text: str, rank: int) -> list[str]:
    """The axes of an ellipsis are "0", "1"... from its end."""
    head, ellipsis, tail = text.partition("...")
    hidden = rank - len(head) - len(tail)
    if hidden < 0 or (hidden and not ellipsis):
        raise TenonError(f"{text!r} does not label a tensor of rank {rank}")
    return [*head, *map(str, reversed(range(hidden))), *tail]


MAX_DETERMINANT_SIZE = 256


@converts("Det")
def determinant(node: Node, matrices: Tensor) -> Tensor:
    """Elimination with complete pivoting, under which singular matrices get their gradient too."""
    *batch, rows, columns = matrices.dims
    size = rows if isinstance(rows, int) else columns
    if not isinstance(size, int) or size > MAX_DETERMINANT_SIZE:
        node.refuse(f"a matrix whose size is dynamic or above {MAX_DETERMINANT_SIZE}")
    rest = wide_float(matrices).reshape([*batch, size, size])
    product = node.builder.full([*batch, 1, 1], 1, rest.dtype)
    for _ in range(size - 1):
        factor, rest = _eliminate(rest)
        product *= factor
    return (product * rest if size else product).reshape(batch).cast(matrices.dtype)


def _eliminate(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """The largest element with the sign of its cofactor, and its Schur complement."""
    *batch, size, _ = matrices.dims
    magnitudes = matrices.apply(AbsOp).reshape([*batch, size * size])
    is_pivot = first_maximum(magnitudes, len(batch)).reshape(matrices.dims)
    axes = (len(batch), len(batch) + 1)
    rows, columns = (matrices.builder.positions(matrices.dims, axis) for axis in axes)
    row, column = (is_pivot.where(index, 0).sum(axes, keepdims=True) for index in (rows, columns))
    pivot = is_pivot.where(matrices, 0).sum(axes, keepdims=True)
    pivot_row = rows.equals(row).where(matrices, 0).sum([-2], keepdims=True)
    pivot_column = columns.equals(column).where(matrices, 0).sum([-1], keepdims=True)
    rest = matrices - pivot_column / pivot.equals(0).where(1, pivot) * pivot_row
    for axis, removed in zip(axes, (row, column), strict=True):
        before, after = (rest.slice(axis, start, size - 1) for start in (0, 1))
        rest = (matrices.builder.positions(before.dims, axis) < removed).where(before, after)
    return (row + column).apply(ModOp, 2).equals(0).where(pivot, -pivot), rest
