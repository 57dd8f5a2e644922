"""Forms that TensorRT computes inside the kernel of the product or convolution before them.

Such an epilogue takes arithmetic, extrema and the usual activations, but no comparison or select.
It holds only ops that depend on the product. `benchmarks/fusion.py` shows it.
"""

from itertools import islice

import numpy as np
from xdsl.ir import Operation, SSAValue

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import F64, FLOATS, Array
from tenon.dialects.formulas import expm1_below_zero
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.convolution import FilteringOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.backward import is_backward
from tenon.transforms.matching import either_way, operands_of, sole_producer
from tenon.transforms.speed.weights import LATE, is_fixed

_FUSED = (
    *(binary.AddOp, binary.SubOp, binary.MulOp, binary.DivOp, binary.MinOp, binary.MaxOp),
    *(unary.NegOp, unary.AbsOp, unary.ExpOp, unary.LogOp, unary.SqrtOp, unary.ErfOp),
    *(unary.ReluOp, unary.SigmoidOp, unary.TanhOp, unary.CastOp),
)
_LONGEST_EPILOGUE = 24


def _ordered(condition: Tensor) -> list[Tensor]:
    """`a` and `b`, for `a < b` or `a <= b`."""
    for less, equal in either_way(operands_of(condition, binary.OrOp)):
        sides = operands_of(less, binary.LessOp)
        if {t.value for t in sides} == {t.value for t in operands_of(equal, binary.EqualOp)}:
            return sides
    return operands_of(condition, binary.LessOp)


def _finite(tensor: Tensor) -> Array | None:
    known = tensor.constant if tensor.dtype in FLOATS else None
    return known if known is not None and np.isfinite(known).all() else None


def _compare(relation: np.ufunc, lhs: Tensor, rhs: Tensor) -> bool:
    """Whether both are finite constants of one shape, between which the relation holds."""
    left, right = _finite(lhs), _finite(rhs)
    if left is None or right is None or left.shape != right.shape:
        return False
    return bool(relation(left, right).all())


@LATE.on(binary.SelectOp)
def clip_by_extremum(
    op: binary.SelectOp, condition: Tensor, bound: Tensor, x: Tensor
) -> Tensor | None:
    """`x < c ? c : x` is `max(x, c)`."""
    if sides := _ordered(condition):
        low, high = sides
        if low.value is x.value and _compare(np.equal, high, bound):
            return x.maximum(bound)
        if high.value is x.value and _compare(np.equal, low, bound):
            return x.minimum(bound)
    return None


@LATE.on(binary.SelectOp)
def clip_by_two_extrema(
    op: binary.SelectOp, condition: Tensor, top: Tensor, raised: Tensor
) -> Tensor | None:
    """`x > d ? d : max(x, c)` is `min(max(x, c), d)` where c is below d."""
    sides, parts = _ordered(condition), operands_of(raised, binary.MaxOp)
    if not sides or not parts or sides[1].value is not parts[0].value:
        return None
    is_clip = _compare(np.equal, sides[0], top) and _compare(np.less, parts[1], top)
    return raised.minimum(top) if is_clip else None


@LATE.on(binary.SelectOp)
def leak_by_extrema(
    op: binary.SelectOp, condition: Tensor, x: Tensor, leaked: Tensor
) -> Tensor | None:
    """`x > 0 ? x : x * a` is `relu(x) + min(x, 0) * a`."""
    sides = _ordered(condition)
    if sides and sides[1].value is x.value and sides[0].rank == 0 and sides[0].constant == 0:
        for data, slope in either_way(operands_of(leaked, binary.MulOp)):
            if data.value is x.value and _finite(slope) is not None:
                return x.apply(unary.ReluOp) + x.minimum(0) * slope
    return None


@LATE.on(unary.SigmoidOp)
def slope_from_softplus(op: unary.SigmoidOp, x: Tensor) -> Tensor | None:
    """A gradient reads the softplus, which is stored anyway, so that its operand need not be."""
    others = [use.operation for use in islice(x.value.uses, 3) if use.operation is not op]
    match others:
        case [unary.SoftplusOp()] if is_backward(op) and op.result.has_one_use():
            return -expm1_below_zero(-x.apply(unary.SoftplusOp))
    return None


def is_fused_result(tensor: Tensor, depth: int = 3) -> bool:
    """Whether it is a product, or little more than a bias away from one."""
    if isinstance(op := tensor.producer(TensorOp), MatMulOp | FilteringOp):
        return tensor.dtype != F64
    goes_on = depth and isinstance(op, (*_FUSED, AnyReshapeOp))
    sources = operands_of(tensor, TensorOp) if goes_on else []
    return any(s.value.has_one_use() and is_fused_result(s, depth - 1) for s in sources)


@LATE.on(binary.MulOp)
def tie_slope_to_product(op: binary.MulOp, *factors: Tensor) -> Tensor | None:
    """In `(a @ w) * f(y)`, `f` would be a kernel of its own. Here it depends on the product.

    It reads `y` less a zero that is made from the product, and is NaN only where the result is.
    """
    for product, slope in either_way(list(factors)) if is_backward(op) else ():
        is_open = product.value.has_one_use() and is_fused_result(product)
        if is_open and product.dims == slope.dims and (formula := _private_formula(slope)):
            return product * _tied(formula, product.apply(unary.AbsOp).minimum(0))
    return None


def _private_formula(result: Tensor) -> list[Operation]:
    """The fusable ops of a backward pass that serve only this tensor, readers first."""
    if not isinstance(last := sole_producer(result, TensorOp), _FUSED):
        return []
    formula: list[Operation] = [last]
    for reader in formula:
        for source in (result.builder[value] for value in reader.operands):
            op = source.producer(TensorOp)
            if not isinstance(op, _FUSED) or op in formula or is_fixed(source):
                continue
            if is_backward(op) and all(use.operation in formula for use in source.value.uses):
                formula.append(op)
        if len(formula) > _LONGEST_EPILOGUE:
            return []
    values = [result.builder[value] for op in formula for value in op.operands]
    inputs = [t for t in values if t.value.owner not in formula and not is_fixed(t)]
    fits = all(t.dims == result.dims and t.dtype in FLOATS for t in inputs)
    # Otherwise the formula can go into the kernel that makes its input.
    is_stored = all(any(use.operation not in formula for use in t.value.uses) for t in inputs)
    return formula if inputs and fits and is_stored else []


def _tied(formula: list[Operation], zero: Tensor) -> Tensor:
    builder, copies = zero.builder, dict[SSAValue, Tensor]()

    def copy_of(value: SSAValue) -> Tensor:
        if value not in copies:
            source = builder[value]
            copies[value] = source if is_fixed(source) else source - zero.cast(source.dtype)
        return copies[value]

    for op in reversed(formula):
        assert isinstance(op, TensorOp)
        operands = map(copy_of, op.operands)
        copies[op.results[0]] = builder.emit(type(op), *operands, **op.plain_properties())
    return copies[formula[0].results[0]]
