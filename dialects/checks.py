"""What a shape rule asks of its operands."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

from xdsl.ir import Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from tenon.dialects.dims import Dim, Shape, broadcast, names_in
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.dtypes import DType, dtype_name
from tenon.dialects.errors import TenonError
from tenon.dialects.locations import describe
from tenon.dialects.types import dims_of, dtype_of, spec_of


class ShapeError(TenonError, VerifyException):
    """An op cannot take its operands, or a model cannot take these sizes."""

    def __init__(self, subject: str, problem: str) -> None:
        super().__init__(f"{subject}: {problem}")
        self.subject, self.problem = subject, problem

    def __reduce__(self) -> tuple[type[ShapeError], tuple[str, str]]:
        return type(self), (self.subject, self.problem)


@dataclass(frozen=True)
class Requirement:
    """A condition on the sizes, with what a user needs to know when it breaks."""

    condition: Condition
    subject: str
    reason: str
    fix: str = ""

    def error(self, sizes: Mapping[str, int], origin: str = "") -> ShapeError:
        """`origin` says where the sizes come from, such as "the inputs have"."""
        lines = [self.reason, f"needs {self.condition}"]
        if names := [n for n in names_in(self.condition.lhs, self.condition.rhs) if n in sizes]:
            lines[-1] += f", but {origin} {', '.join(f'{n} = {sizes[n]}' for n in names)}"
        else:
            lines[-1] += ", which no input can satisfy"
        if self.fix:
            lines.append(f"fix: {self.fix}")
        return ShapeError(self.subject, "\n  ".join(lines))


class Check:
    """Rejects what is provably wrong, and keeps the conditions that it cannot decide."""

    def __init__(self, op: Operation) -> None:
        self.op = op
        self._undecided: list[tuple[Condition, str, str]] = []

    def subject(self) -> str:
        operands = ", ".join(str(spec_of(operand)) for operand in self.op.operands)
        return describe(self.op) + (f" of {operands}" if operands else "")

    def requirements(self) -> list[Requirement]:
        return [
            Requirement(condition.simplified(), self.subject(), reason, fix)
            for condition, reason, fix in self._undecided
        ]

    def fail(self, problem: str) -> NoReturn:
        raise ShapeError(self.subject(), problem)

    def that(self, holds: bool, problem: str) -> None:
        if not holds:
            self.fail(problem)

    def require(self, condition: Condition, reason: str, fix: str = "") -> None:
        holds = condition.decide()
        if holds is None:
            self._undecided.append((condition, reason, fix))
        elif not holds:
            raise Requirement(condition, self.subject(), reason).error({})

    def equal(self, lhs: Dim, rhs: Dim, reason: str, fix: str = "") -> Dim:
        """Requires that two dims are equal, and gives the plainer of them."""
        if lhs != rhs:
            self.require(Condition(lhs, Relation.EQUALS, rhs), reason, fix)
        return rhs if isinstance(rhs, int) else lhs

    def at_most(self, lhs: Dim, rhs: Dim, reason: str, fix: str = "") -> None:
        self.require(Condition(lhs, Relation.AT_MOST, rhs), reason, fix)

    def stretches(self, source: Shape, target: Shape) -> None:
        """Requires that `source` broadcasts to `target` and leaves it as it is."""
        if len(source) > len(target):
            self.fail(f"rank {len(source)} does not broadcast to rank {len(target)}")
        for size, wanted in zip(reversed(source), reversed(target), strict=False):
            if size != wanted and size != 1:
                condition = Condition(size, Relation.STRETCHES_TO, wanted)
                self.require(condition, "the shapes must broadcast")

    def broadcast(self, *shapes: Shape) -> Shape:
        if all(shape == shapes[0] or not shape for shape in shapes):
            return shapes[0]
        rank = max(map(len, shapes))
        columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
        result = tuple(broadcast(*column) for column in columns)
        for shape in shapes:
            self.stretches(shape, result)
        return result

    def dtype(self, values: Iterable[SSAValue], allowed: Collection[DType]) -> DType:
        """The element type that all the values share."""
        dtype, *others = map(dtype_of, values)
        if any(other != dtype for other in others):
            self.fail("the element types must match")
        if dtype not in allowed:
            self.fail(f"does not take {dtype_name(dtype)}")
        return dtype

    def axes(self, axes: Sequence[int], value: SSAValue) -> None:
        rank = len(dims_of(value))
        if len(set(axes)) != len(axes) or not all(0 <= axis < rank for axis in axes):
            self.fail(f"{list(axes)} must be distinct axes of a tensor of rank {rank}")
