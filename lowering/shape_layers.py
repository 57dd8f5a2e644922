"""The last step of lowering: dims become shape layers, and constants become constant layers."""

from collections.abc import Sequence
from functools import cache, partial, reduce
from itertools import groupby

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, Expr, Read, can_equal
from tenon.dialects.dims.expr import Atom, Call, as_atom
from tenon.dialects.dtypes import I64, DType
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.layer import fits_a_layer
from tenon.dialects.trt.movement import (
    ConcatenationLayer,
    ConstantLayer,
    ShapeLayer,
    ShuffleLayer,
    SliceLayer,
)
from tenon.dialects.trt.pointwise import CastLayer, ElementwiseLayer, SelectLayer
from tenon.dialects.types import spec_of, volume
from tenon.lowering.builder_faults import hoist_work_on_sizes, scopes_in
from tenon.transforms.driver import rewrite_function


def lower_shapes_and_constants(function: FuncOp) -> None:
    scopes = scopes_in(function)
    for scope in scopes:
        hoist_work_on_sizes(scope)
    # The builder crashes where a branch or a loop reads a size that a select layer gave.
    lower = partial(_lower, not scopes)
    # The types keep their names, which could no longer be inferred from the shape layers.
    rewrite_function(function, lower, infer_types=False)


def _lower(may_select: bool, op: Operation, builder: TensorBuilder) -> list[Tensor] | None:
    if isinstance(op, DimsOp):
        sources = [builder[source] for source in op.sources]
        return [_ShapeArithmetic(builder, sources, may_select).tensor(op)]
    if isinstance(op, DataOp) and not isinstance(op, ConstantLayer):
        # One that no layer can hold is read only by ops that stay on the host.
        fits = fits_a_layer(spec_of(op.result), ConstantLayer.DTYPES)
        return [builder.emit(ConstantLayer, data=op.data)] if fits else None
    return None


class _ShapeArithmetic:
    """Computes each dim as an i64 vector of one element."""

    def __init__(self, builder: TensorBuilder, sources: Sequence[Tensor], may_select: bool) -> None:
        self.builder, self.sources, self.may_select = builder, sources, may_select
        self._dim, self._atom = cache(self._new_dim), cache(self._new_atom)

    def tensor(self, op: DimsOp) -> Tensor:
        parts = [self._part(list(run)) for _, run in groupby(enumerate(op.values), _run_key)]
        vector = (
            parts[0] if len(parts) == 1 else self.builder.emit(ConcatenationLayer, *parts, axis=0)
        )
        return self._as(vector, op.shape, op.dtype)

    def _as(self, tensor: Tensor, shape: Sequence[Dim], dtype: DType) -> Tensor:
        if tensor.dims != tuple(shape):
            tensor = tensor.apply(ShuffleLayer, self.builder.dims(shape))
        return tensor if tensor.dtype == dtype else tensor.apply(CastLayer, dtype=dtype)

    def _part(self, run: list[tuple[int, Dim]]) -> Tensor:
        first = run[0][1]
        if isinstance(first, int):
            return self.builder.dims(dim for _, dim in run)
        atom = as_atom(first)
        return self._read(atom, len(run)) if isinstance(atom, Read) else self._dim(first)

    def _read(self, read: Read, count: int) -> Tensor:
        assert isinstance(read.source, int)
        source = self.sources[read.source]
        if read.kind == "dim":
            vector = source.apply(ShapeLayer)
        else:
            vector = self._as(source, [volume(source.dims)], I64)
        if vector.dims == (count,):
            return vector
        return vector.apply(SliceLayer, *(self.builder.dims([n]) for n in (read.index, count, 1)))

    def _new_dim(self, dim: Dim) -> Tensor:
        if isinstance(dim, int):
            return self.builder.dims([dim])
        added, subtracted = list[Tensor](), list[Tensor]()
        for monomial, coefficient in dim.terms:
            number = [self._dim(coefficient)] if abs(coefficient) != 1 or not monomial else []
            term = _combine("PROD", *map(self._atom, monomial), *number)
            (subtracted if coefficient == -1 and monomial else added).append(term)
        return _combine("SUB", _combine("SUM", *added or [self._dim(0)]), *subtracted)

    def _new_atom(self, atom: Atom) -> Tensor:
        if isinstance(atom, Read):
            return self._read(atom, 1)
        assert isinstance(atom, Call)
        first, second, *rest = arguments = list(map(self._dim, atom.arguments))
        match atom.function:
            case "min" | "max":
                return _combine(atom.function.upper(), *arguments)
            case "if_less":
                return self._choose(_combine("LESS", first, second), *rest)
            case "broadcast":
                return reduce(lambda size, other: self._unless(size, 1, other), arguments)
        if can_equal(atom.arguments[1], 0):
            second = self._unless(second, 0, self._dim(1))
        quotient = _combine("FLOOR_DIV", first, second)
        if atom.function == "floordiv":
            return quotient
        return _combine("SUB", first, _combine("PROD", quotient, second))

    def _unless(self, value: Tensor, special: int, instead: Tensor) -> Tensor:
        return self._choose(_combine("EQUAL", value, self._dim(special)), instead, value)

    def _choose(self, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
        if self.may_select:
            return condition.apply(SelectLayer, then, otherwise)
        holds = condition.apply(CastLayer, dtype=I64)
        fails = _combine("SUB", self._dim(1), holds)
        return _combine("SUM", _combine("PROD", holds, then), _combine("PROD", fails, otherwise))


def _combine(operation: str, *tensors: Tensor) -> Tensor:
    return reduce(lambda lhs, rhs: lhs.apply(ElementwiseLayer, rhs, operation=operation), tensors)


def _run_key(entry: tuple[int, Dim]) -> object:
    """Equal for neighbours that one layer can give: numbers, or reads that follow each other."""
    position, dim = entry
    if isinstance(atom := as_atom(dim), Read):
        return atom.kind, atom.source, atom.index - position
    return position if isinstance(dim, Expr) else None
