"""What the patterns share that find a whole op in its spelt-out formula.

Exporters store a formula's numbers as weights as often as they do as constants, so these patterns
read both. A weight that ends up inside an op is frozen for all its readers.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import ml_dtypes
from xdsl.ir import Operation, OpResult, SSAValue

from tenon.dialects.dtypes import FLOATS, DType
from tenon.dialects.tenon.binary import DivOp, MulOp
from tenon.dialects.tenon.constants import DataOp, DimsOp, WeightOp
from tenon.dialects.tenon.reductions import ReduceOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.editing import freeze
from tenon.transforms.matching import either_way, is_single, operands_of, uniform_value

_DEEPEST_PRODUCT = 3


def number(tensor: Tensor) -> float | None:
    """The value of a float constant or weight of one element."""
    op = tensor.value.owner
    if not isinstance(op, DataOp) or op.data.dtype not in FLOATS:
        return None
    array = op.data.loaded
    return None if array is None or array.size != 1 else float(array.flat[0])


def is_close(written: float, exact: float, dtype: DType) -> bool:
    """Whether the two differ only as much as rounding a few constants to `dtype` explains."""
    tolerance = min(16 * float(ml_dtypes.finfo(dtype).eps), 0.01)
    return math.isclose(written, exact, rel_tol=tolerance)


@dataclass(frozen=True)
class Factor:
    tensor: Tensor
    divides: bool

    @property
    def multiplier(self) -> float | None:
        """If it is a finite constant. A weight is none: a learned scale must keep its gradient."""
        value = uniform_value(self.tensor)
        if not value or not math.isfinite(value.item()):
            return None
        return 1 / value.item() if self.divides else value.item()


def factors_of(
    tensor: Tensor, whole: Tensor | None = None, depth: int = _DEEPEST_PRODUCT
) -> list[Factor]:
    """The tensors that are multiplied and divided to give `tensor`. `whole` is not taken apart."""
    is_leaf = depth == 0 or (whole is not None and tensor.value is whole.value)
    sides = [] if is_leaf else operands_of(tensor, MulOp) or operands_of(tensor, DivOp)
    if not sides:
        return [Factor(tensor, False)]
    lhs, rhs = (factors_of(side, whole, depth - 1) for side in sides)
    is_quotient = isinstance(tensor.value.owner, DivOp)
    return [*lhs, *(Factor(factor.tensor, factor.divides != is_quotient) for factor in rhs)]


def split_scale(tensor: Tensor) -> tuple[Tensor, Factor] | None:
    """For a tensor times, or over, a single number: the two."""
    for scaled, factor in either_way(operands_of(tensor, MulOp)):
        if is_single(factor) and factor.rank <= scaled.rank:
            return scaled, Factor(factor, False)
    sides = operands_of(tensor, DivOp)
    if sides and is_single(sides[1]) and sides[1].rank <= sides[0].rank:
        return sides[0], Factor(sides[1], True)
    return None


def times(tensor: Tensor, factors: list[Factor]) -> Tensor:
    for factor in factors:
        tensor = tensor / factor.tensor if factor.divides else tensor * factor.tensor
    return tensor


def reduced_axes(tensor: Tensor, kind: str, data: Tensor) -> tuple[int, ...]:
    """The axes, if `tensor` is that reduction of `data` and keeps its rank."""
    op = tensor.producer(ReduceOp)
    return op.axes if op and (op.kind, op.data, op.keepdims) == (kind, data.value, True) else ()


def claim(root: Operation, inputs: Iterable[Tensor]) -> bool:
    """Whether all that lies between `inputs` and `root` serves only `root`. If so, it must go."""
    boundary = {tensor.value for tensor in inputs}
    inside, weights = {root}, dict[WeightOp, None]()
    pending: list[SSAValue] = list(root.operands)
    while pending:
        value = pending.pop()
        if value in boundary or not isinstance(value, OpResult):
            continue
        if isinstance(value.op, WeightOp):
            weights[value.op] = None
        elif not isinstance(value.op, DataOp | DimsOp) and value.op not in inside:
            inside.add(value.op)
            pending += value.op.operands
    uses = (use for op in inside - {root} for result in op.results for use in result.uses)
    if any(use.operation not in inside for use in uses):
        return False
    for weight in weights:
        freeze(weight)
    return True
