"""Front ends and targets, by which a stock `xdsl-opt` reads and writes Tenon's files."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, ClassVar

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from tenon.files import WRITERS
from tenon.formats.reading import READERS
from tenon.formats.sources import check_has_contents, reading


class _Frontend(Frontend):
    extension: ClassVar[str]

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        with reading(input_name):
            check_has_contents(contents := np.frombuffer(input.read(), np.uint8))
            return READERS[self.extension](contents, Path(input_name))


class OnnxFrontend(_Frontend):
    name = extension = "onnx"


class OnnxTextFrontend(_Frontend):
    name = extension = "onnxtxt"


class TenonFrontend(_Frontend):
    """MLIR text, with the weights file that it names."""

    name, extension = "tenon", "mlir"


@dataclass(frozen=True)
class _Target(Target):
    """xDSL hands a target a stream of text, which cannot take weights. So it writes to `path`."""

    extension: ClassVar[str]

    path: str

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        WRITERS[self.extension](module, Path(self.path))


class OnnxTarget(_Target):
    name = extension = "onnx"


class TenonTarget(_Target):
    """MLIR text, with a weights file beside it."""

    name, extension = "tenon", "mlir"
