"""What is next to a convolution moves into it: zero pads, biases, and the scale of a batch norm.

A scale moves only between constants. Weights are not constants until they are frozen, which comes
after every gradient has been taken.
"""

from collections.abc import Iterator

import numpy as np
from xdsl.ir import Operation

from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import FLOATS, widened
from tenon.dialects.spatial.window import Window
from tenon.dialects.tenon.binary import AddOp, MulOp
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.constants import ConstantOp
from tenon.dialects.tenon.convolution import ConvOp, ConvTransposeOp
from tenon.dialects.tenon.movement import ConcatOp
from tenon.dialects.tenon.windows import PoolOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.tensor_data import TensorData
from tenon.transforms.patterns import CANONICAL

Filter = ConvOp | ConvTransposeOp


def _is_zeros(tensor: Tensor) -> bool:
    if spread := tensor.producer(BroadcastToOp):
        tensor = tensor.builder[spread.data]
    return (array := tensor.constant) is not None and not array.any()


def _pad_width(part: Tensor, axis: int) -> int:
    return width if isinstance(width := part.dims[axis], int) and _is_zeros(part) else 0


@CANONICAL.on(ConvOp, PoolOp)
def pad_into_window(
    op: ConvOp | PoolOp, data: Tensor, kernel: Tensor, *bias: Tensor
) -> Tensor | None:
    joined = data.producer(ConcatOp)
    if joined is None or joined.axis < 2 or (isinstance(op, PoolOp) and op.kind != "mean"):
        return None
    parts = [data.builder[part] for part in joined.parts]
    before, after = (_pad_width(part, joined.axis) for part in (parts[0], parts[-1]))
    if before + after == 0 or len(kept := parts[bool(before) : len(parts) - bool(after)]) != 1:
        return None
    slides = list(op.window(kernel.dims[2:] if isinstance(op, ConvOp) else kernel.elements or ()))
    slide = slides[joined.axis - 2]
    slides[joined.axis - 2] = slide._replace(
        before=slide.before + before, after=slide.after + after
    )
    properties = op.plain_properties() | {"pads": Window(slides).pads}
    return kept[0].apply(type(op), kernel, *bias, **properties)


def _channel_vector(term: Tensor, like: Tensor) -> Tensor | None:
    """`term` as a vector, if it is the same at every place of each of `like`'s channels."""
    channels = like.dims[1]
    dims: tuple[Dim, ...] = (1,) * (like.rank - term.rank) + term.dims
    if dims == (1, channels, *[1] * (like.rank - 2)):
        return term.reshape([channels])
    if dims == (1,) * like.rank and term.constant is not None and isinstance(channels, int):
        return term.builder.constant(np.full(channels, term.constant.item(), term.dtype))
    return None


def _filter_and_vector(lhs: Tensor, rhs: Tensor) -> Iterator[tuple[Filter, Tensor]]:
    for result, term in ((lhs, rhs), (rhs, lhs)):
        op = result.value.owner
        is_private = isinstance(op, Filter) and result.value.has_one_use()
        if is_private and (vector := _channel_vector(term, result)):
            assert isinstance(op, Filter)
            yield op, vector


def _rebuilt(op: Filter, data: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    sizes = [data.builder[op.sizes]] if isinstance(op, ConvTransposeOp) else []
    return data.apply(type(op), kernel, *sizes, *filter(None, [bias]), **op.plain_properties())


def _parts(op: Filter, like: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
    builder = like.builder
    return builder[op.data], builder[op.kernel], None if op.bias is None else builder[op.bias]


@CANONICAL.on(AddOp)
def add_into_bias(op: AddOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    for inner, vector in _filter_and_vector(lhs, rhs):
        data, kernel, bias = _parts(inner, vector)
        if bias is None or (bias.constant is not None and vector.constant is not None):
            return _rebuilt(inner, data, kernel, vector if bias is None else bias + vector)
    return None


def _scales_kernel(kernel: Tensor, scale: Tensor) -> bool:
    if kernel.constant is None or scale.constant is None or kernel.dtype not in FLOATS:
        return False
    return bool(np.isfinite(scale.constant).all())


def _along(vector: Tensor, kernel: Tensor, axis: int) -> Tensor:
    return vector.unsqueeze(*range(1, kernel.rank - axis))


@CANONICAL.on(MulOp)
def scale_into_kernel(op: MulOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    for inner, scale in _filter_and_vector(lhs, rhs):
        data, kernel, bias = _parts(inner, scale)
        axis = int(isinstance(inner, ConvTransposeOp))
        if kernel.dims[axis] == scale.dims[0] and _scales_kernel(kernel, scale):
            scaled = kernel * _along(scale, kernel, axis)
            return _rebuilt(inner, data, scaled, bias and bias * scale)
    return None


@CANONICAL.on(ConvTransposeOp)
def scaled_data_into_kernel(op: ConvTransposeOp, data: Tensor, *others: Tensor) -> Tensor | None:
    """The gradient of `scale_into_kernel`'s input, so that both ways share one scaled kernel."""
    product, (_, kernel, bias) = data.producer(MulOp), _parts(op, data)
    if product is None or not data.value.has_one_use():
        return None
    for source, term in (product.operands, product.operands[::-1]):
        unscaled, scale = data.builder[source], _channel_vector(data.builder[term], data)
        if scale and unscaled.dims == data.dims and _scales_kernel(kernel, scale):
            return _rebuilt(op, unscaled, kernel * _along(scale, kernel, 0), bias)
    return None


def _is_kernel_of(reader: Operation, product: MulOp) -> bool:
    return isinstance(reader, Filter) and reader.kernel is product.result


@CANONICAL.on(MulOp)
def compute_scaled_kernel(op: MulOp, kernel: Tensor, scale: Tensor) -> Tensor | None:
    """Past the folder's size limit, where the product takes the place of the kernel."""
    stored, factors = kernel.producer(ConstantOp), scale.constant
    if stored is None or factors is None or not kernel.value.has_one_use():
        return None
    is_kernel = all(_is_kernel_of(use.operation, op) for use in op.result.uses)
    if not is_kernel or op.result.type != kernel.value.type:
        return None
    product = (widened(stored.data.in_place) * widened(factors)).astype(kernel.dtype, copy=False)
    return kernel.builder.emit(ConstantOp, data=TensorData.of(product, stored.data.key or "kernel"))
