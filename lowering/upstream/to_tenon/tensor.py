"""The tensor dialect."""

from xdsl.dialects import tensor
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation

from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import I64
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tenon.indexing import GatherNDOp, ScatterNDOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.lowering.upstream.converter import (
    TO_TENON,
    Converter,
    element_dtype,
    mixed_dims,
    result_sizes,
    stacked,
)


def _ranked_result(op: Operation) -> TensorType:
    if not isinstance(type := op.results[0].type, TensorType):
        raise UnsupportedError("the result has no rank")
    return type


@TO_TENON.on(tensor.EmptyOp)
def empty(op: tensor.EmptyOp, converter: Converter, *sizes: Tensor) -> Tensor:
    return converter.builder.full(result_sizes(op, sizes), 0, element_dtype(op.tensor.type))


@TO_TENON.on(tensor.SplatOp)
def splat(op: tensor.SplatOp, converter: Converter, value: Tensor, *sizes: Tensor) -> Tensor:
    return value.broadcast_to(result_sizes(op, sizes))


@TO_TENON.on(tensor.FromElementsOp)
def from_elements(op: tensor.FromElementsOp, converter: Converter, *elements: Tensor) -> Tensor:
    flat = converter.builder.concat([element.unsqueeze(0) for element in elements], 0)
    return flat.reshape(_ranked_result(op).get_shape())


@TO_TENON.on(tensor.DimOp)
def dim(op: tensor.DimOp, converter: Converter, data: Tensor, axis: Tensor) -> Tensor:
    return converter.builder.dims(data.dims).gather(axis, 0)


@TO_TENON.on(tensor.CastOp)
def cast(op: tensor.CastOp, converter: Converter, data: Tensor) -> Tensor:
    stated = zip(_ranked_result(op).get_shape(), data.dims, strict=True)
    return data.reshape([known if size < 0 else size for size, known in stated])


@TO_TENON.on(tensor.ReshapeOp)
def reshape(op: tensor.ReshapeOp, converter: Converter, data: Tensor, shape: Tensor) -> Tensor:
    _ranked_result(op)
    return data.apply(DynamicReshapeOp, shape.cast(I64), allowzero=True)


@TO_TENON.on(tensor.CollapseShapeOp)
def collapse_shape(op: tensor.CollapseShapeOp, converter: Converter, data: Tensor) -> Tensor:
    groups = op.reassociation.data
    return data.reshape([volume(data.dims[axis.value.data] for axis in g) for g in groups])


@TO_TENON.on(tensor.ExpandShapeOp)
def expand_shape(
    op: tensor.ExpandShapeOp, converter: Converter, data: Tensor, *sizes: Tensor
) -> Tensor:
    return data.reshape(mixed_dims(op.static_output_shape, sizes))


@TO_TENON.on(tensor.ConcatOp)
def concat(op: tensor.ConcatOp, converter: Converter, *parts: Tensor) -> Tensor:
    return converter.builder.concat(parts, op.dim.value.data)


@TO_TENON.on(tensor.ExtractOp)
def extract(op: tensor.ExtractOp, converter: Converter, data: Tensor, *indices: Tensor) -> Tensor:
    return data.apply(GatherNDOp, stacked(converter.builder, indices)) if indices else data


@TO_TENON.on(tensor.InsertOp)
def insert(
    op: tensor.InsertOp, converter: Converter, value: Tensor, data: Tensor, *indices: Tensor
) -> Tensor:
    return data.apply(ScatterNDOp, stacked(converter.builder, indices), value) if indices else value


def _windows(
    op: tensor.ExtractSliceOp | tensor.InsertSliceOp, converter: Converter
) -> list[tuple[Dim, Dim, Dim]]:
    """The start, size and step for each axis."""
    starts, sizes, steps = (
        mixed_dims(static, (converter[value] for value in dynamic))
        for static, dynamic in (
            (op.static_offsets, op.offsets),
            (op.static_sizes, op.sizes),
            (op.static_strides, op.strides),
        )
    )
    return list(zip(starts, sizes, steps, strict=True))


@TO_TENON.on(tensor.ExtractSliceOp)
def extract_slice(
    op: tensor.ExtractSliceOp, converter: Converter, data: Tensor, *bounds: Tensor
) -> Tensor:
    for axis, window in enumerate(_windows(op, converter)):
        data = data.slice(axis, *window)
    # The result may lack some of the axes of size 1.
    others = iter([size for size in data.dims if size != 1])
    return data.reshape([1 if n == 1 else next(others, 1) for n in _ranked_result(op).get_shape()])


@TO_TENON.on(tensor.InsertSliceOp)
def insert_slice(
    op: tensor.InsertSliceOp, converter: Converter, part: Tensor, data: Tensor, *bounds: Tensor
) -> Tensor:
    builder, windows = converter.builder, _windows(op, converter)
    if not windows:
        return part
    sizes = [size for _, size, _ in windows]
    columns = [
        builder.positions(sizes, axis) * step + start
        for axis, (start, _, step) in enumerate(windows)
    ]
    return data.apply(ScatterNDOp, stacked(builder, columns), part.reshape(sizes))


@TO_TENON.on(tensor.PadOp)
def pad(op: tensor.PadOp, converter: Converter, data: Tensor, *widths: Tensor) -> Tensor:
    if any(index.first_use for index in op.region.block.args):
        raise UnsupportedError("the padding depends on the position")
    (value,) = converter.evaluate(op.region.block, [converter.builder.dims([0], ())] * data.rank)
    low = mixed_dims(op.static_low, (converter[width] for width in op.low))
    high = mixed_dims(op.static_high, (converter[width] for width in op.high))
    for axis, (before, after) in enumerate(zip(low, high, strict=True)):
        data = data.pad(axis, before, after, value)
    return data
