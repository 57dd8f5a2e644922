"""`tenon-opt`: runs passes on .mlir, .onnx and .onnxtxt files."""

import sys
from pathlib import Path
from typing import IO

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException, ParseError
from xdsl.xdsl_opt_main import xDSLOptMain

from tenon.dialects.errors import TenonError


class TenonOptMain(xDSLOptMain):
    def register_all_frontends(self) -> None:
        super().register_all_frontends()
        self.available_frontends["onnx"] = self.available_frontends["onnxtxt"] = self._import_onnx

    def _import_onnx(self, stream: IO[bytes]) -> ModuleOp:
        from tenon.formats.reading import read_model

        return read_model(Path(self.get_input_name()))

    def apply_passes(self, prog: ModuleOp) -> None:
        from tenon.dialects.verification import verify

        try:
            if not self.args.disable_verify:
                verify(prog)
            super().apply_passes(prog)
        except TenonError as error:
            raise DiagnosticException(str(error)) from None


def main() -> None:
    try:
        TenonOptMain(description="Tenon's optimizer driver").run()
    except (TenonError, DiagnosticException, ParseError, OSError) as error:
        sys.exit(f"error: {error}")
