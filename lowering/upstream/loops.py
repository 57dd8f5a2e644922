"""Builds linalg and scf loops over tensors, in the forms that xDSL's interpreter runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import TypeAlias

import numpy as np
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, scf, tensor
from xdsl.dialects.builtin import AffineMapAttr
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Block, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, Read, Shape, Symbol
from tenon.dialects.dims.expr import Atom, Call
from tenon.dialects.dtypes import BOOL, I64, DType, to_element_type
from tenon.dialects.tenon.binary import AddOp, MaxOp, MinOp, MulOp, SubOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import Spec, dims_of, static_shape
from tenon.lowering.upstream import scalars
from tenon.lowering.upstream.scalars import INDEX, number, select

Access: TypeAlias = tuple[Tensor, Sequence[int | None]]
"""A tensor, and the loop that runs along each of its axes. With None, it is read at 0."""


@contextmanager
def emitting(builder: TensorBuilder) -> Iterator[None]:
    """Upstream ops that are made inside go to the builder's place."""
    with ImplicitBuilder(block := Block()):
        yield
    for op in list(block.ops):
        op.detach()
        op.location = builder.location
        builder.insert(op)


def size(builder: TensorBuilder, dim: Dim) -> SSAValue:
    """The dim as an `index`."""
    if isinstance(dim, int):
        return number(dim)
    terms = []
    for monomial, coefficient in dim.terms:
        factor = [number(coefficient)] if coefficient != 1 or not monomial else []
        terms.append(scalars.fold(MulOp, *(_atom(builder, atom) for atom in monomial), *factor))
    return scalars.fold(AddOp, *terms)


def _atom(builder: TensorBuilder, atom: Atom) -> SSAValue:
    if isinstance(atom, Symbol):
        atom = Read("dim", *builder.scope.witness(atom.name, builder.point))
    if isinstance(atom, Read):
        source = atom.source
        assert isinstance(source, SSAValue)
        if atom.kind == "dim":
            return tensor.DimOp(source, number(atom.index)).result
        position = np.unravel_index(atom.index, static_shape(dims_of(source)) or ())
        element = scalars.extract(source, *(number(int(i)) for i in position))
        is_boolean = element.type == to_element_type(BOOL)
        return scalars.as_index(scalars.cast(element, I64) if is_boolean else element)
    assert isinstance(atom, Call)
    first, second, *rest = arguments = [size(builder, dim) for dim in atom.arguments]
    match atom.function:
        case "min" | "max":
            return scalars.fold(MinOp if atom.function == "min" else MaxOp, *arguments)
        case "if_less":
            return select(scalars.less(first, second), *rest)
        case "broadcast":
            return reduce(lambda a, b: select(scalars.equal(a, number(1)), b, a), arguments)
    divisor = select(scalars.equal(second, number(0)), number(1), second)
    quotient = arith.FloorDivSIOp(first, divisor).result
    if atom.function == "floordiv":
        return quotient
    return scalars.apply(SubOp, first, scalars.apply(MulOp, quotient, divisor))


def empty(builder: TensorBuilder, spec: Spec) -> SSAValue:
    sizes = [size(builder, dim) for dim in spec.dims if not isinstance(dim, int)]
    return tensor.EmptyOp(sizes, builder.type_for(spec)).tensor


def filled(builder: TensorBuilder, spec: Spec, value: float) -> SSAValue:
    scalar, destination = number(value, to_element_type(spec.dtype)), empty(builder, spec)
    return linalg.FillOp([scalar], [destination], [destination.type]).results[0]


def generic(
    builder: TensorBuilder,
    inputs: Sequence[Access],
    spec: Spec,
    body: Callable[..., SSAValue],
    initial: float | None = None,
) -> Tensor:
    """The first loops run along the result. With `initial`, `body` also takes what is there."""
    rank = len(spec.dims)
    axes = [*(loops for _, loops in inputs), range(rank)]
    count = max((loop + 1 for loops in axes for loop in loops if loop is not None), default=0)
    block = Block(arg_types=map(to_element_type, [*(x.dtype for x, _ in inputs), spec.dtype]))
    with emitting(builder):
        result = empty(builder, spec) if initial is None else filled(builder, spec, initial)
        with ImplicitBuilder(block):
            linalg.YieldOp(body(*(block.args[:-1] if initial is None else block.args)))
        kinds = [IteratorTypeAttr.parallel()] * rank
        op = linalg.GenericOp(
            [x.value for x, _ in inputs],
            [result],
            Region(block),
            [AffineMapAttr(AffineMap(count, 0, tuple(map(_affine, loops)))) for loops in axes],
            kinds + [IteratorTypeAttr.reduction()] * (count - rank),
            [result.type],
        )
    return builder[op.results[0]]


def _affine(loop: int | None) -> AffineExpr:
    return AffineExpr.constant(0) if loop is None else AffineExpr.dimension(loop)


def stretched(x: Tensor, dims: Shape) -> Access | None:
    """How to read `x` broadcast to `dims`, unless only run time knows which axes stretch."""
    loops = range(len(dims) - x.rank, len(dims))
    if not all(own in (1, dims[loop]) for own, loop in zip(x.dims, loops, strict=True)):
        return None
    return x, [loop if own == dims[loop] else None for own, loop in zip(x.dims, loops, strict=True)]


def tabulate(
    builder: TensorBuilder, dtype: DType, dims: Shape, element: Callable[..., SSAValue]
) -> Tensor:
    """`element` takes the position along each axis."""
    positions = [(builder.iota(dim), [axis]) for axis, dim in enumerate(dims)]
    return generic(
        builder, positions, Spec(dtype, dims), lambda *at: element(*map(scalars.as_index, at))
    )


def iterate(
    bounds: Sequence[SSAValue], carried: SSAValue, step: Callable[..., SSAValue]
) -> SSAValue:
    """Nested loops. `step` takes the carried value and the position, and gives the next value."""
    if not bounds:
        return step(carried)
    with ImplicitBuilder(block := Block(arg_types=[INDEX, carried.type])) as (position, current):
        scf.YieldOp(iterate(bounds[1:], current, lambda value, *at: step(value, position, *at)))
    return scf.ForOp(number(0), bounds[0], number(1), [carried], block).results[0]


def assembled(builder: TensorBuilder, spec: Spec, elements: Sequence[Dim]) -> SSAValue:
    """A small integer tensor with these elements."""
    result = empty(builder, spec)
    for position, element in zip(np.ndindex(static_shape(spec.dims) or ()), elements, strict=True):
        value = scalars.cast(size(builder, element), spec.dtype)
        result = tensor.InsertOp(value, result, list(map(number, position))).result
    return result
