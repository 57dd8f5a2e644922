"""Gathers, and scatters that overwrite."""

from collections.abc import Sequence

from tenon.dialects.dims import Dim, at_most
from tenon.dialects.selecting import from_start
from tenon.dialects.tenon.indexing import GatherElementsOp, GatherNDOp, GatherOp, ScatterNDOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.indexing import GatherLayer, ScatterLayer
from tenon.dialects.types import static_shape
from tenon.lowering.legalize import LOWERING
from tenon.lowering.value_ranges import value_range


def wrap_negative(indices: Tensor, sizes: Sequence[Dim]) -> Tensor:
    """Counts each index from the start. `sizes` broadcasts along the last axis."""
    if at_most(0, value_range(indices.value).low):
        return indices
    shape = () if len(sizes) == 1 else (len(sizes),)
    return from_start(indices, indices.builder.dims(sizes, shape, indices.dtype))


def wrap_tuples(indices: Tensor, data: Tensor) -> Tensor:
    depth = indices.dims[-1]
    assert isinstance(depth, int)
    return wrap_negative(indices, data.dims[:depth])


@LOWERING.on(GatherOp)
def gather(op: GatherOp, data: Tensor, indices: Tensor) -> Tensor:
    if static_shape(data.dims) is None:
        indices = wrap_negative(indices, [data.dims[op.axis]])
    return data.apply(GatherLayer, indices, axis=op.axis)


@LOWERING.on(GatherElementsOp)
def gather_elements(op: GatherElementsOp, data: Tensor, indices: Tensor) -> Tensor:
    wrapped = wrap_negative(indices, [data.dims[op.axis]])
    return data.apply(GatherLayer, wrapped, mode="ELEMENT", axis=op.axis)


@LOWERING.on(GatherNDOp)
def gather_nd(op: GatherNDOp, data: Tensor, indices: Tensor) -> Tensor:
    return data.apply(GatherLayer, wrap_tuples(indices, data), mode="ND")


@LOWERING.on(ScatterNDOp)
def scatter_nd(op: ScatterNDOp, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor | None:
    if op.reduction != "none":
        return None
    return data.apply(ScatterLayer, wrap_tuples(indices, data), updates, mode="ND")
