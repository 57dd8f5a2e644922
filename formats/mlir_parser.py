"""xDSL's parser, with positions and limits, and in linear time."""

import math
import re
from collections.abc import Sequence
from typing import Any, Self

from xdsl.context import Context
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, IntegerType, LocationAttr, StringAttr
from xdsl.ir import Operation, Region, SSAValue, TypeAttribute
from xdsl.parser import Parser
from xdsl.utils.lexer import Position
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind, StringLiteral

from tenon.formats import limits

_TENSOR_TYPE = re.compile(r'tensor<[^<>"\n]*(?:<[^<>"\n]*>)?>')
_ALIAS = re.compile(r"[#!][\w$.-]+")


class _Lexer(MLIRLexer):
    def _lex_string_literal(self, start_pos: Position) -> MLIRToken:
        """xDSL prints every name outside ASCII with escapes, and reads those back as bytes."""
        token = super()._lex_string_literal(start_pos)
        if token.kind is MLIRTokenKind.BYTES_LIT:
            contents = StringLiteral.from_span(token.span).bytes_contents
            if contents.decode(errors="ignore").encode() == contents:
                return MLIRToken(MLIRTokenKind.STRING_LIT, token.span)
        return token


class _Scope(dict[str, tuple[SSAValue, ...]]):
    """xDSL copies all visible names for each region, which takes quadratic time."""

    def copy(self) -> Self:
        return self


class ModuleParser(Parser):
    """An op with no `loc(...)` gets its place in the text."""

    def __init__(self, context: Context, text: str, name: str, first_line: int) -> None:
        super().__init__(context, text, name)
        self._parser_state.lexer = _Lexer(self.lexer.input)
        self._resume_from(0)
        self.ssa_values = _Scope()
        self._text, self._file = text, StringAttr(name.encode(errors="replace").decode())
        self._line, self._line_start, self._counted = first_line, 0, 0
        self._stated: LocationAttr | None = None
        self._depth = 0
        self._types: dict[str, TypeAttribute | None] = {}
        self._alias_lengths: dict[str, int] = {}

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
        if self._depth > limits.MAX_REGION_DEPTH:
            self.raise_error(f"regions nest deeper than the limit of {limits.MAX_REGION_DEPTH}")
        visible = len(self.ssa_values)
        self._depth += 1
        region = super().parse_optional_region(arguments)
        self._depth -= 1
        while len(self.ssa_values) > visible:
            self.ssa_values.popitem()
        return region

    def _parse_optional_builtin_type(self) -> TypeAttribute | None:
        """Most of a model's text is a few tensor types, over and over."""
        if (spelling := _TENSOR_TYPE.match(self._text, self.pos)) is None:
            type = super()._parse_optional_builtin_type()
            if isinstance(type, IntegerType) and type.width.data > limits.MAX_INTEGER_BITS:
                self.raise_error(f"an integer type has at most {limits.MAX_INTEGER_BITS} bits")
            return type
        if spelling[0] in self._types:
            self._resume_from(spelling.end())
        else:
            self._types[spelling[0]] = super()._parse_optional_builtin_type()
        return self._types[spelling[0]]

    def _parse_dense_literal_type(self) -> Any:
        type = super()._parse_dense_literal_type()
        if math.prod(type.get_shape()) > max(limits.MAX_SPLAT_ELEMENTS, len(self._text)):
            limit = f"{limits.MAX_SPLAT_ELEMENTS:,}"
            self.raise_error(f"the constant is too large: a splat has at most {limit} elements")
        return type

    def _parse_alias_def(self) -> None:
        """Aliases of aliases can double at each line."""
        start, name = self.pos, self._current_token.text
        super()._parse_alias_def()  # type: ignore[no-untyped-call]
        used = _ALIAS.findall(self._text, start + len(name), self.pos)
        length = self.pos - start + sum(self._alias_lengths.get(alias, 0) for alias in used)
        if length > len(self._text) + limits.MAX_ALIAS_GROWTH:
            self.raise_error(f"the alias {name} stands for too long a text", start)
        self._alias_lengths[name] = length
