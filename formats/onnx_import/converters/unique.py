"""Unique: a stable sort brings equal slices together, and the first of each run stays."""

from tenon.dialects.control_flow import loop
from tenon.dialects.dtypes import BOOL, I32, I64
from tenon.dialects.selecting import arg_sort, inverse_permutation
from tenon.dialects.tenon.reductions import CumSumOp
from tenon.dialects.tenon.selection import NonZeroOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.converters.selection import flattened
from tenon.formats.onnx_import.node import Node, converts


@converts("Unique")
def unique(node: Node, data: Tensor) -> list[Tensor]:
    axis = node.get("axis")
    data, axis = (flattened(data), 0) if axis is None else (data, fixed_axis(axis, data.rank))
    slices = (data.cast(I32) if data.dtype == BOOL else data).move_axis(axis, 0)
    length = slices.dims[0]
    rows = slices.reshape([length, volume(slices.dims[1:])])
    order = _lexical_order(rows)
    opens_run = _differs_from_previous(rows.gather(order, 0))
    starts = opens_run.apply(NonZeroOp)
    ends = starts.pad(0, 0, 1, length).slice(0, 1, starts.dims[0])
    firsts, counts = order.gather(starts, 0), ends - starts
    runs = opens_run.cast(I64).apply(CumSumOp, axis=0) - 1
    inverse = runs.gather(inverse_permutation(order), 0)
    if not node["sorted"]:
        by_first = arg_sort(firsts, 0)
        firsts, counts = firsts.gather(by_first, 0), counts.gather(by_first, 0)
        inverse = inverse_permutation(by_first).gather(inverse, 0)
    return [data.gather(firsts, axis), firsts, inverse, counts]


def _lexical_order(rows: Tensor) -> Tensor:
    """Sorts by each column in turn, from the last."""
    builder, (length, width) = rows.builder, rows.dims
    if width == 1:
        return arg_sort(rows.squeeze(1), 0)

    def by_column(column: Tensor, order: Tensor) -> list[Tensor]:
        return [order.gather(arg_sort(rows.gather(column, 1).gather(order, 0), 0), 0)]

    return loop(builder.scalar(width, I64), [builder.iota(length)], by_column, reverse=True)[0]


def _differs_from_previous(rows: Tensor) -> Tensor:
    positions = rows.builder.iota(rows.dims[0])
    previous = rows.gather((positions - 1).maximum(0), 0)
    return ((~rows.equals(previous)).cast(I32).sum([1]) > 0) | positions.equals(0)
