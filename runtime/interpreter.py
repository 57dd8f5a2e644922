"""Runs ops of both dialects by their NumPy meanings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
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

Callee: TypeAlias = Callable[[Sequence[Array]], list[Array]]
Observer: TypeAlias = Callable[[Operation, Sequence[Array], Sequence[Array]], None]
"""Sees each op with its operands and results."""


class _Instruction(NamedTuple):
    op: Operation
    operands: tuple[SSAValue, ...]
    last_reads: list[SSAValue]


class Interpreter:
    """`callees` run in place of the module's functions of the same names."""

    def __init__(
        self,
        module: ModuleOp,
        callees: Mapping[str, Callee] | None = None,
        observer: Observer | None = None,
    ) -> None:
        self._functions = {function.sym_name.data: function for function in functions_in(module)}
        self._callees, self._observer = callees or {}, observer
        self._schedules: dict[Block, list[_Instruction]] = {}

    def run(self, function: FuncOp, arguments: Sequence[Array]) -> list[Array]:
        with np.errstate(all="ignore"):
            return self._run_block(function.body.block, arguments, {})

    def _run_block(
        self, block: Block, arguments: Sequence[Array], values: dict[SSAValue, Array]
    ) -> list[Array]:
        if block not in self._schedules:
            self._schedules[block] = _schedule(block)
        *body, terminator = self._schedules[block]
        values.update(zip(block.args, arguments, strict=True))
        for op, operands, last_reads in body:
            arrays = [values[operand] for operand in operands]
            results = self._run_op(op, arrays, values)
            if self._observer:
                self._observer(op, arrays, results)
            values.update(zip(op.results, results, strict=True))
            for value in last_reads:
                del values[value]
        return [values[operand] for operand in terminator.operands]

    def _run_op(
        self, op: Operation, arrays: list[Array], values: dict[SSAValue, Array]
    ) -> list[Array]:
        if isinstance(op, CallOp):
            name = op.callee.string_value()
            if name in self._callees:
                return self._callees[name](arrays)
            return self._run_block(self._functions[name].body.block, arrays, {})
        if not isinstance(op, TensorOp):
            raise UnsupportedError(f"{describe(op)} has no NumPy meaning")
        if op.regions:
            return op.evaluate_regions(lambda b, args: self._run_block(b, args, values), *arrays)
        try:
            return op.run(arrays)
        except ShapeError:
            raise
        except (TenonError, ValueError, MemoryError) as error:
            shapes = ", ".join(str(list(array.shape)) for array in arrays)
            raise TenonError(f"{describe(op)} on {shapes}: {error}") from None


def _schedule(block: Block) -> list[_Instruction]:
    """Each op, and the block's own values that can be freed after it."""
    instructions, seen = [], set[SSAValue]()
    for op in reversed(block.ops):
        touched = {*inputs_of(op), *op.results} - seen
        seen |= touched
        local = [v for v in touched if v.owner is block or v.owner.parent is block]
        instructions.append(_Instruction(op, tuple(op.operands), local))
    return instructions[::-1]
