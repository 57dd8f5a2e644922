"""Follows the ranges of the inputs through a partitioned module, to a profile for each engine."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from math import ceil
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, SSAValue

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import (
    MAX_DIM,
    Dim,
    Read,
    Symbol,
    bounds,
    evaluate,
    is_named,
    names_in,
    substitute,
    symbol_name,
)
from tenon.dialects.dims.expr import INT64_RANGE, Atom, as_atom
from tenon.dialects.dtypes import I64, INDICES, Array
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import entry_function, input_dim_names, input_names
from tenon.dialects.requirements import requirements_of
from tenon.dialects.tenon.constants import DimsOp, elements_of
from tenon.dialects.types import dims_of, dtype_of, static_shape
from tenon.lowering.feasibility import valid_spans
from tenon.lowering.partition import engines_in
from tenon.lowering.profiles import InputRange, Profile, Span

Observer: TypeAlias = Callable[[Operation, Sequence[Array], Sequence[Array]], None]
Run: TypeAlias = Callable[[Sequence[Array], Observer], object]
"""Runs the entry function on these arguments. The observer sees each op's operands and results."""
Limits: TypeAlias = tuple[int, int]
_Sample: TypeAlias = dict[SSAValue, tuple[int, ...]]

HEADROOM = 2
"""A size with no proved limit may grow this many times past what the examples show."""
LEAST_GUESS = 16


def profiles_for(
    module: ModuleOp, spans: Mapping[str, Span], examples: Sequence[Sequence[Array]], run: Run
) -> list[Profile]:
    """One for each engine. The module runs only if some size depends on the values of tensors."""
    function = entry_function(module)
    engines = {engine.sym_name.data: engine for engine in engines_in(module)}
    calls = {op.callee.string_value(): op for op in function.walk() if isinstance(op, CallOp)}
    spans = valid_spans(requirements_of(function), spans)
    usual = {name: span[1] for name, span in spans.items()}
    entries = {value: _entries(value) for call in calls.values() for value in call.operands}
    for name in names_in(*(entry for dims in entries.values() for entry in dims)):
        if name in input_dim_names(function) and name not in spans:
            raise TenonError(f"the dim {name!r} has no range; pass dims= or examples=")
    points = {v: static_shape(evaluate(e, usual) for e in dims) for v, dims in entries.items()}
    limits = _Limits(function, engines, spans, examples)

    def profile(name: str) -> Profile:
        operands = (call := calls[name]).operands
        # An engine's usual point must be one call, so all its inputs take it from one source.
        if all(points[value] is not None for value in operands):
            samples = [{value: points[value] or () for value in operands}]
        else:
            samples = observed[call]
        ranges = (limits.input_range(v, entries[v], [s[v] for s in samples]) for v in operands)
        return dict(zip(input_names(engines[name]), ranges, strict=True))

    needs_run = None in points.values()
    observed = _observe(function, calls.values(), examples, usual, run) if needs_run else {}
    return list(map(profile, engines))


def _entries(value: SSAValue) -> tuple[Dim, ...]:
    """The numbers that a profile bounds: the sizes, and for a shape input then the elements."""
    return dims_of(value) + ((elements_of(value) or ()) if _is_shape_input(value) else ())


def _is_shape_input(value: SSAValue) -> bool:
    return isinstance(value.owner, DimsOp) and dtype_of(value) in INDICES


