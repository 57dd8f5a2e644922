"""Loading and saving modules."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.errors import TenonError
from tenon.formats.mlir_file import write_mlir
from tenon.formats.reading import import_proto, read_model

if TYPE_CHECKING:
    import onnx


def load(source: str | PathLike[str] | onnx.ModelProto) -> ModuleOp:
    """Reads and verifies an .onnx, .onnxtxt or .mlir file, or an ONNX model in memory."""
    return read_model(Path(source)) if isinstance(source, str | PathLike) else import_proto(source)


def save(module: ModuleOp, path: str | PathLike[str]) -> None:
    """Writes an .mlir or .onnx file atomically. Large weights may go to a file beside it."""
    if not isinstance(module, ModuleOp):
        raise TenonError(f"expected a module, as tenon.load gives, not {type(module).__name__}")
    match (path := Path(path)).suffix.lower():
        case ".mlir":
            write_mlir(module, path)
        case ".onnx":
            from tenon.formats.onnx_writing import write_onnx
            from tenon.transforms.exporting import exported

            write_onnx(exported(module), path)
        case _:
            raise TenonError(f"{path}: expected the extension .mlir or .onnx")
