"""Writes a model file by its extension."""

from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.errors import TenonError
from tenon.formats.mlir_file import write_mlir


def write_model(module: ModuleOp, path: Path) -> None:
    match path.suffix.lower():
        case ".mlir":
            write_mlir(module, path)
        case _:
            raise TenonError(f"{path}: expected the extension .mlir or .onnx")