class _Limits:
    """What interval arithmetic proves of each size, given the ranges and the examples."""

    def __init__(
        self,
        function: FuncOp,
        engines: Mapping[str, FuncOp],
        spans: Mapping[str, Span],
        examples: Sequence[Sequence[Array]],
    ) -> None:
        self._engines = engines
        self._known: dict[Atom | None, Limits] = {
            Symbol(name): (least, greatest) for name, (least, _, greatest) in spans.items()
        }
        self._growth = HEADROOM * max((s[2] / max(s[1], 1) for s in spans.values()), default=1)
        for argument, *arrays in zip(function.args, *examples, strict=True) if examples else ():
            self._span(dims_of(argument), (array.shape for array in arrays))
            self._span(elements_of(argument) or (), (array.flat for array in arrays))
        self._follow(function)

    def _span(self, dims: Sequence[Dim], samples: Iterable[Iterable[int]]) -> None:
        for dim, *sizes in zip(dims, *samples, strict=False):
            if isinstance(atom := as_atom(dim), Read):
                self._known[atom] = int(min(sizes)), int(max(sizes))

    def _follow(self, function: FuncOp) -> None:
        for op in function.walk():
            if isinstance(op, CallOp):
                engine = self._engines[op.callee.string_value()]
                for argument, operand in zip(engine.args, op.operands, strict=True):
                    self._define(elements_of(argument) or (), elements_of(operand) or ())
                self._follow(engine)
            elif isinstance(op, TensorOp) and any(map(self._has_new_name, op.results)):
                for result, inferred in zip(op.results, op.infer(), strict=True):
                    self._define(dims_of(result), inferred.dims)

    def _has_new_name(self, value: SSAValue) -> bool:
        return any(symbol_name(dim) and as_atom(dim) not in self._known for dim in dims_of(value))

    def _define(self, leaves: Sequence[Dim], definitions: Sequence[Dim]) -> None:
        for leaf, definition in zip(leaves, definitions, strict=True):
            if isinstance(atom := as_atom(leaf), Symbol | Read) and atom not in self._known:
                low, high = self.of(definition)
                self._known[atom] = max(low, atom.low), high

    def of(self, dim: Dim) -> Limits:
        def bounded(leaf: Symbol | Read) -> Dim:
            # Not `MAX_DIM`, of which a fraction would pass for a proved limit.
            limits = self._known.get(leaf, (leaf.low, INT64_RANGE[1]))
            return Symbol(leaf.key, *limits).as_dim()

        return bounds(substitute(dim, bounded))

    def input_range(
        self, value: SSAValue, entries: Sequence[Dim], samples: Sequence[Sequence[int]]
    ) -> InputRange:
        """The first sample is the usual point."""
        rank = len(dims_of(value))
        spans = [self._span_of(*column) for column in zip(entries, *samples, strict=True)]
        points = [[span[point] for span in spans] for point in range(3)]
        shapes = [tuple(max(size, 0) for size in point[:rank]) for point in points]
        values = (
            [np.array(point[rank:], I64).reshape(shapes[0]) for point in points]
            if _is_shape_input(value)
            else None
        )
        return InputRange(shapes, values)

    def _span_of(self, dim: Dim, *seen: int) -> Span:
        low, high = self.of(dim)
        if low < -MAX_DIM:
            low = max(min(*seen, 0) * HEADROOM, -MAX_DIM)
        if high > MAX_DIM:
            high = min(
                max(ceil(seen[0] * self._growth), *(n * HEADROOM for n in seen), LEAST_GUESS),
                MAX_DIM,
            )
        return min(low, *seen), seen[0], max(high, *seen)


class _AllSeen(Exception):
    """Ends a run early: what follows decides no profile."""


def _observe(
    function: FuncOp,
    calls: Collection[CallOp],
    examples: Sequence[Sequence[Array]],
    usual: Mapping[str, int],
    run: Run,
) -> dict[CallOp, list[_Sample]]:
    """The entries of each call's operands, for each time that it is made."""
    samples: dict[CallOp, list[_Sample]] = {call: [] for call in calls}
    wanted = {value for call in calls for value in call.operands}
    in_loops = {call for call in calls if call.parent_op() != function}
    # Only a whole run shows that made-up arguments are a valid call.
    may_stop = bool(examples) and not in_loops
    latest: _Sample = {}

    def record(values: Sequence[SSAValue], arrays: Sequence[Array]) -> None:
        for value, array in zip(values, arrays, strict=True):
            if value in wanted:
                elements = array.ravel().tolist() if _is_shape_input(value) else ()
                latest[value] = (*array.shape, *elements)
        if may_stop and len(latest) == len(wanted):
            raise _AllSeen

    def take_sample(call: CallOp) -> None:
        samples[call].append({value: latest[value] for value in call.operands})

    def observe(op: Operation, operands: Sequence[Array], results: Sequence[Array]) -> None:
        record([*op.operands, *op.results], [*operands, *results])
        if isinstance(op, CallOp) and op in in_loops:
            take_sample(op)

    by_size = sorted(examples, key=lambda arrays: sum(array.size for array in arrays))
    middle = len(by_size) // 2
    for arrays in by_size[middle:] + by_size[:middle] or [_ones(function, usual)]:
        latest.clear()
        try:
            with suppress(_AllSeen):
                record(function.args, arrays)
                run(arrays, observe)
        except TenonError as error:
            if examples:
                raise
            raise TenonError(f"{_NEEDS_EXAMPLES}, because on inputs of ones {error}") from None
        for call in samples.keys() - in_loops:
            take_sample(call)
    if not all(samples.values()):
        raise TenonError(f"{_NEEDS_EXAMPLES} in which each loop makes a trip")
    return samples


_NEEDS_EXAMPLES = "some sizes depend on the values of tensors; pass examples="


def _ones(function: FuncOp, usual: Mapping[str, int]) -> list[Array]:
    """Arguments that stand in for an example."""
    arrays = []
    for name, argument in zip(input_names(function), function.args, strict=True):
        dims = dims_of(argument)
        shape = static_shape(evaluate(dim, usual) for dim in dims if is_named(dim))
        if shape is None or len(shape) < len(dims):
            raise TenonError(f"the sizes of {name!r} have no range; pass dims= or examples=")
        arrays.append(np.ones(shape, dtype_of(argument)))
    return arrays
