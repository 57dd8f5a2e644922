"""Mixed precision: products run in a narrow float type, and whatever needs range stays f32."""

from dataclasses import dataclass
from functools import cache

import ml_dtypes
import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tenon.dialects.base import RearrangingOp, TensorOp
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dtypes import BF16, F16, F32, DType
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import functions_in
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.composites import SiluOp
from tenon.dialects.tenon.constants import ConstantOp, DataOp
from tenon.dialects.tenon.convolution import FilteringOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.movement import ConcatOp
from tenon.dialects.tenon.windows import PoolOp, UnfoldOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.tensor_data import TensorData
from tenon.transforms.backward import is_differentiable
from tenon.transforms.driver import rewrite_function
from tenon.transforms.magnitudes import Magnitudes

PRECISIONS: dict[str, DType] = {"f32": F32, "tf32": F32, "f16": F16, "bf16": BF16}
"""The type of the products' operands. TF32 is f32 to all but the builder."""

_ABSORBING = 2.0**30
"""In f32, a mask of this size rounds the scores away. A row of them gets even weights."""

_PRODUCTS = (MatMulOp, FilteringOp, AttentionOp)
_FOLLOWERS = (
    *(RearrangingOp, ConcatOp, UnfoldOp, binary.SelectOp),
    *(binary.AddOp, binary.SubOp, binary.MinOp, binary.MaxOp, unary.NegOp, unary.AbsOp),
    *(unary.ReluOp, unary.GeluOp, unary.TanhOp, unary.SigmoidOp, SiluOp),
)
"""These give no more than about what they take, so narrow operands may stay narrow."""


@dataclass(frozen=True)
class PrecisionPass(ModulePass):
    """Runs f32 products in `precision`. Inputs and outputs keep their types.

    Under f16, the products of derivatives stay f32, for the builder to run as TF32: that has
    f16's mantissa and f32's range, so no cotangent underflows and none needs scaling.
    """

    name = "tenon-precision"

    precision: str

    def __post_init__(self) -> None:
        if self.precision not in PRECISIONS:
            choices = ", ".join(PRECISIONS)
            raise TenonError(f"no precision is named {self.precision!r}; choose from {choices}")

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if (dtype := PRECISIONS[self.precision]) != F32:
            for function in functions_in(op):
                rewrite_function(function, _Narrowing(function, dtype).rewrite, infer_types=False)


class _Narrowing:
    """Each op that it narrows casts its result back, and the next one looks through that cast."""

    def __init__(self, function: FuncOp, dtype: DType) -> None:
        self._dtype = dtype
        self._magnitudes = Magnitudes(function, doubt_derivatives=dtype == F16)
        self._converted = cache(lambda data: TensorData.of(data.array.astype(dtype)))
        # A masked score must stay finite, even under several masks.
        self._mask_limit = float(ml_dtypes.finfo(dtype).max) / 4

    def rewrite(self, op: Operation, builder: TensorBuilder) -> list[Tensor] | None:
        if not isinstance(op, TensorOp) or len(op.results) != 1:
            return None
        result = builder[op.results[0]]
        if result.dtype != F32 or not self._magnitudes.is_moderate(result.value):
            return None
        operands = [builder[operand] for operand in op.operands]
        if not (isinstance(op, _PRODUCTS) or self._follows(op, operands)):
            return None
        properties = op.plain_properties()
        if isinstance(op, AttentionOp):
            for position, mask in enumerate(operands[3:], 3):
                operands[0], operands[position] = self._in_range(operands[0], mask)
            if np.isfinite(op.fill):
                properties["fill"] = np.clip(op.fill, -self._mask_limit, self._mask_limit)
        return [builder.emit(type(op), *map(self._narrowed, operands), **properties).cast(F32)]

    def _follows(self, op: TensorOp, operands: list[Tensor]) -> bool:
        if not (op.kind == "max" if isinstance(op, PoolOp) else isinstance(op, _FOLLOWERS)):
            return False
        floats = [tensor for tensor in operands if is_differentiable(tensor.value)]
        computed = [tensor for tensor in floats if not tensor.producer(DataOp)]
        fits = all(self._magnitudes.is_moderate(tensor.value) for tensor in floats)
        return fits and bool(computed) and all(map(self._narrow_source, computed))

    def _narrow_source(self, tensor: Tensor) -> Tensor | None:
        cast = tensor.producer(unary.CastOp)
        source = cast and tensor.builder[cast.data]
        return source if source and source.dtype == self._dtype else None

    def _narrowed(self, tensor: Tensor) -> Tensor:
        if tensor.dtype != F32:
            return tensor
        if constant := tensor.producer(ConstantOp):
            return tensor.builder.emit(ConstantOp, data=self._converted(constant.data))
        return self._narrow_source(tensor) or tensor.cast(self._dtype)

    def _in_range(self, query: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """A query and a mask that give the same weights in the narrow type as these do in f32."""
        if mask.dtype != F32 or self._narrow_source(mask):
            return query, mask
        peak = mask.with_rank(query.rank).reduce("max", [-1], keepdims=True)
        shifted = mask - peak
        saturated = shifted.apply(unary.IsInfOp).where(shifted, shifted.maximum(-self._mask_limit))
        query = self._narrowed(query)
        return (peak < -_ABSORBING).where(0, query), saturated
