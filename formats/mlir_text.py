"""MLIR text: xDSL's parser with positions, limits and short errors, and its printer."""

import io
from collections.abc import Sequence
from typing import Self

from xdsl.context import Context
from xdsl.dialects.builtin import (
    Builtin,
    FileLineColLoc,
    IntAttr,
    LocationAttr,
    ModuleOp,
    StringAttr,
)
from xdsl.ir import Operation, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError

from tenon.dialects.errors import TenonError
from tenon.dialects.registry import new_context
from tenon.dialects.verification import MAX_REGION_DEPTH, shortened

_EXCERPT_WIDTH = 100


class TextError(TenonError):
    """The text is not well-formed."""


def print_module(module: ModuleOp, generic: bool = False, locations: bool = True) -> str:
    printer = Printer(text := io.StringIO(), generic, print_debuginfo=locations)
    printer.print_op(module)
    printer.print_metadata([Builtin])
    return text.getvalue() + "\n"


def parse_module(
    text: str,
    name: str,
    context: Context | None = None,
    first_line: int = 1,
    implicit_module: bool = True,
) -> ModuleOp:
    """An op with no `loc(...)` gets its place in the text. The module is not verified."""
    parser = None
    try:
        parser = _LocatingParser(context or new_context(), text, name, first_line)
        return parser.parse_module(implicit_module)
    except ParseError as error:
        position, problem = error.span.start, error.msg
    except RecursionError:
        position, problem = parser.pos if parser else 0, "the text nests too deeply"
    except Exception as error:  # xDSL's parser lets the errors of any attribute or op through.
        position, problem = parser.pos if parser else 0, str(error) or type(error).__name__
    raise TextError(_pointing_at(text, position, problem, name, first_line))


def _pointing_at(text: str, position: int, problem: str, name: str, first_line: int) -> str:
    line_start = text.rfind("\n", 0, position) + 1
    line = first_line + text.count("\n", 0, position)
    start = max(line_start, position - _EXCERPT_WIDTH // 2)
    excerpt = text[start : start + _EXCERPT_WIDTH].partition("\n")[0]
    shown = "".join(character if character.isprintable() else " " for character in excerpt)
    if position >= len(text.rstrip()):
        problem += "; the text ends here"
    place = f"{name}:{line}:{position - line_start + 1}"
    return f"{place}: {shortened(problem)}\n  {shown}\n  {' ' * (position - start)}^"


class _Scope(dict[str, tuple[SSAValue, ...]]):
    """xDSL copies all visible names for each region, which takes quadratic time."""

    def copy(self) -> Self:
        return self


class _LocatingParser(Parser):
    def __init__(self, context: Context, text: str, name: str, first_line: int) -> None:
        super().__init__(context, text, name)
        self.ssa_values = _Scope()
        self._text, self._file = text, StringAttr(name.encode(errors="replace").decode())
        self._line, self._line_start, self._counted = first_line, 0, 0
        self._stated: LocationAttr | None = None
        self._depth = 0

    def parse_optional_location(self) -> LocationAttr | None:
        self._stated = super().parse_optional_location()
        return self._stated

    def parse_operation(self) -> Operation:
        self._line += self._text.count("\n", self._counted, self.pos)
        self._line_start = self._text.rfind("\n", self._counted, self.pos) + 1 or self._line_start
        self._counted = self.pos
        line, column = self._line, self.pos - self._line_start + 1
        op = super().parse_operation()
        if self._stated is None:
            op.location = FileLineColLoc(self._file, IntAttr(line), IntAttr(column))
        return op

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        if self._depth > MAX_REGION_DEPTH:
            self.raise_error(f"regions nest deeper than the limit of {MAX_REGION_DEPTH}")
        visible = len(self.ssa_values)
        self._depth += 1
        region = super().parse_optional_region(arguments)
        self._depth -= 1
        while len(self.ssa_values) > visible:
            self.ssa_values.popitem()
        return region
