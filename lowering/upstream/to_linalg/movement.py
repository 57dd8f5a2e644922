"""Ops that move elements."""

from xdsl.dialects import tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import SSAValue

from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import I64
from tenon.dialects.tenon import indexing, movement, reshapes
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.binary import AddOp, MaxOp, MinOp, MulOp, SubOp
from tenon.dialects.tenon.broadcasts import BroadcastToOp
from tenon.dialects.tenon.shapes import IotaOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.upstream import scalars
from tenon.lowering.upstream.linalg_conversion import TO_LINALG
from tenon.lowering.upstream.loops import (
    emitting,
    empty,
    generic,
    iterate,
    size,
    stretched,
    tabulate,
)
from tenon.lowering.upstream.scalars import extract, number
from tenon.transforms.editing import has_fixed_type


@TO_LINALG.on(StopGradientOp)
def pass_through(op: StopGradientOp, x: Tensor) -> Tensor:
    return x


@TO_LINALG.on(movement.IdentityOp)
def identity(op: movement.IdentityOp, x: Tensor) -> Tensor:
    if x.value.type == op.result.type or not has_fixed_type(op.result):
        return x
    with emitting(x.builder):
        cast = tensor.CastOp(x.value, op.result.type)  # type: ignore[arg-type]
    return x.builder[cast.dest]


@TO_LINALG.on(reshapes.ReshapeOp, reshapes.DynamicReshapeOp, reshapes.ReshapeLikeOp)
def reshape(op: reshapes.AnyReshapeOp, x: Tensor, *others: Tensor) -> Tensor:
    builder, (spec,) = x.builder, op.infer()
    shape = builder.dims(spec.dims)
    with emitting(builder):
        reshaped = tensor.ReshapeOp(x.value, shape.value, builder.type_for(spec))
    return builder[reshaped.result]


@TO_LINALG.on(movement.TransposeOp)
def transpose(op: movement.TransposeOp, x: Tensor) -> Tensor:
    with emitting(x.builder):
        init, permutation = empty(x.builder, *op.infer()), op.properties["permutation"]
        transposed = linalg.TransposeOp(x.value, init, permutation, init.type)
    return x.builder[transposed.results[0]]


@TO_LINALG.on(BroadcastToOp)
def broadcast_to(op: BroadcastToOp, x: Tensor, shape: Tensor) -> Tensor:
    builder, (spec,) = x.builder, op.infer()
    if access := stretched(x, spec.dims):
        return generic(builder, [access], spec, lambda element: element)

    def element(*at: SSAValue) -> SSAValue:
        pairs = zip(at[len(at) - x.rank :], x.dims, strict=True)
        return extract(x.value, *(scalars.apply(MinOp, i, size(builder, n - 1)) for i, n in pairs))

    return tabulate(builder, *spec, element)


@TO_LINALG.on(IotaOp)
def iota(op: IotaOp, length: Tensor) -> Tensor:
    builder, (spec,) = length.builder, op.infer()
    with emitting(builder):
        result = iterate(
            [size(builder, spec.dims[0])],
            empty(builder, spec),
            lambda vector, i: tensor.InsertOp(scalars.cast(i, I64), vector, i).result,
        )
    return builder[result]


@TO_LINALG.on(movement.SliceOp)
def strided_slice(op: movement.SliceOp, x: Tensor, window: Tensor) -> Tensor:
    start, count, step = op.bounds()
    return x.gather(x.builder.iota(count) * step + start, op.axis)


@TO_LINALG.on(movement.ConcatOp)
def concat(op: movement.ConcatOp, *parts: Tensor) -> Tensor:
    builder, axis, half = parts[0].builder, op.axis, len(parts) // 2
    if not half:
        return parts[0]
    head, tail = builder.concat(parts[:half], axis), builder.concat(parts[half:], axis)

    def element(*at: SSAValue) -> SSAValue:
        split = size(builder, head.dims[axis])
        further = (*at[:axis], scalars.apply(SubOp, at[axis], split), *at[axis + 1 :])
        return scalars.branch(
            scalars.less(at[axis], split),
            lambda: extract(head.value, *at),
            lambda: extract(tail.value, *further),
        )

    return tabulate(builder, *op.infer()[0], element)


def _position(indices: Tensor, at: tuple[SSAValue, ...], length: Dim) -> SSAValue:
    """The index that is stored at this place, where a negative one counts from the end."""
    index = scalars.as_index(extract(indices.value, *at))
    wrapped = scalars.apply(AddOp, index, size(indices.builder, length))
    return scalars.select(scalars.less(index, number(0)), wrapped, index)


def _tuple_position(x: Tensor, indices: Tensor, at: tuple[SSAValue, ...]) -> list[SSAValue]:
    """Where in `x` this element of a `gather_nd` lies."""
    batch, depth = at[: indices.rank - 1], x.rank - (len(at) - indices.rank + 1)
    leading = (_position(indices, (*batch, number(k)), x.dims[k]) for k in range(depth))
    return [*leading, *at[len(batch) :]]


@TO_LINALG.on(indexing.GatherOp, indexing.GatherElementsOp)
def gather(op: indexing.GatherOp | indexing.GatherElementsOp, x: Tensor, indices: Tensor) -> Tensor:
    takes_slices = isinstance(op, indexing.GatherOp)
    start, stop = op.axis, op.axis + (indices.rank if takes_slices else 1)

    def element(*at: SSAValue) -> SSAValue:
        index = _position(indices, at[start:stop] if takes_slices else at, x.dims[start])
        return extract(x.value, *at[:start], index, *at[stop:])

    return tabulate(x.builder, *op.infer()[0], element)


@TO_LINALG.on(indexing.GatherNDOp)
def gather_nd(op: indexing.GatherNDOp, x: Tensor, indices: Tensor) -> Tensor:
    return tabulate(
        x.builder, *op.infer()[0], lambda *at: extract(x.value, *_tuple_position(x, indices, at))
    )


_COMBINERS = {"add": AddOp, "mul": MulOp, "max": MaxOp, "min": MinOp}


@TO_LINALG.on(indexing.ScatterNDOp)
def scatter_nd(op: indexing.ScatterNDOp, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    def write(current: SSAValue, *at: SSAValue) -> SSAValue:
        position, value = _tuple_position(x, indices, at), extract(updates.value, *at)
        if op.reduction in _COMBINERS:
            value = scalars.apply(_COMBINERS[op.reduction], extract(current, *position), value)
        return tensor.InsertOp(value, current, position).result

    with emitting(x.builder):
        result = iterate([size(x.builder, dim) for dim in updates.dims], x.value, write)
    return x.builder[result]
