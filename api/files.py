"""Loading and saving modules."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.errors import TenonError
from tenon.formats.mlir_file import write_mlir
from tenon.formats.reading import extension_of, import_proto, read_model
from tenon.formats.sources import reading

if TYPE_CHECKING:
    import onnx


def load(source: str | PathLike[str] | onnx.ModelProto) -> ModuleOp:
    """Reads and verifies an .onnx, .onnxtxt or .mlir file, or an ONNX model in memory."""
    if isinstance(source, str | PathLike):
        return read_model(Path(source))
    with reading(None):
        return import_proto(source)


def save(module: ModuleOp, path: str | PathLike[str]) -> None:
    """Writes an .mlir or .onnx file atomically. Large weights may go to a file beside it."""
    if not isinstance(module, ModuleOp):
        raise TenonError(f"expected a module, as tenon.load gives, not {type(module).__name__}")
    if (writer := WRITERS.get(extension_of(Path(path)))) is None:
        raise TenonError(f"{path}: expected the extension .{' or .'.join(WRITERS)}")
    writer(module, Path(path))


def _write_onnx(module: ModuleOp, path: Path) -> None:
    from tenon.formats.onnx_writing import write_onnx
    from tenon.transforms.exporting import exported

    write_onnx(exported(module), path)


WRITERS: dict[str, Callable[[ModuleOp, Path], None]] = {"mlir": write_mlir, "onnx": _write_onnx}
