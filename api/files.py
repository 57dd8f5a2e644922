"""Loading and saving modules."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.errors import TenonError
from tenon.formats.reading import read_model
from tenon.formats.writing import write_model

if TYPE_CHECKING:
    import onnx


def load(source: str | PathLike[str] | onnx.ModelProto) -> ModuleOp:
    """Reads and verifies an .onnx, .onnxtxt or .mlir file, or an ONNX model in memory."""
    if isinstance(source, str | PathLike):
        return read_model(Path(source))
    from tenon.formats.onnx_import.graph import import_model

    return import_model(source)


def save(module: ModuleOp, path: str | PathLike[str]) -> None:
    """Writes an .mlir or .onnx file atomically. Large weights may go to a file beside it."""
    if not isinstance(module, ModuleOp):
        raise TenonError(f"expected a module, as tenon.load gives, not {type(module).__name__}")
    write_model(module, Path(path))
