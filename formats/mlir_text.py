"""A module as MLIR text, and short errors for text that is not one."""

import io
import re

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin, ModuleOp, TensorType
from xdsl.ir import Attribute
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError

from tenon.dialects.errors import TenonError
from tenon.dialects.garbage import collector_paused
from tenon.dialects.registry import new_context
from tenon.dialects.verification import shortened
from tenon.formats.mlir_parser import ModuleParser

_EXCERPT_WIDTH = 100
_PLAIN_TEXT = re.compile(r'[^"\\]*')


class TextError(TenonError):
    """The text is not well-formed."""


class _Printer(Printer):
    def __init__(self, stream: io.StringIO, generic: bool, locations: bool) -> None:
        super().__init__(stream, generic, print_debuginfo=locations)
        self._types: dict[int, tuple[Attribute, str]] = {}

    def print_attribute(self, attribute: Attribute) -> None:
        """Spells each tensor type once. Its entry keeps it alive, so that its id stays its own."""
        if not isinstance(attribute, TensorType):
            return super().print_attribute(attribute)
        if id(attribute) not in self._types:
            self._types[id(attribute)] = attribute, str(attribute)
        return self.print_string(self._types[id(attribute)][1])

    def print_string_literal(self, string: str) -> None:
        """Leaves letters outside ASCII readable, and does not print byte by byte."""
        if string.isprintable() and _PLAIN_TEXT.fullmatch(string):
            self.print_string(f'"{string}"')
        else:
            super().print_string_literal(string)


@collector_paused()
def print_module(module: ModuleOp, generic: bool = False, locations: bool = True) -> str:
    printer = _Printer(text := io.StringIO(), generic, locations)
    printer.print_op(module)
    printer.print_metadata([Builtin])
    return text.getvalue() + "\n"


@collector_paused()
def parse_module(
    text: str,
    name: str,
    context: Context | None = None,
    first_line: int = 1,
    implicit_module: bool = True,
) -> ModuleOp:
    """The module is not verified."""
    parser = None
    try:
        parser = ModuleParser(context or new_context(), text, name, first_line)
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
