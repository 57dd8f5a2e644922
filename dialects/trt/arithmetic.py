"""Layers that combine many elements, and mean what their `tenon` twins mean."""

from typing import ClassVar

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.tenon.matmul import AnyMatMulOp
from tenon.dialects.tenon.normalization import AnyLayerNormOp, AnySoftmaxOp
from tenon.dialects.tenon.reductions import AnyCumulativeSumOp, AnyReduceOp
from tenon.dialects.trt.layer import TRT_FLOATS, TRT_NUMBERS, LayerOp
from tenon.dialects.types import Spec, dims_of


@tensor_op
class ReduceLayer(LayerOp, AnyReduceOp):
    """`IReduceLayer`."""

    name = "trt.reduce"

    DTYPES: ClassVar = TRT_NUMBERS
    COMPUTES_SHAPES: ClassVar = True

    def shape_rule(self, check: Check) -> Spec:
        check.that(len(self.axes) > 0, "needs at least one axis")
        return AnyReduceOp.shape_rule(self, check)


@tensor_op
class CumulativeLayer(LayerOp, AnyCumulativeSumOp):
    """`ICumulativeLayer` with `SUM`."""

    name = "trt.cumulative"

    DTYPES: ClassVar = TRT_NUMBERS


@tensor_op
class MatrixMultiplyLayer(LayerOp, AnyMatMulOp):
    """`IMatrixMultiplyLayer`."""

    name = "trt.matrix_multiply"

    DTYPES: ClassVar = TRT_FLOATS
    SAME_RANK: ClassVar = True


@tensor_op
class SoftmaxLayer(LayerOp, AnySoftmaxOp):
    """`ISoftMaxLayer`."""

    name = "trt.softmax"

    DTYPES: ClassVar = TRT_FLOATS

    def shape_rule(self, check: Check) -> Spec:
        check.that(len(dims_of(self.data)) > 1, "needs at least two axes")
        return AnySoftmaxOp.shape_rule(self, check)


@tensor_op
class NormalizationLayer(LayerOp, AnyLayerNormOp):
    """`INormalizationLayer` as a layer norm: scale and bias span exactly the normalized axes."""

    name = "trt.normalization"

    DTYPES: ClassVar = TRT_FLOATS
    SAME_RANK: ClassVar = True

    def shape_rule(self, check: Check) -> Spec:
        spec = AnyLayerNormOp.shape_rule(self, check)
        expected = tuple(size if axis in self.axes else 1 for axis, size in enumerate(spec.dims))
        fits = dims_of(self.scale) == dims_of(self.bias) == expected
        check.that(fits, "scale and bias must span the normalized axes, and no other")
        return spec
