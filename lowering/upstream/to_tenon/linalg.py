"""linalg on tensors. The scalar body is evaluated once, on tensors with an axis for each loop."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.linalg import Linalg, ops
from xdsl.dialects.linalg.abstract_ops import (
    ConvOperation,
    LinalgStructuredOperation,
    PoolingOperation,
)
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
)

from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import BOOL, I32
from tenon.dialects.einsum import einsum
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tenon.binary import ModOp, MulOp
from tenon.dialects.tenon.indexing import GatherNDOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.upstream.converter import TO_TENON, Converter, stacked

_STRUCTURED = [
    op
    for op in Linalg.operations
    if issubclass(op, LinalgStructuredOperation)
    and not issubclass(op, ConvOperation | PoolingOperation)
]
_REDUCTIONS: dict[type[Operation], str] = {
    **dict.fromkeys((arith.AddfOp, arith.AddiOp), "sum"),
    **dict.fromkeys((arith.MulfOp, arith.MuliOp), "prod"),
    **dict.fromkeys((arith.MaximumfOp, arith.MaxSIOp, arith.OrIOp), "max"),
    **dict.fromkeys((arith.MinimumfOp, arith.MinSIOp, arith.AndIOp), "min"),
}


class _Access(NamedTuple):
    tensor: Tensor
    indices: Sequence[AffineExpr]


@TO_TENON.on(*_STRUCTURED)
def structured(
    op: LinalgStructuredOperation, converter: Converter, *operands: Tensor
) -> list[Tensor]:
    maps = [attribute.data for attribute in op.get_indexing_maps()]
    return _loop_nest(converter, op.body.block, operands, maps, len(op.outputs))


@TO_TENON.on(ops.ReduceOp)
def reduce(op: ops.ReduceOp, converter: Converter, data: Tensor, init: Tensor) -> list[Tensor]:
    maps = [AffineMap.identity(data.rank), _without(data.rank, op.dimensions.get_values())]
    return _loop_nest(converter, op.region.block, [data, init], maps, 1)


@TO_TENON.on(ops.BroadcastOp)
def broadcast(op: ops.BroadcastOp, converter: Converter, data: Tensor, init: Tensor) -> Tensor:
    return data.unsqueeze(*op.dimensions.get_values()).broadcast_to(init.dims)


@TO_TENON.on(ops.IndexOp)
def index(op: ops.IndexOp, converter: Converter) -> Tensor:
    return converter.builder.positions(converter.loop_sizes, op.dim.value.data)


def _without(rank: int, axes: Sequence[int]) -> AffineMap:
    return AffineMap(rank, 0, tuple(AffineDimExpr(i) for i in range(rank) if i not in axes))


def _loop_nest(
    converter: Converter,
    body: Block,
    operands: Sequence[Tensor],
    maps: Sequence[AffineMap],
    output_count: int,
) -> list[Tensor]:
    accesses = [_Access(x, indexing.results) for x, indexing in zip(operands, maps, strict=True)]
    sizes: dict[int, Dim] = {}
    for tensor, indices in accesses:
        for size, expression in zip(tensor.dims, indices, strict=True):
            if isinstance(expression, AffineDimExpr):
                known = sizes.setdefault(expression.position, size)
                sizes[expression.position] = size if isinstance(size, int) else known
    converter.loop_sizes = [sizes[loop] for loop in range(maps[0].num_dims)]
    yielded = converter.evaluate(body, [_in_loop_space(converter, *a) for a in accesses])
    assert body.last_op is not None
    outputs = (accesses[-output_count:], body.args[-output_count:], body.last_op.operands, yielded)
    return [_output(converter, *output) for output in zip(*outputs, strict=True)]


def _distinct_loops(indices: Sequence[AffineExpr]) -> list[int] | None:
    loops = [index.position for index in indices if isinstance(index, AffineDimExpr)]
    return loops if len(set(loops)) == len(indices) else None


def _in_loop_space(converter: Converter, tensor: Tensor, indices: Sequence[AffineExpr]) -> Tensor:
    """The element that each iteration reads, with size 1 for the loops that do not move it."""
    sizes = converter.loop_sizes
    for axis in reversed(range(tensor.rank)):
        if isinstance(fixed := indices[axis], AffineConstantExpr):
            tensor = tensor.slice(axis, fixed.value, 1).squeeze(axis)
    moving = [index for index in indices if not isinstance(index, AffineConstantExpr)]
    if (loops := _distinct_loops(moving)) is None:
        columns = [_positions(converter, index) for index in moving]
        return tensor.apply(GatherNDOp, stacked(converter.builder, columns))
    ordered = tensor.transpose(map(loops.index, sorted(loops)))
    return ordered.reshape([size if loop in loops else 1 for loop, size in enumerate(sizes)])


def _positions(converter: Converter, index: AffineExpr) -> Tensor:
    if isinstance(index, AffineDimExpr):
        return converter.builder.positions(converter.loop_sizes, index.position)
    if isinstance(index, AffineConstantExpr):
        return converter.builder.dims([index.value], ())
    assert isinstance(index, AffineBinaryOpExpr)
    lhs, rhs = _positions(converter, index.lhs), _positions(converter, index.rhs)
    match index.kind:
        case AffineBinaryOpKind.Add:
            return lhs + rhs
        case AffineBinaryOpKind.Mul:
            return lhs * rhs
        case AffineBinaryOpKind.Mod:
            return lhs.apply(ModOp, rhs)
        case AffineBinaryOpKind.CeilDiv:
            lhs = lhs + rhs - 1
    return (lhs - lhs.apply(ModOp, rhs)) / rhs


def _output(
    converter: Converter,
    init: _Access,
    accumulator: SSAValue,
    yielded: SSAValue,
    value: Tensor,
) -> Tensor:
    sizes = converter.loop_sizes
    if (loops := _distinct_loops(init.indices)) is None:
        raise UnsupportedError("the output is not indexed by distinct loops")
    if len(loops) == len(sizes):
        return value.broadcast_to(sizes).transpose(loops)
    combiner = yielded.op if isinstance(yielded, OpResult) else None
    if (
        combiner is None
        or type(combiner) not in _REDUCTIONS
        or accumulator not in combiner.operands
        or not accumulator.has_one_use()
    ):
        raise UnsupportedError("the body is no plain reduction")
    (term,) = (converter[operand] for operand in combiner.operands if operand is not accumulator)
    start = init.tensor.reshape([sizes[loop] for loop in loops])
    return _reduced(_REDUCTIONS[type(combiner)], term, start, loops, sizes)


def _reduced(
    kind: str, term: Tensor, start: Tensor, loops: Sequence[int], sizes: Sequence[Dim]
) -> Tensor:
    if term.dtype == BOOL:
        return _reduced(kind, term.cast(I32), start.cast(I32), loops, sizes).cast(BOOL)
    if kind == "sum" and (product := term.producer(MulOp)) and term.dims == tuple(sizes):
        factors = [
            _labelled(term.builder[f].with_rank(len(sizes)), sizes) for f in product.operands
        ]
        moved = {loop for _, labels in factors for loop in labels}
        total = einsum(factors, [loop for loop in loops if loop in moved])
        return start + total.reshape(start.dims)
    others = [loop for loop in range(len(sizes)) if loop not in loops]
    total = term.broadcast_to(sizes).reduce(kind, others).transpose(map(sorted(loops).index, loops))
    combine = {"sum": start.__add__, "prod": start.__mul__, "max": start.maximum}
    return combine.get(kind, start.minimum)(total)


def _labelled(factor: Tensor, sizes: Sequence[Dim]) -> tuple[Tensor, list[int]]:
    loops = [loop for loop, size in enumerate(factor.dims) if size != 1]
    return factor.reshape([sizes[loop] for loop in loops]), loops
