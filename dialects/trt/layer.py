"""What all TensorRT layers have in common."""

from collections.abc import Collection
from typing import ClassVar

import ml_dtypes
import numpy as np

from tenon.dialects.base import TensorOp
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import BF16, BOOL, F16, F32, I32, I64, DType, dtype_name
from tenon.dialects.errors import TenonError
from tenon.dialects.types import Spec, rank_of, spec_of

MAX_RANK = 8
TRT_FLOATS = frozenset({F32, F16, BF16})
TRT_NUMBERS = TRT_FLOATS | {I32, I64}
TRT_DTYPES = TRT_NUMBERS | {BOOL}
TRT_CODES = frozenset(map(np.dtype, (np.int8, ml_dtypes.int4, ml_dtypes.float8_e4m3fn)))
"""What quantize layers give, and dequantize layers take."""
U8: DType = np.dtype(np.uint8)
"""Only for a network's inputs and outputs, which are cast from or to floats."""


def fits_a_layer(spec: Spec, dtypes: Collection[DType] = TRT_DTYPES) -> bool:
    return spec.dtype in dtypes and len(spec.dims) <= MAX_RANK


class UndefinedBehaviourError(TenonError):
    """TensorRT's documentation does not say what the layer gives for these values."""


class LayerOp(TensorOp):
    """One TensorRT layer. Where it means what a `tenon` op means, the two share a base class."""

    DTYPES: ClassVar[Collection[DType]] = TRT_DTYPES
    """The element types that its operands and results may have."""
    SAME_RANK: ClassVar[bool] = False
    """TensorRT broadcasts axes of size 1, and never adds axes."""
    SHAPE_OPERANDS: ClassVar[tuple[int, ...]] = ()
    """The positions of the operands that TensorRT must know before it launches a kernel."""
    COMPUTES_SHAPES: ClassVar[bool] = False
    """Whether TensorRT can run the layer on the host, to compute such an operand."""

    def infer(self, check: Check | None = None) -> list[Spec]:
        check = check or Check(self)
        specs = super().infer(check)
        for spec in (*map(spec_of, self.operands), *specs):
            if spec.dtype not in self.DTYPES:
                check.fail(f"TensorRT has no such layer for {dtype_name(spec.dtype)}")
            if len(spec.dims) > MAX_RANK:
                check.fail(f"TensorRT takes at most {MAX_RANK} axes")
        if self.SAME_RANK:
            check.that(len(set(map(rank_of, self.operands))) == 1, "the ranks must match")
        return specs
