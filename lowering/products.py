"""Passes on lowered modules that make TensorRT's products as exact as their types promise."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dtypes import BF16, BOOL, F16, F32, Array, DType
from tenon.dialects.functions import functions_in
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tenon.constants import LiteralOp
from tenon.dialects.tenon.unary import AbsOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.tensor_data import TensorData
from tenon.dialects.trt.arithmetic import MatrixMultiplyLayer
from tenon.dialects.trt.layer import LayerOp
from tenon.dialects.trt.pointwise import CastLayer
from tenon.dialects.trt.sliding import ConvolutionLayer, DeconvolutionLayer
from tenon.dialects.types import dtype_of, tensor_type
from tenon.lowering.legalize import LayerBuilder
from tenon.lowering.shape_layers import lower_shapes_and_constants
from tenon.transforms.editing import redirect

PRODUCTS = (MatrixMultiplyLayer, ConvolutionLayer, DeconvolutionLayer)

_WIDENED: dict[type[LayerOp], DType] = {MatrixMultiplyLayer: F16, DeconvolutionLayer: BF16}
"""TensorRT may add up the first in f16, and cannot build the second at all."""

_LIFT = 2.0**13
"""f32 has 13 bits of mantissa more than TF32."""
_LARGEST_SPLIT = 2.0**114
"""Lifting anything larger could overflow."""

_Values = TypeVar("_Values", Tensor, Array)


class _Parts(NamedTuple):
    """An operand as `top + low`, where TF32 holds `top` exactly."""

    top: Tensor
    high: Tensor
    """`top`, with 0 for inf and NaN, which must meet no small part: that may be 0, or negative."""
    low: Tensor | None
    """None is a zero."""


@dataclass(frozen=True)
class SplitProductsPass(ModulePass):
    """Gives f32 products f32's accuracy on a GPU that rounds their operands to TF32.

    Each operand becomes a high and a low part, and three of the four products are added.
    """

    name = "tenon-split-products"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        split_data = cache(_split_data)
        for function in functions_in(op):
            products = list(_products(function, F32))
            builder = LayerBuilder(InsertPoint.at_start(function.body.blocks[0]))
            for product in products:
                builder.move_before(product)
                redirect(product, [_in_parts(product, builder, split_data).value], builder)
            if products:
                lower_shapes_and_constants(function)


@dataclass(frozen=True)
class WidenAccumulatorsPass(ModulePass):
    """Makes f16 matrix products and bf16 deconvolutions add up in f32.

    TensorRT is told so by casts around the layer, which it fuses. So they must not be folded.
    """

    name = "tenon-widen-accumulators"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for layer, dtype in _WIDENED.items():
            for product in [p for p in _products(op, dtype) if isinstance(p, layer)]:
                builder = TensorBuilder(InsertPoint.before(product))
                builder.move_before(product)
                operands = [_cast_layer(builder[operand], F32) for operand in product.operands]
                wide = builder.emit(layer, *operands, **product.plain_properties())
                redirect(product, [_cast_layer(wide, dtype).value], builder)


def _cast_layer(tensor: Tensor, dtype: DType) -> Tensor:
    layer = CastLayer.create(
        operands=[tensor.value],
        result_types=[tensor_type(dtype, tensor.dims)],
        properties=CastLayer.wrap_properties({"dtype": dtype}),
        location=tensor.builder.location,
    )
    tensor.builder.insert(layer)
    return tensor.builder[layer.result]


def _products(scope: FuncOp | ModuleOp, dtype: DType) -> Iterator[LayerOp]:
    return (op for op in scope.walk() if isinstance(op, PRODUCTS) and dtype_of(op.result) == dtype)


def _in_parts(
    op: LayerOp, builder: TensorBuilder, split_data: Callable[[TensorData], list[Array]]
) -> Tensor:
    def product(*operands: Tensor) -> Tensor:
        return builder.emit(type(op), *operands, **op.plain_properties())

    def split(x: Tensor) -> _Parts:
        if literal := x.producer(LiteralOp):
            top, high, low = split_data(literal.data)
            parts = _Parts(*map(builder.constant, (top, high, low)))
            return parts if low.any() else parts._replace(low=None)
        tame = (x.apply(AbsOp) < _LARGEST_SPLIT).where(x, 0)
        if (cast := x.producer(CastLayer)) and dtype_of(cast.data) in (F16, BF16, BOOL):
            return _Parts(x, tame, None)
        return _Parts(*_split(x, tame))

    first, second, *bias = (builder[operand] for operand in op.operands)
    lhs, rhs = split(first), split(second)
    pairs = ((lhs.low, rhs.high), (lhs.high, rhs.low))
    small = [product(one, other) for one, other in pairs if one and other]
    return sum(small, product(lhs.top, rhs.top, *bias))


def _split(x: _Values, tame: _Values) -> list[_Values]:
    # The sum rounds away the low bits. The product is exact, so fusing the two changes nothing.
    lifted = tame * _LIFT
    high = (tame + lifted) - lifted
    low = tame - high
    return [x - low, high, low]


def _split_data(data: TensorData) -> list[Array]:
    is_tame = np.abs(data.array) < _LARGEST_SPLIT
    top, high, low = _split(data.array, np.where(is_tame, data.array, 0))
    return [high if is_tame.all() else top, high, low]
