"""Ops that move elements, or give them another shape."""

from tenon.dialects.builder import is_computable
from tenon.dialects.dims import Dim, at_most, can_equal, if_less
from tenon.dialects.reshape_targets import COPY, INFER
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.broadcasts import BroadcastToLikeOp, BroadcastToOp
from tenon.dialects.tenon.movement import ConcatOp, IdentityOp, SliceOp, TransposeOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp, DynamicReshapeOp, ReshapeLikeOp, ReshapeOp
from tenon.dialects.tensor import Tensor, static_target
from tenon.dialects.types import static_shape
from tenon.formats.onnx_export.graph import Value
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter, Source
from tenon.formats.onnx_marks import STOP_GRADIENT

_BEFORE_THE_FIRST = -(2**63)


@EXPORTERS.on(IdentityOp)
def export_identity(op: IdentityOp, graph: GraphWriter, data: Tensor) -> Tensor:
    return data


@EXPORTERS.on(StopGradientOp)
def export_stop_gradient(op: StopGradientOp, graph: GraphWriter, data: Tensor) -> Value:
    return graph.marked(data, STOP_GRADIENT)


@EXPORTERS.on(TransposeOp)
def export_transpose(op: TransposeOp, graph: GraphWriter, data: Tensor) -> Source:
    return graph.node("Transpose", data, perm=op.permutation) if op.permutation else data


@EXPORTERS.on(ConcatOp)
def export_concat(op: ConcatOp, graph: GraphWriter, *parts: Tensor) -> Value:
    return graph.node("Concat", *parts, axis=op.axis)


@EXPORTERS.on(SliceOp)
def export_slice(op: SliceOp, graph: GraphWriter, data: Tensor, window: Tensor) -> Source:
    start, size, step = op.bounds()
    if can_equal(step, 0):
        return data.gather(graph.builder.iota(size) * step + start, op.axis)
    end: Dim = start + size * step
    if not at_most(1, step):
        # A negative end would count from the back.
        end = _BEFORE_THE_FIRST if at_most(end, -1) else if_less(end, 0, _BEFORE_THE_FIRST, end)
    elif at_most(data.dims[op.axis], end):
        end = -_BEFORE_THE_FIRST - 1
    starts, ends, steps = (graph.builder.dims([bound]) for bound in (start, end, step))
    return graph.node("Slice", data, starts, ends, [op.axis], None if step == 1 else steps)


@EXPORTERS.on(BroadcastToOp)
def export_broadcast(op: BroadcastToOp, graph: GraphWriter, data: Tensor, shape: Tensor) -> Value:
    return graph.node("Expand", data, shape)


@EXPORTERS.on(BroadcastToLikeOp)
def export_broadcast_like(
    op: BroadcastToLikeOp, graph: GraphWriter, data: Tensor, like: Tensor
) -> Tensor:
    return data.broadcast_to(like.dims)


@EXPORTERS.on(ReshapeOp, DynamicReshapeOp, ReshapeLikeOp)
def export_reshape(op: AnyReshapeOp, graph: GraphWriter, data: Tensor, *others: Tensor) -> Source:
    dims = op.infer()[0].dims
    if not is_computable(dims):
        assert isinstance(op, DynamicReshapeOp)
        return graph.node("Reshape", data, *others, allowzero=op.allowzero)
    if dims == data.dims:
        return data
    if static_shape(dims) is None:
        if (axes := _added_ones(data.dims, dims)) is not None:
            return graph.node("Unsqueeze", data, axes)
        if (axes := _added_ones(dims, data.dims)) is not None:
            return graph.node("Squeeze", data, axes)
    target = static_target(data.dims, dims)
    # ONNX cannot solve for -1 beside a copied axis that turns out empty.
    if target is None or (INFER in target and COPY in target):
        return graph.node("Reshape", data, graph.builder.dims(dims), allowzero=1)
    return graph.node("Reshape", data, target, allowzero=1 if 0 in dims else None)


def _added_ones(fewer: tuple[Dim, ...], more: tuple[Dim, ...]) -> list[int] | None:
    """The axes of size 1 that make one shape from the other, if nothing else differs."""
    added: list[int] = []
    for axis, size in enumerate(more):
        if fewer[axis - len(added) :][:1] != (size,):
            added.append(axis)
    is_all = len(more) - len(added) == len(fewer) and all(more[axis] == 1 for axis in added)
    return added if is_all else None
