"""The conditions that a function puts on the sizes of its inputs.

They are recorded on the function before any rewrite, because a rewrite may rely on a condition
and remove the op that stated it.
"""

from collections.abc import Iterable, Mapping

from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tenon.dialects.base import TensorOp
from tenon.dialects.checks import Requirement
from tenon.dialects.dims import is_named, names_in
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.dims.syntax import parse_dim, print_dim
from tenon.dialects.functions import input_dim_names

CONDITIONS = "tenon.conditions"


@irdl_attr_definition
class ConditionAttr(Data[Requirement]):
    """`<n mod 3 equals 0, "source node", "reason", "likely fix">`."""

    name = "tenon.condition"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Requirement:
        with parser.in_angle_brackets():
            lhs = parse_dim(parser)
            condition = Condition(lhs, parser.parse_str_enum(Relation), parse_dim(parser))
            texts = []
            for _ in range(3):
                parser.parse_punctuation(",")
                texts.append(parser.parse_str_literal())
        return Requirement(condition, *texts)

    def print_parameter(self, printer: Printer) -> None:
        requirement = self.data
        with printer.in_angle_brackets():
            print_dim(printer, requirement.condition.lhs)
            printer.print_string(f" {requirement.condition.relation} ")
            print_dim(printer, requirement.condition.rhs)
            for text in (requirement.subject, requirement.reason, requirement.fix):
                printer.print_string(", ")
                printer.print_string_literal(text)


def requirements_of(function: FuncOp) -> list[Requirement]:
    """The conditions that the sizes of the inputs alone decide."""
    if isinstance(recorded := function.attributes.get(CONDITIONS), ArrayAttr):
        return [entry.data for entry in recorded if isinstance(entry, ConditionAttr)]
    known = set(input_dim_names(function))
    found: dict[Condition, Requirement] = {}
    # Not the ops inside regions: their conditions hold only when they run.
    for op in function.body.ops if known else ():
        for requirement in op.requirements() if isinstance(op, TensorOp) else ():
            sides = requirement.condition.lhs, requirement.condition.rhs
            if all(map(is_named, sides)) and known.issuperset(names_in(*sides)):
                found.setdefault(requirement.condition, requirement)
    return list(found.values())


def record_requirements(function: FuncOp, more: Iterable[Requirement] = ()) -> None:
    if input_dim_names(function):
        distinct = {r.condition: r for r in (*requirements_of(function), *more)}
        function.attributes[CONDITIONS] = ArrayAttr(map(ConditionAttr, distinct.values()))


def first_broken(
    requirements: Iterable[Requirement], sizes: Mapping[str, int]
) -> Requirement | None:
    return next((r for r in requirements if r.condition.at(sizes).decide() is False), None)
