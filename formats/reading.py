"""Opens a model file by its extension."""

from collections.abc import Callable
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError

from tenon.dialects.errors import TenonError
from tenon.dialects.registry import new_context
from tenon.dialects.verification import verify


def read_model(path: Path) -> ModuleOp:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise TenonError(f"{path}: expected one of {', '.join(_READERS)}")
    try:
        return reader(path)
    except OSError as error:
        raise TenonError(f"{path}: {error.strerror}") from None


def _read_onnx(path: Path) -> ModuleOp:
    import onnx

    from tenon.formats.onnx_import.graph import import_model

    if path.suffix.lower() == ".onnxtxt":
        return import_model(onnx.parser.parse_model(path.read_text("utf-8-sig")))
    return import_model(onnx.load(path, "protobuf"))


def _read_mlir(path: Path) -> ModuleOp:
    try:
        module = Parser(new_context(), path.read_text("utf-8-sig"), str(path)).parse_module()
    except ParseError as error:
        raise TenonError(str(error)) from None
    verify(module)
    return module


_READERS: dict[str, Callable[[Path], ModuleOp]] = {
    ".onnx": _read_onnx,
    ".onnxtxt": _read_onnx,
    ".mlir": _read_mlir,
}
