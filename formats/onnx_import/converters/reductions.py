"""Reductions and scans."""

import math
import operator
from collections.abc import Callable, Sequence

from tenon.dialects import dims
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import BOOL, FLOATS, I32
from tenon.dialects.tenon.reductions import CumSumOp
from tenon.dialects.tenon.unary import AbsOp, IsInfOp, SoftplusOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape
from tenon.formats.onnx_import.axes import around_axis, by_axis, fixed_axis, without_axes
from tenon.formats.onnx_import.formulas import peak, root, wide_float
from tenon.formats.onnx_import.node import Node, converts


@converts(
    *("ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin", "ReduceMean", "ReduceSumSquare"),
    *("ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp"),
)
def reduce(node: Node, data: Tensor, axes: Tensor | None = None) -> Tensor:
    kind, keepdims = node.op_type.removeprefix("Reduce"), bool(node["keepdims"])
    everything = () if node.get("noop_with_empty_axes") else tuple(range(data.rank))
    chosen = node.dims(axes, "axes") or everything
    if (numbers := static_shape(chosen)) is not None:
        fixed = sorted({fixed_axis(axis, data.rank) for axis in numbers})
        return _reduced(kind, data, fixed, keepdims)
    # Each axis becomes two, of which the second is reduced. Its size goes to one, the other is 1.
    flags = by_axis(node.builder, chosen, [1] * len(chosen), [0] * data.rank)
    kept = [dims.if_less(0, flag, 1, size) for flag, size in zip(flags, data.dims, strict=True)]
    reduced = [dims.if_less(0, flag, size, 1) for flag, size in zip(flags, data.dims, strict=True)]
    pairs = data.reshape([size for pair in zip(kept, reduced, strict=True) for size in pair])
    result = _reduced(kind, pairs, range(1, pairs.rank, 2), keepdims=False)
    return result if keepdims else result.reshape(without_axes(node.builder, data.dims, chosen))


def _reduced(kind: str, data: Tensor, axes: Sequence[int], keepdims: bool) -> Tensor:
    if data.dtype == BOOL:
        return _reduced(kind, data.cast(I32), axes, keepdims) > 0
    if kind in ("Sum", "Prod", "Max", "Min", "Mean"):
        return data.reduce(kind.lower(), axes, keepdims)
    if kind == "L1":
        return data.apply(AbsOp).sum(axes, keepdims)
    if kind == "SumSquare":
        return (data * data).sum(axes, keepdims)
    wide = wide_float(data)
    if kind == "L2":
        result = root((wide * wide).sum(axes, keepdims))
    elif kind == "LogSum":
        result = wide.sum(axes, keepdims).log()
    else:
        shift = peak(wide, axes)
        result = (wide - shift).exp().sum(axes, keepdims).log()
        result += shift.reshape(result.dims)
    return result.cast(data.dtype)


def _along(data: Tensor, axis: Dim, scan: Callable[[Tensor, int], Tensor]) -> Tensor:
    """Applies a scan, which needs a fixed axis, along one that may be known only at run time."""
    if isinstance(axis, int) or data.rank == 1:
        return scan(data, fixed_axis(axis if isinstance(axis, int) else 0, data.rank))
    return scan(data.reshape(around_axis(data.dims, axis)), 1).reshape(data.dims)


@converts("CumSum")
def cumulative_sum(node: Node, data: Tensor, axis: Tensor) -> Tensor:
    def scan(x: Tensor, fixed: int) -> Tensor:
        return x.apply(CumSumOp, axis=fixed, exclusive=node["exclusive"], reverse=node["reverse"])

    return _along(data, node.dim(axis, "axis"), scan)


@converts("CumProd")
def cumulative_product(node: Node, data: Tensor, axis: Tensor) -> Tensor:
    def scan(x: Tensor, fixed: int) -> Tensor:
        ordered = x.flip(fixed) if node["reverse"] else x
        if node["exclusive"]:
            ordered = _delayed(ordered, fixed, 1, 1)
        products = _doubling_scan(ordered, fixed, operator.mul, 1)
        return products.flip(fixed) if node["reverse"] else products

    wide = wide_float(data) if data.dtype in FLOATS else data
    return _along(wide, node.dim(axis, "axis"), scan).cast(data.dtype)


@converts("LogCumSumExp")
def log_cumulative_sum_exp(node: Node, data: Tensor) -> Tensor:
    axis = fixed_axis(node["axis"], data.rank)
    return _doubling_scan(wide_float(data), axis, _log_add_exp, -math.inf).cast(data.dtype)


def _log_add_exp(lhs: Tensor, rhs: Tensor) -> Tensor:
    larger = (lhs < rhs).where(rhs, lhs)
    # Two equal infinities have no difference.
    are_infinite = lhs.equals(rhs) & lhs.apply(IsInfOp)
    gap = are_infinite.where(0, (lhs < rhs).where(lhs - rhs, rhs - lhs))
    return larger + gap.apply(SoftplusOp)


def _doubling_scan(
    x: Tensor, axis: int, combine: Callable[[Tensor, Tensor], Tensor], identity: float
) -> Tensor:
    """Each round doubles the span that an element covers, so no loop and no division is needed."""
    longest = min(dims.bounds(x.dims[axis])[1], dims.MAX_DIM)
    for exponent in range(max(longest - 1, 0).bit_length()):
        x = combine(_delayed(x, axis, 2**exponent, identity), x)
    return x


def _delayed(x: Tensor, axis: int, steps: int, fill: float) -> Tensor:
    delay = dims.minimum(steps, x.dims[axis])
    return x.slice(axis, 0, x.dims[axis] - delay).pad(axis, delay, 0, fill)
