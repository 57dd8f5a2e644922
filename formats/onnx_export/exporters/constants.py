"""Constants, and the arithmetic of dims."""

from collections.abc import Sequence
from functools import reduce
from itertools import groupby

from tenon.dialects.dims import Dim, Read, can_equal
from tenon.dialects.dims.arithmetic import at_most
from tenon.dialects.dims.expr import Atom, Call, as_atom
from tenon.dialects.dtypes import I64
from tenon.dialects.tenon.constants import ConstantOp, DimsOp, WeightOp, wrapped_integers
from tenon.dialects.tenon.shapes import IotaOp, ShapeOfOp, SizeOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_export.graph import Value
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter


@EXPORTERS.on(ConstantOp)
def export_constant(op: ConstantOp, graph: GraphWriter) -> Value:
    return graph.initializer(op.data)


@EXPORTERS.on(WeightOp)
def export_weight(op: WeightOp, graph: GraphWriter) -> Value:
    return graph.initializer(op.data, op.label)


@EXPORTERS.on(ShapeOfOp)
def export_shape_of(op: ShapeOfOp, graph: GraphWriter, data: Tensor) -> Value:
    return graph.node("Shape", data)


@EXPORTERS.on(SizeOp)
def export_size(op: SizeOp, graph: GraphWriter, data: Tensor) -> Value:
    return graph.cast(graph.node("Size", data), op.dtype)


@EXPORTERS.on(IotaOp)
def export_iota(op: IotaOp, graph: GraphWriter, length: Tensor) -> Value:
    return graph.node("Range", 0, length.cast(I64).reshape([]), 1)


@EXPORTERS.on(DimsOp)
def export_dims(op: DimsOp, graph: GraphWriter, *sources: Tensor) -> Value:
    vector = _DimsWriter(graph, sources).vector(op.values)
    shaped = vector if len(op.shape) == 1 else graph.node("Reshape", vector, op.shape, allowzero=1)
    return graph.cast(shaped, op.dtype)


class _DimsWriter:
    """Computes each dim as an i64 vector of one element."""

    def __init__(self, graph: GraphWriter, sources: Sequence[Tensor]) -> None:
        self.graph, self.sources = graph, sources

    def vector(self, dims: Sequence[Dim]) -> Value:
        parts = [self._run(list(run)) for _, run in groupby(dims, _run_key)] or [self._run([])]
        return parts[0] if len(parts) == 1 else self.graph.node("Concat", *parts, axis=0)

    def _run(self, dims: list[Dim]) -> Value:
        if all(isinstance(dim, int) for dim in dims):
            return self.graph.value(wrapped_integers(dims, (len(dims),)))
        reads = [atom for dim in dims if isinstance(atom := as_atom(dim), Read)]
        return self._read(reads) if reads else self._dim(dims[0])

    def _read(self, reads: Sequence[Read]) -> Value:
        first, indices = reads[0], [read.index for read in reads]
        assert isinstance(first.source, int)
        source, end = self.sources[first.source], first.index + len(reads)
        if first.kind == "element":
            flat = source if source.rank == 1 else self.graph.node("Reshape", source, [-1])
            return self.graph.node("Gather", self.graph.cast(flat, I64), indices)
        if indices == list(range(first.index, end)):
            return self.graph.node("Shape", source, start=first.index, end=end)
        return self.graph.node("Gather", self.graph.node("Shape", source), indices)

    def _dim(self, dim: Dim) -> Value:
        if isinstance(dim, int):
            return self._run([dim])
        terms = []
        for monomial, coefficient in dim.terms:
            number = [self._dim(coefficient)] if coefficient != 1 or not monomial else []
            terms.append(self._chain("Mul", *map(self._atom, monomial), *number))
        return self._chain("Add", *terms)

    def _atom(self, atom: Atom) -> Value:
        if isinstance(atom, Read):
            return self._read([atom])
        assert isinstance(atom, Call)
        first, second, *rest = arguments = list(map(self._dim, atom.arguments))
        match atom.function:
            case "min" | "max":
                return self.graph.node(atom.function.title(), *arguments)
            case "if_less":
                return self.graph.node("Where", self._chain("Less", first, second), *rest)
            case "broadcast":
                return reduce(lambda size, other: self._unless(size, 1, other), arguments)
        if can_equal(atom.arguments[1], 0):
            second = self._unless(second, 0, self._dim(1))
        if atom.function == "mod":
            return self._chain("Mod", first, second)
        if not all(at_most(0, argument) for argument in atom.arguments):
            # Div rounds toward zero, so it gets a multiple of the divisor.
            first = self._chain("Sub", first, self._chain("Mod", first, second))
        return self._chain("Div", first, second)

    def _unless(self, value: Value, special: int, instead: Value) -> Value:
        is_special = self._chain("Equal", value, self._dim(special))
        return self.graph.node("Where", is_special, instead, value)

    def _chain(self, op_type: str, *values: Value) -> Value:
        return reduce(lambda lhs, rhs: self.graph.node(op_type, lhs, rhs), values)


def _run_key(dim: Dim) -> object:
    """Equal for neighbours that one node can give: numbers, or reads of the same tensor."""
    if isinstance(atom := as_atom(dim), Read):
        return atom.kind, atom.source
    return None if isinstance(dim, int) else object()
