"""Reductions, products, and the ops that are made of them."""

from xdsl.dialects.linalg import ops as linalg

from tenon.dialects.base import TensorOp
from tenon.dialects.decompositions import DECOMPOSITIONS
from tenon.dialects.dtypes import extremes
from tenon.dialects.spatial import expansions, sliding
from tenon.dialects.tenon.binary import AddOp, MaxOp, MinOp, MulOp
from tenon.dialects.tenon.convolution import ConvOp, ConvTransposeOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.normalization import LayerNormOp, SoftmaxOp
from tenon.dialects.tenon.reductions import CumSumOp, ReduceOp
from tenon.dialects.tenon.windows import FoldOp, PoolOp, UnfoldOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.lowering.upstream import scalars
from tenon.lowering.upstream.linalg_conversion import TO_LINALG
from tenon.lowering.upstream.loops import Access, emitting, filled, generic, stretched


@TO_LINALG.on(ReduceOp)
def reduce(op: ReduceOp, x: Tensor) -> Tensor:
    (spec,) = op.infer()
    if op.keepdims:
        return x.reduce(op.kind, op.axes).reshape(spec.dims)
    if op.kind == "mean":
        return x.sum(op.axes) / volume(x.dims[axis] for axis in op.axes)
    lowest, highest = extremes(x.dtype)
    combiner, initial = {
        "sum": (AddOp, 0),
        "prod": (MulOp, 1),
        "max": (MaxOp, lowest),
        "min": (MinOp, highest),
    }[op.kind]
    order = sorted(range(x.rank), key=lambda axis: axis in op.axes)
    access = (x, [order.index(axis) for axis in range(x.rank)])
    return generic(x.builder, [access], spec, lambda *pair: scalars.apply(combiner, *pair), initial)


@TO_LINALG.on(MatMulOp)
def matmul(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> Tensor:
    builder, (spec,) = lhs.builder, op.infer()
    if len(spec.dims) == 2 and not op.transpose_lhs and not op.transpose_rhs:
        with emitting(builder):
            zeros = filled(builder, spec, 0)
            product = linalg.MatmulOp([lhs.value, rhs.value], [zeros], [zeros.type])
        return builder[product.results[0]]
    *batch, _, _ = spec.dims
    row, column, inner = range(len(batch), len(batch) + 3)

    def access(x: Tensor, loops: list[int], transposed: bool) -> Access:
        dims = (*batch, *x.dims[-2:])
        x, stretching = stretched(x, dims) or (x.broadcast_to(dims), range(len(dims)))
        return x, [*stretching[:-2], *(loops[::-1] if transposed else loops)]

    return generic(
        builder,
        [
            access(lhs, [row, inner], op.transpose_lhs),
            access(rhs, [inner, column], op.transpose_rhs),
        ],
        spec,
        lambda x, y, total: scalars.apply(AddOp, total, scalars.apply(MulOp, x, y)),
        initial=0,
    )


@TO_LINALG.on(CumSumOp)
def cumsum(op: CumSumOp, x: Tensor) -> Tensor:
    terms = x.unsqueeze(op.axis)
    pairs = [*x.dims[: op.axis + 1], *x.dims[op.axis :]]
    sum_at, term_at = (x.builder.positions(pairs, op.axis + i) for i in (0, 1))
    distance = term_at - sum_at if op.reverse else sum_at - term_at
    return (distance > op.exclusive - 1).where(terms, 0).sum([op.axis + 1])


@TO_LINALG.on(*DECOMPOSITIONS)
def decompose(op: TensorOp, *operands: Tensor) -> Tensor:
    return DECOMPOSITIONS[type(op)](op, *operands)


@TO_LINALG.on(SoftmaxOp)
def softmax(op: SoftmaxOp, x: Tensor) -> Tensor:
    powers = (x - x.reduce("max", [op.axis], keepdims=True)).exp()
    return powers / powers.sum([op.axis], keepdims=True)


@TO_LINALG.on(LayerNormOp)
def layer_norm(op: LayerNormOp, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    centred = x - x.mean(op.axes, keepdims=True)
    variance = (centred * centred).mean(op.axes, keepdims=True)
    return centred / (variance + op.epsilon).sqrt() * scale + bias


@TO_LINALG.on(ConvOp)
def conv(op: ConvOp, x: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    return sliding.biased(expansions.conv(x, kernel, op.window(kernel.dims[2:]), op.groups), bias)


@TO_LINALG.on(ConvTransposeOp)
def conv_transpose(
    op: ConvTransposeOp, x: Tensor, kernel: Tensor, sizes: Tensor, bias: Tensor | None = None
) -> Tensor:
    window = op.window(kernel.dims[2:])
    spread = expansions.conv_transpose(x, kernel, window, sizes.elements or (), op.groups)
    return sliding.biased(spread, bias)


@TO_LINALG.on(PoolOp)
def pool(op: PoolOp, x: Tensor, kernel: Tensor) -> Tensor:
    return expansions.pool(x, op.window(kernel.elements or ()), op.kind)


@TO_LINALG.on(UnfoldOp)
def unfold(op: UnfoldOp, x: Tensor, kernel: Tensor) -> Tensor:
    return expansions.unfold(x, op.window(kernel.elements or ()))


@TO_LINALG.on(FoldOp)
def fold(op: FoldOp, x: Tensor, sizes: Tensor) -> Tensor:
    dims = sizes.elements or ()
    return expansions.fold(x, op.window(x.dims[2 : 2 + len(dims)]), dims)
