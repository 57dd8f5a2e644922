"""Opens a model file by its extension."""

from collections.abc import Callable
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.errors import TenonError
from tenon.dialects.verification import verify
from tenon.formats.mlir_file import open_weights, require_weights
from tenon.formats.mlir_text import parse_module
from tenon.formats.sources import reading, source_bytes


def read_model(path: Path) -> ModuleOp:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise TenonError(f"{path}: expected one of {', '.join(_READERS)}")
    with reading(path):
        return reader(path)


def _read_onnx(path: Path) -> ModuleOp:
    import onnx

    from tenon.formats.onnx_import.graph import import_model

    if path.suffix.lower() == ".onnxtxt":
        return import_model(onnx.parser.parse_model(path.read_text("utf-8-sig")))
    return import_model(onnx.load(path, "protobuf"))


def _read_mlir(path: Path) -> ModuleOp:
    module = parse_module(source_bytes(path).tobytes().decode("utf-8-sig"), str(path))
    open_weights(module, path)
    require_weights(module)
    verify(module)
    return module


_READERS: dict[str, Callable[[Path], ModuleOp]] = {
    ".onnx": _read_onnx,
    ".onnxtxt": _read_onnx,
    ".mlir": _read_mlir,
}
