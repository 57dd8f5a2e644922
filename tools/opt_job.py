"""One run of `tenon-opt`: each piece of the input is read, transformed and written."""

import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException
from xdsl.xdsl_opt_main import xDSLOptMain

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.file_mapping import file_bytes
from tenon.dialects.verification import shortened, verify
from tenon.files import WRITERS
from tenon.formats.atomic import atomic_write
from tenon.formats.mlir_file import parse_mlir, write_mlir
from tenon.formats.mlir_text import TextError, print_module
from tenon.formats.reading import READERS, extension_of
from tenon.formats.sources import check_has_contents, reading, text_of

_SEPARATOR = "// -----"


class OptJob:
    def __init__(self, driver: xDSLOptMain) -> None:
        self.driver, self.args = driver, driver.args
        self.source, self.destination = _path(self.args.input_file), _path(self.args.output_file)
        self.path = self.source or Path("stdin")
        self.frontend = self.args.frontend or (extension_of(self.source) if self.source else "mlir")

    def run(self) -> None:
        with self._text_output() as output:
            for position, (piece, line) in enumerate(self._pieces()):
                output.write(f"{_SEPARATOR}\n" if position else "")
                try:
                    with reading(self.path):
                        module = self._read(piece, line)
                        self._transform(module)
                    self._write(module, output)
                except TenonError as error:
                    if not self._is_expected(error):
                        raise
                    print(error)

    def _is_expected(self, error: TenonError) -> bool:
        is_syntax = isinstance(error, TextError)
        return self.args.parsing_diagnostics if is_syntax else self.args.verify_diagnostics

    def _pieces(self) -> Iterator[tuple[Array, int]]:
        """The bytes of each, and the number of its first line."""
        with reading(self.path):
            if self.source is None:
                contents = np.frombuffer(sys.stdin.buffer.read(), np.uint8)
            else:
                contents = file_bytes(self.source)
            check_has_contents(contents)
        if not self.args.split_input_file:
            yield contents, 1
            return
        line = 1
        for piece in contents.tobytes().split(_SEPARATOR.encode()):
            yield np.frombuffer(piece, np.uint8), line
            line += piece.count(b"\n")

    def _read(self, piece: Array, line: int) -> ModuleOp:
        if self.frontend in ("mlir", "tenon"):
            # Unlike `tenon.load`, this takes text whose weights are not at hand.
            is_implicit = not self.args.no_implicit_module
            options = {"context": self.driver.ctx, "implicit_module": is_implicit}
            return parse_mlir(text_of(piece), self.path, first_line=line, **options)
        if self.frontend in READERS:
            return READERS[self.frontend](piece, self.path)
        if self.args.frontend or self.frontend in self.driver.available_frontends:
            return self.driver.parse_chunk(io.BytesIO(piece.data), self.frontend) or ModuleOp([])
        raise TenonError(f"expected the extension .{' or .'.join(READERS)}, or -f FRONTEND")

    def _transform(self, module: ModuleOp) -> None:
        passes = self.driver.pipeline.passes
        self._verify(module)
        for position, module_pass in enumerate(passes, 1):
            start = time.perf_counter()
            try:
                module_pass.apply(self.driver.ctx, module)
            except DiagnosticException as error:
                raise (
                    error if isinstance(error, TenonError) else TenonError(shortened(str(error)))
                ) from None
            if self.args.time_passes:
                print(f"Pass {module_pass.name} took {time.perf_counter() - start} seconds")
            self._verify(module)
            if self.args.print_between_passes and position < len(passes):
                print(f"IR after {module_pass.name}:\n{self._text(module)}")

    def _verify(self, module: ModuleOp) -> None:
        if not self.args.disable_verify:
            verify(module)

    def _write(self, module: ModuleOp, output: IO[str]) -> None:
        is_default = self.args.target == "mlir"
        extension = extension_of(self.destination) if self.destination else None
        if self.args.target == "onnx" or (is_default and extension == "onnx"):
            if self.destination is None or self.args.split_input_file:
                raise TenonError("ONNX is binary, so it needs -o FILE and one module")
            WRITERS["onnx"](module, self.destination)
        elif is_default and self.destination and not self.args.split_input_file:
            write_mlir(module, self.destination, self._text)
        else:
            output.write(self._text(module) if is_default else self._emitted(module))

    def _text(self, module: ModuleOp) -> str:
        if self.args.syntax_highlight or self.args.print_no_properties:
            return self._emitted(module)
        return print_module(module, self.args.print_op_generic, self.args.print_debuginfo) + "\n"

    def _emitted(self, module: ModuleOp) -> str:
        try:
            return self.driver.output_resulting_program(module)
        except (DiagnosticException, ValueError, NotImplementedError) as error:
            raise TenonError(f"-t {self.args.target}: {shortened(str(error))}") from None

    @contextmanager
    def _text_output(self) -> Iterator[IO[str]]:
        """For all but a whole model, which is written with its weights."""
        if self.destination is None:
            yield sys.stdout
            return
        yield (text := io.StringIO())
        if text.tell():
            with atomic_write(self.destination) as stream:
                stream.write(text.getvalue().encode())


def _path(argument: str | None) -> Path | None:
    return None if argument in (None, "-") else Path(str(argument))
