"""Shape arithmetic becomes `tenon.dims`, which keeps no inner tensor alive for its shape alone."""

from xdsl.ir import SSAValue

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, Read, Symbol, substitute
from tenon.dialects.dims.expr import complexity
from tenon.dialects.dims.ranges import Ranges
from tenon.dialects.folding import MAX_VALUE_COMPLEXITY
from tenon.dialects.tenon.constants import DimsOp, elements_of
from tenon.dialects.tenon.shapes import ShapeOfOp, SizeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.transforms.patterns import CANONICAL


@CANONICAL.on(ShapeOfOp)
def shape_of_to_dims(op: ShapeOfOp, data: Tensor) -> Tensor:
    return data.builder.dims(data.dims)


@CANONICAL.on(SizeOp)
def size_to_dims(op: SizeOp, data: Tensor) -> Tensor:
    return data.builder.scalar(volume(data.dims), op.dtype)


@CANONICAL.on(DimsOp)
def read_dims_at_their_source(op: DimsOp, *sources: Tensor) -> Tensor | None:
    def look_through(leaf: Symbol | Read) -> Dim | None:
        if isinstance(leaf, Read) and leaf.kind == "element" and isinstance(leaf.source, SSAValue):
            return (elements_of(leaf.source) or ())[leaf.index]
        return None

    values = [substitute(value, look_through) for value in op.symbolic_elements()]
    if any(complexity(value) > MAX_VALUE_COMPLEXITY for value in values):
        return None
    rebuilt = sources[0].builder.dims(values, op.shape, op.dtype)
    twin = rebuilt.producer(DimsOp)
    is_same = twin and twin.values == op.values and tuple(twin.sources) == tuple(op.sources)
    return None if is_same else rebuilt


def narrow_dims(op: DimsOp, builder: TensorBuilder, ranges: Ranges) -> Tensor | None:
    """Decides the extrema and comparisons that the ranges of the dims decide."""
    values = op.symbolic_elements()
    narrowed = tuple(map(ranges.simplify, values))
    return None if narrowed == values else builder.dims(narrowed, op.shape, op.dtype)
