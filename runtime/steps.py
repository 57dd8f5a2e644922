"""A partitioned module's entry function as a flat list, which is quick to walk at each call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tenon.dialects.base import inputs_of
from tenon.dialects.dims import Read, leaves
from tenon.dialects.functions import make_function
from tenon.dialects.tenon.constants import DimsOp

Action: TypeAlias = Callable[[list[Any], Any], Sequence[Any]]
"""From an op's inputs, and the state of the call, to its results."""


class _Step(NamedTuple):
    action: Action
    inputs: list[int]
    last_reads: set[int]


class Steps:
    """Values are numbered in the order that they are made, the arguments first."""

    def __init__(self, function: FuncOp, action_for: Callable[[Operation], Action]) -> None:
        *ops, terminator = function.body.ops
        values = [*function.args, *(result for op in ops for result in op.results)]
        numbers = {value: number for number, value in enumerate(values)}
        self._returned = [numbers[value] for value in terminator.operands]
        self._steps: list[_Step] = []
        read_later = set(self._returned)
        for op in reversed(ops):
            inputs = [numbers[value] for value in inputs_of(op)]
            self._steps.append(_Step(action_for(op), inputs, set(inputs) - read_later))
            read_later.update(inputs)
        self._steps.reverse()

    def run(self, arguments: Sequence[Any], call: Any) -> list[Any]:
        values = list(arguments)
        for action, inputs, last_reads in self._steps:
            values += action([values[number] for number in inputs], call)
            for number in last_reads:
                values[number] = None
        return [values[number] for number in self._returned]


def alone(op: Operation) -> FuncOp:
    """A function that takes `inputs_of(op)` and runs only a copy of the op."""
    inputs = inputs_of(op)
    block = Block(arg_types=[value.type for value in inputs])
    mapping: dict[SSAValue, SSAValue] = dict(zip(inputs, block.args, strict=True))
    block.add_op(copy := op.clone(mapping))
    return make_function(block, (), (("", result) for result in copy.results))


def reads_elements(op: Operation) -> list[bool]:
    """For each of `inputs_of(op)`, whether the op needs more of it than its shape."""
    if not isinstance(op, DimsOp):
        return [True for _ in inputs_of(op)]
    reads = (leaf for value in op.values for leaf in leaves(value) if isinstance(leaf, Read))
    sources = {read.source for read in reads if read.kind == "element"}
    return [position in sources for position in range(len(op.operands))]
