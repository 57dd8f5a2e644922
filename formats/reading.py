"""Opens a model file by its extension."""

from collections.abc import Callable
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.verification import verify
from tenon.formats.mlir_file import open_weights, require_weights
from tenon.formats.mlir_text import parse_module
from tenon.formats.sources import reading, source_bytes, text_of


def read_model(path: Path) -> ModuleOp:
    with reading(path):
        reader = _READERS.get(path.suffix.lower())
        if reader is None:
            raise TenonError(f"expected one of the extensions {', '.join(_READERS)}")
        return reader(source_bytes(path), path)


def import_proto(model: object) -> ModuleOp:
    from tenon.formats.onnx_import.graph import import_model
    from tenon.formats.onnx_reading import checked

    with reading("the ONNX model"):
        return import_model(checked(model))


def read_onnx(contents: Array, path: Path) -> ModuleOp:
    from tenon.formats.onnx_import.graph import import_model
    from tenon.formats.onnx_reading import parse_binary
    from tenon.formats.onnx_tensors import TensorReader

    return import_model(parse_binary(contents), TensorReader(path, contents))


def read_onnx_text(contents: Array, path: Path) -> ModuleOp:
    from tenon.formats.onnx_import.graph import import_model
    from tenon.formats.onnx_reading import parse_text
    from tenon.formats.onnx_tensors import TensorReader

    return import_model(parse_text(text_of(contents)), TensorReader(path))


def _read_mlir(contents: Array, path: Path) -> ModuleOp:
    module = parse_module(text_of(contents), str(path))
    open_weights(module, path)
    require_weights(module)
    verify(module)
    return module


_READERS: dict[str, Callable[[Array, Path], ModuleOp]] = {
    ".onnx": read_onnx,
    ".onnxtxt": read_onnx_text,
    ".mlir": _read_mlir,
}
