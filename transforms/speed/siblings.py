"""Dense layers that read one tensor, as Q, K and V do, become one wide product."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.rewriter import InsertPoint

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.tenon.binary import AddOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.editing import erase_dead
from tenon.transforms.matching import either_way, operands_of
from tenon.transforms.speed.weights import Dense, is_fixed, restated
from tenon.transforms.wide_ops import parked_operands


class _Sibling(NamedTuple):
    op: MatMulOp
    dense: Dense


def merge_siblings(function: FuncOp) -> None:
    builder = TensorBuilder(InsertPoint.at_end(function.body.block))
    ops, families = list(function.walk()), defaultdict[object, list[_Sibling]](list)
    for op in ops:
        if isinstance(op, MatMulOp) and (dense := Dense.of(builder[op.result])):
            families[op.parent, op.lhs, op.transpose_rhs].append(_Sibling(op, dense))
    with parked_operands(ops):
        for siblings in families.values():
            if len(siblings) > 1:
                _merge(siblings, builder)


def _merge(siblings: Sequence[_Sibling], builder: TensorBuilder) -> None:
    first, dense = siblings[0]
    builder.move_before(first)
    weights = [restated(sibling.dense.weight) for sibling in siblings]
    wide = dense.product(builder[first.lhs], builder.concat(weights, dense.output_axis))
    widths = [sibling.dense.width(dense.output_axis) for sibling in siblings]
    shifts = [_shift(builder[sibling.op.result]) for sibling in siblings]
    replaced = [shift[0] if shift else s.op for shift, s in zip(shifts, siblings, strict=True)]
    if any(shifts):
        biases = [
            restated(shift[1]) if shift else builder.full([width], -0.0, wide.dtype)
            for shift, width in zip(shifts, widths, strict=True)
        ]
        wide += builder.concat(biases, 0)
    start = 0
    for op, width in zip(replaced, widths, strict=True):
        builder.location = op.location
        op.results[0].replace_all_uses_with(wide.slice(-1, start, width).value)
        start += width
    erase_dead(replaced)


def _shift(product: Tensor) -> tuple[AddOp, Tensor] | None:
    """The op that adds a bias to the product, and the bias."""
    add = product.value.get_user_of_unique_use()
    if not isinstance(add, AddOp):
        return None
    for _, bias in either_way(operands_of(product.builder[add.result], AddOp)):
        if bias.dims == product.dims[-1:] and is_fixed(bias):
            return add, bias
    return None
