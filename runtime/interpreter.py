"""Runs ops of both dialects by their NumPy meanings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from functools import partial
from time import perf_counter
from typing import NamedTuple, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tenon.dialects.base import TensorOp, inputs_of
from tenon.dialects.checks import ShapeError
from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.functions import functions_in
from tenon.dialects.locations import describe
from tenon.runtime.kernels import Kernel, kernel_for

Callee: TypeAlias = Callable[[Sequence[Array]], list[Array]]
Observer: TypeAlias = Callable[[Operation, Sequence[Array], Sequence[Array]], None]
"""Sees each op with its operands and results, after the ops inside it."""
_Values: TypeAlias = dict[SSAValue, Array]


class _Instruction(NamedTuple):
    op: Operation
    kernel: Kernel | None
    """None for an op that runs other ops."""
    operands: tuple[SSAValue, ...]
    results: tuple[SSAValue, ...]
    last_reads: list[SSAValue]


class Interpreter:
    """`callees` run in place of the module's functions of the same names.

    Each op's seconds are added to `timings`, without those of the ops inside it.
    """

    def __init__(
        self,
        module: ModuleOp,
        callees: Mapping[str, Callee] | None = None,
        observer: Observer | None = None,
        timings: MutableMapping[Operation, float] | None = None,
    ) -> None:
        self._functions = {function.sym_name.data: function for function in functions_in(module)}
        self._callees, self._observer, self._timings = callees or {}, observer, timings
        self._schedules: dict[Block, tuple[list[_Instruction], _Instruction]] = {}
        self._seconds_so_far = 0.0

    def run(self, function: FuncOp, arguments: Sequence[Array]) -> list[Array]:
        with np.errstate(all="ignore"):
            return self._run_block({}, function.body.block, arguments)

    def _run_block(self, values: _Values, block: Block, arguments: Sequence[Array]) -> list[Array]:
        if block not in self._schedules:
            *body, terminator = self._schedule(block)
            self._schedules[block] = body, terminator
        body, terminator = self._schedules[block]
        values.update(zip(block.args, arguments, strict=True))
        execute = self._execute if self._timings is None else self._execute_timed
        for op, kernel, operands, results, last_reads in body:
            arrays = [values[operand] for operand in operands]
            computed = execute(op, kernel, arrays, values)
            if self._observer:
                self._observer(op, arrays, computed)
            values.update(zip(results, computed, strict=True))
            del arrays, computed
            for value in last_reads:
                del values[value]
        returned = [values[operand] for operand in terminator.operands]
        for value in terminator.last_reads:
            del values[value]
        return returned

    def _execute(
        self, op: Operation, kernel: Kernel | None, arrays: list[Array], values: _Values
    ) -> list[Array]:
        if kernel is None:
            return self._run_nested(op, arrays, values)
        try:
            return kernel(arrays)
        except ShapeError:
            raise
        except (TenonError, ValueError, IndexError, OverflowError, MemoryError) as error:
            shapes = ", ".join(str(list(array.shape)) for array in arrays)
            raise TenonError(f"{describe(op)} on {shapes}: {error}") from None

    def _execute_timed(
        self, op: Operation, kernel: Kernel | None, arrays: list[Array], values: _Values
    ) -> list[Array]:
        assert self._timings is not None
        start, counted = perf_counter(), self._seconds_so_far
        results = self._execute(op, kernel, arrays, values)
        own = perf_counter() - start - (self._seconds_so_far - counted)
        self._timings[op] = self._timings.get(op, 0.0) + own
        self._seconds_so_far += own
        return results

    def _run_nested(self, op: Operation, arrays: list[Array], values: _Values) -> list[Array]:
        if isinstance(op, TensorOp):
            return op.evaluate_regions(partial(self._run_block, values), *arrays)
        if not isinstance(op, CallOp):
            raise UnsupportedError(f"{describe(op)} has no NumPy meaning")
        if (name := op.callee.string_value()) in self._callees:
            return self._callees[name](arrays)
        if name not in self._functions:
            raise UnsupportedError(f"{describe(op)} calls @{name}, which has no body")
        return self._run_block({}, self._functions[name].body.block, arrays)

    def _schedule(self, block: Block) -> list[_Instruction]:
        """Each op, and the block's own values that can be freed after it."""
        instructions, seen = [], set[SSAValue]()
        for op in reversed(block.ops):
            touched = {*inputs_of(op), *op.results} - seen
            seen |= touched
            freed = [v for v in touched if v.owner is block or v.owner.parent is block]
            kernel = None
            if isinstance(op, TensorOp) and not op.regions:
                # An observer must see the operands as they were.
                kernel = kernel_for(op, spent=() if self._observer else freed)
            operands, results = tuple(op.operands), tuple(op.results)
            instructions.append(_Instruction(op, kernel, operands, results, freed))
        return instructions[::-1]
