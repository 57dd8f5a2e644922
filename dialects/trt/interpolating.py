"""Layers that read a tensor between its elements."""

from typing import ClassVar

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import I64
from tenon.dialects.tenon.interpolating import AnyGridSampleOp, AnyResizeOp
from tenon.dialects.trt.layer import TRT_FLOATS, LayerOp
from tenon.dialects.types import Spec, dims_of, rank_of


def fixed_axes(mode: str, rank: int) -> range:
    """The layer resizes only the innermost three axes, or with a cubic filter two."""
    return range(rank - (2 if mode == "cubic" else 3))


@tensor_op
class ResizeLayer(LayerOp, AnyResizeOp):
    """`IResizeLayer`, given its output's sizes."""

    name = "trt.resize"

    DTYPES: ClassVar = TRT_FLOATS | {I64}
    SHAPE_OPERANDS: ClassVar = (1,)

    def shape_rule(self, check: Check) -> Spec:
        spec, dims = AnyResizeOp.shape_rule(self, check), dims_of(self.data)
        check.dtype([self.data], TRT_FLOATS)
        check.that(len(dims) >= 2, "needs at least two axes")
        for axis in fixed_axes(self.mode, len(dims)):
            check.equal(dims[axis], spec.dims[axis], "resizes only the inner axes")
        return spec


@tensor_op
class GridSampleLayer(LayerOp, AnyGridSampleOp):
    """`IGridSampleLayer` with `LINEAR`."""

    name = "trt.grid_sample"

    DTYPES: ClassVar = TRT_FLOATS

    def shape_rule(self, check: Check) -> Spec:
        check.that(rank_of(self.data) == 4, "needs two spatial axes")
        return AnyGridSampleOp.shape_rule(self, check)
