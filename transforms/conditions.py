"""Keeps a function's conditions while rewrites remove the ops that state them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tenon.dialects.checks import Requirement, ShapeError
from tenon.dialects.dims import MAX_DIM, is_named, names_in, symbol
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.dims.ranges import Ranges
from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.functions import entry_function, input_dim_names
from tenon.dialects.requirements import (
    CONDITIONS,
    ConditionAttr,
    record_requirements,
    requirements_of,
)
from tenon.dialects.tenon.constants import DimsOp
from tenon.transforms.editing import dead_ops


class Ledger:
    """The conditions that each call checks, and the ranges of the dims that follow from them."""

    def __init__(self, function: FuncOp) -> None:
        self.function, self.ranges = function, Ranges()
        self._names = set(input_dim_names(function))
        self._entries: dict[Condition, Requirement] = {}
        for requirement in requirements_of(function) if CONDITIONS in function.attributes else ():
            self._add(requirement)

    def settle_dead_ops(self) -> None:
        """A sweep enters the conditions of the other ops. These it erases unseen."""
        for op in dead_ops(self.function.body.block):
            if op.operands and not isinstance(op, DimsOp):
                self.settle(op, op.requirements())

    def _add(self, requirement: Requirement) -> None:
        if self.ranges.decide(requirement.condition) is False:
            raise self._conflict(requirement)
        self._entries[requirement.condition] = requirement
        self.ranges.learn(requirement.condition)

    def _conflict(self, requirement: Requirement) -> ShapeError:
        """Names the earlier condition after which `requirement` cannot hold."""
        ranges = Ranges()
        for other in self._entries.values():
            ranges.learn(other.condition)
            if ranges.decide(requirement.condition) is False:
                clash = (
                    f"needs {requirement.condition}, but {other.subject} needs {other.condition}"
                )
                return ShapeError(requirement.subject, f"{requirement.reason}\n  {clash}")
        return requirement.error({})

    def __len__(self) -> int:
        return len(self._entries)

    def implies(self, condition: Condition) -> bool:
        return condition in self._entries or bool(self.ranges.decide(condition))

    def settle(self, op: Operation, requirements: Iterable[Requirement]) -> bool:
        """Enters the op's conditions, and tells whether none is left for the op alone to check."""
        is_settled = True
        for requirement in requirements:
            condition = requirement.condition
            if self.implies(condition):
                continue
            sides = condition.lhs, condition.rhs
            is_on_inputs = all(map(is_named, sides)) and self._names.issuperset(names_in(*sides))
            # An op inside a region may never run.
            if is_on_inputs and op.parent_op() is self.function:
                self._add(requirement)
            else:
                is_settled = False
        return is_settled

    def save(self) -> None:
        if self._names:
            entries = (
                ConditionAttr(r) for c, r in self._entries.items() if not self.ranges.supersede(c)
            )
            self.function.attributes[CONDITIONS] = ArrayAttr(entries)


def assume_ranges(function: FuncOp, ranges: Mapping[str, tuple[int, int]]) -> None:
    """Makes each least and greatest size a condition, on which canonicalization then relies."""
    known, requirements = input_dim_names(function), []
    for name, (low, high) in ranges.items():
        if name not in known:
            raise unknown_name("dim", name, known)
        if not 0 <= low <= high <= MAX_DIM:
            raise TenonError(f"{low} to {high} is no range for the dim {name!r}")
        reason = f"the model was compiled for sizes from {low} to {high}"
        for lhs, rhs in ((low, symbol(name)), (symbol(name), high)):
            if (condition := Condition(lhs, Relation.AT_MOST, rhs)).decide() is None:
                requirements.append(Requirement(condition, f"dim {name!r}", reason, "widen dims="))
    record_requirements(function, requirements)


@dataclass(frozen=True)
class AssumeRangePass(ModulePass):
    """Limits a dim of the entry function to the sizes from `min` to `max`."""

    name = "tenon-assume-range"

    dim: str
    min: int = 0
    max: int = MAX_DIM

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        assume_ranges(entry_function(op), {self.dim: (self.min, self.max)})
