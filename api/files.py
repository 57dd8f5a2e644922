"""Loading and saving modules."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from tenon.formats.reading import read_model

if TYPE_CHECKING:
    import onnx


def load(source: str | PathLike[str] | onnx.ModelProto) -> ModuleOp:
    """Reads and verifies an .onnx, .onnxtxt or .mlir file, or an ONNX model in memory."""
    if isinstance(source, str | PathLike):
        return read_model(Path(source))
    from tenon.formats.onnx_import.graph import import_model

    return import_model(source)
