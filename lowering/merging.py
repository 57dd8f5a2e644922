"""Peepholes on layers, once no `tenon` op is left to lower."""

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import F32
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.boundary import ConvertOp
from tenon.dialects.trt.layer import MAX_RANK, U8, LayerOp
from tenon.dialects.trt.movement import ShuffleLayer
from tenon.dialects.trt.pointwise import ActivationLayer, CastLayer, ElementwiseLayer, UnaryLayer
from tenon.dialects.trt.sliding import ConvolutionLayer, DeconvolutionLayer
from tenon.dialects.types import dims_of
from tenon.lowering.patterns.movement import shuffle_target
from tenon.transforms.driver import rewrite_function
from tenon.transforms.patterns import result_dims

_POINTWISE = (ActivationLayer, CastLayer, ElementwiseLayer, UnaryLayer)


def merge_layers(function: FuncOp) -> None:
    rewrite_function(function, _rewrite)


def _rewrite(op: Operation, builder: TensorBuilder) -> list[Tensor] | None:
    match op:
        case ConvertOp():
            replacement = convert_bytes_in_the_engine(op, builder[op.data])
        case ShuffleLayer():
            replacement = merge_shuffles(op, builder[op.data])
        case _ if isinstance(op, _POINTWISE):
            replacement = stay_planar(op, [builder[operand] for operand in op.operands])
        case _:
            return None
    return None if replacement is None else [replacement]


def convert_bytes_in_the_engine(op: ConvertOp, data: Tensor) -> Tensor | None:
    if U8 not in (data.dtype, op.dtype) or data.rank > MAX_RANK:
        return None
    return data.apply(CastLayer, dtype=F32).apply(CastLayer, dtype=op.dtype)


def stay_planar(op: LayerOp, operands: Sequence[Tensor]) -> Tensor | None:
    """A signal is filtered as an image of one row. An epilogue fuses only in that shape."""
    if not any(map(_is_row_of_image, operands)) or (dims := result_dims(op)) is None:
        return None
    first, *others = (_shuffled(x, (), _as_image(x.dims), ()) for x in operands)
    return _shuffled(first.apply(type(op), *others, **op.plain_properties()), (), dims, ())


def _as_image(dims: Shape) -> Shape:
    return (*dims[:2], 1, *dims[2:])


def _is_row_of_image(signal: Tensor) -> bool:
    shuffle = signal.producer(ShuffleLayer) if signal.rank == 3 else None
    if shuffle is None or shuffle.first_transpose or shuffle.second_transpose:
        return False
    is_fusing = isinstance(shuffle.data.owner, (ConvolutionLayer, DeconvolutionLayer, *_POINTWISE))
    return is_fusing and dims_of(shuffle.data) == _as_image(signal.dims)


def merge_shuffles(op: ShuffleLayer, data: Tensor) -> Tensor | None:
    """One shuffle is a transpose, a reshape and a transpose."""
    if (inner := data.producer(ShuffleLayer)) is None or (dims := result_dims(op)) is None:
        return None
    source = data.builder[inner.data]
    between = _then(inner.second_transpose, op.first_transpose)
    if op.target is None:
        first, second = inner.first_transpose, _then(between, op.second_transpose)
        if inner.target is None:
            first, second = _then(first, second), ()
    elif inner.target is None:
        first, second = _then(inner.first_transpose, between), op.second_transpose
    elif not between:
        first, second = inner.first_transpose, op.second_transpose
    else:
        return None
    return _shuffled(source, first, _undone(dims, second), second)


def _shuffled(data: Tensor, first: Sequence[int], dims: Shape, second: Sequence[int]) -> Tensor:
    transposed = tuple(data.dims[axis] for axis in first) or data.dims
    if transposed == dims:
        order = _then(first, second)
        return data.apply(ShuffleLayer, first_transpose=order) if order else data
    target, copies = shuffle_target(transposed, dims)
    options = {"first_transpose": first, "second_transpose": second}
    return data.apply(
        ShuffleLayer, data.builder.dims(target), zero_is_placeholder=copies, **options
    )


def _then(first: Sequence[int], second: Sequence[int]) -> tuple[int, ...]:
    """One permutation for two. The identity is empty."""
    order = tuple(first[axis] for axis in second) if first and second else tuple(first or second)
    return () if order == tuple(range(len(order))) else order


def _undone(dims: Shape, permutation: Sequence[int]) -> Shape:
    return tuple(dims[permutation.index(axis)] for axis in range(len(permutation))) or dims
