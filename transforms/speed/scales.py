"""A constant factor next to a dense layer moves into its weights."""

from collections.abc import Callable
from itertools import islice

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import F16
from tenon.dialects.tenon import binary
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.movement import TransposeOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.matching import either_way, operands_of, sole_producer
from tenon.transforms.recognition import split_scale
from tenon.transforms.speed.weights import SPEED, Dense, is_fixed

_MOST_MOVES = 3
_MOST_READERS = 64
_LARGEST_SCALE = 2.0**16
"""Within it and its inverse, no weight that matters overflows or underflows."""


def _constant_scale(tensor: Tensor) -> tuple[Tensor, float] | None:
    """For a tensor times a number that a weight can take in: the two."""
    split = split_scale(tensor)
    multiplier = split and split[1].multiplier
    # In f16, a small weight times a small factor would lose digits.
    if not split or not multiplier or tensor.dtype == F16:
        return None
    is_moderate = 1 / _LARGEST_SCALE <= abs(multiplier) <= _LARGEST_SCALE
    return (split[0], multiplier) if is_moderate else None


def _scalable(tensor: Tensor) -> Dense | None:
    """Not a weight that is also read in another way, which the engine would then hold twice."""
    if (dense := Dense.of(tensor)) is None:
        return None
    readers = (use.operation for use in islice(dense.weight.value.uses, _MOST_READERS))
    return (
        dense
        if all(isinstance(op, MatMulOp | binary.MulOp | binary.DivOp) for op in readers)
        else None
    )


def _under_moves(
    tensor: Tensor, change: Callable[[Tensor], Tensor | None], depth: int = _MOST_MOVES
) -> Tensor | None:
    """Changes what `tensor` is a reshape or transpose of, and makes the same moves again."""
    if (op := sole_producer(tensor, TensorOp)) is None:
        return None
    if not isinstance(op, AnyReshapeOp | TransposeOp):
        return change(tensor)
    data, *others = operands_of(tensor, TensorOp)
    changed = _under_moves(data, change, depth - 1) if depth else None
    return changed and changed.apply(type(op), *others, **op.plain_properties())


@SPEED.on(binary.MulOp, binary.DivOp)
def scale_weights_before(op: binary.BinaryOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    """`(x @ w + b) * c` is `x @ (w * c) + b * c`."""
    if (split := _constant_scale(lhs.builder[op.result])) is None:
        return None
    data, scale = split

    def scaled_layer(tensor: Tensor) -> Tensor | None:
        if dense := _scalable(tensor):
            return dense.product(dense.data, dense.weight * scale)
        for product, bias in either_way(operands_of(tensor, binary.AddOp)):
            if product.value.has_one_use() and is_fixed(bias) and (dense := _scalable(product)):
                return dense.product(dense.data, dense.weight * scale) + bias * scale
        return None

    return _under_moves(data, scaled_layer)


@SPEED.on(MatMulOp)
def scale_weights_after(op: MatMulOp, data: Tensor, weight: Tensor) -> Tensor | None:
    """`(x * c) @ w` is `x @ (w * c)`."""
    if (dense := _scalable(data.builder[op.result])) is None:
        return None
    scaled_weights = []

    def unscaled(tensor: Tensor) -> Tensor | None:
        if (split := _constant_scale(tensor)) is None:
            return None
        scaled_weights.append(weight * split[1])
        return split[0]

    source = _under_moves(data, unscaled)
    return source and dense.product(source, scaled_weights[0])


@SPEED.on(AttentionOp)
def scale_queries(op: AttentionOp, query: Tensor, *others: Tensor) -> Tensor | None:
    """As lowering would, but in time for the scale to move on into the queries' weights."""
    if op.scale == 1:
        return None
    return (query * op.scale).apply(AttentionOp, *others, **op.plain_properties() | {"scale": 1})
