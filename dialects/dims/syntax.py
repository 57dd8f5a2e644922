"""Dims as MLIR text. The parser builds expressions and never evaluates code."""

from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tenon.dialects.dims.arithmetic import FUNCTIONS, floor_div, mod
from tenon.dialects.dims.expr import Atom, Call, Dim, Read, Symbol, format_call, format_dim, symbol

_MAX_NESTING = 100
_RESERVED = {*FUNCTIONS, "dim", "element"}


def print_dim(printer: Printer, dim: Dim) -> None:
    printer.print_string(format_dim(dim, _spell))


def _spell(atom: Atom) -> str:
    if isinstance(atom, Call):
        return format_call(atom, atom.function, _spell)
    if not isinstance(atom, Symbol):
        return atom.key
    name = atom.name
    if name.isascii() and name.isidentifier() and name not in _RESERVED:
        return name
    escaped = (
        chr(byte) if 0x20 <= byte < 0x7F and chr(byte) not in '"\\' else f"\\{byte:02X}"
        for byte in name.encode()
    )
    return f'"{"".join(escaped)}"'


def parse_dim(parser: AttrParser, depth: int = 0) -> Dim:
    total = _parse_product(parser, depth)
    while True:
        if parser.parse_optional_punctuation("+"):
            total = total + _parse_product(parser, depth)
        elif parser.parse_optional_punctuation("-"):
            total = total - _parse_product(parser, depth)
        else:
            return total


def _parse_product(parser: AttrParser, depth: int) -> Dim:
    product = _parse_factor(parser, depth)
    while True:
        if parser.parse_optional_punctuation("*"):
            product = product * _parse_factor(parser, depth)
        elif parser.parse_optional_keyword("floordiv"):
            product = floor_div(product, _parse_factor(parser, depth))
        elif parser.parse_optional_keyword("mod"):
            product = mod(product, _parse_factor(parser, depth))
        else:
            return product


def _parse_factor(parser: AttrParser, depth: int) -> Dim:
    if depth > _MAX_NESTING:
        parser.raise_error(f"a shape expression nests deeper than {_MAX_NESTING} levels")
    if parser.parse_optional_punctuation("-"):
        return -_parse_factor(parser, depth + 1)
    if parser.parse_optional_punctuation("("):
        inner = parse_dim(parser, depth + 1)
        parser.parse_punctuation(")")
        return inner
    if (number := parser.parse_optional_integer(allow_boolean=False)) is not None:
        return number
    if (quoted := parser.parse_optional_str_literal()) is not None:
        return symbol(quoted)
    name = parser.parse_identifier()
    if name not in _RESERVED:
        return symbol(name)
    arguments = parser.parse_comma_separated_list(
        parser.Delimiter.PAREN, lambda: parse_dim(parser, depth + 1)
    )
    match name, arguments:
        case (("dim" | "element"), [int(operand), int(index)]):
            return Read("dim" if name == "dim" else "element", operand, index).as_dim()
        case (("min" | "max" | "broadcast"), [_, _, *_]) | ("if_less", [_, _, _, _]):
            return FUNCTIONS[name](*arguments)
    parser.raise_error(f"wrong arguments for '{name}' in a shape expression")
