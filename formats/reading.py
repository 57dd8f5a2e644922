"""Opens a model file by its extension. The onnx package is imported only for a model of its own."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import entry_function
from tenon.dialects.garbage import collector_paused
from tenon.dialects.verification import shortened, verify
from tenon.formats.limits import check_tensor_sizes
from tenon.formats.mlir_file import parse_mlir, require_weights
from tenon.formats.sources import reading, source_bytes, text_of

if TYPE_CHECKING:
    from onnx import ModelProto


def read_model(path: Path) -> ModuleOp:
    with reading(path):
        if (reader := READERS.get(extension_of(path))) is None:
            raise TenonError(f"expected the extension .{' or .'.join(READERS)}")
        return reader(source_bytes(path), path)


def extension_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


@collector_paused()
def import_proto(
    model: ModelProto, path: Path | None = None, contents: Array | None = None
) -> ModuleOp:
    from onnx.checker import ValidationError
    from onnx.shape_inference import InferenceError

    from tenon.formats.onnx_import.graph import import_model
    from tenon.formats.onnx_marks import restore_conditions
    from tenon.formats.onnx_reading import checked
    from tenon.formats.onnx_tensors import TensorReader

    try:
        module = import_model(checked(model), TensorReader(path, contents))
    except (InferenceError, ValidationError) as error:
        raise TenonError(f"ONNX rejects the model: {shortened(str(error))}") from None
    check_tensor_sizes(module)
    restore_conditions(model, entry_function(module))
    return module


def _read_onnx(contents: Array, path: Path) -> ModuleOp:
    from tenon.formats.onnx_reading import parse_binary

    return import_proto(parse_binary(contents), path, contents)


def _read_onnx_text(contents: Array, path: Path) -> ModuleOp:
    from tenon.formats.onnx_reading import parse_text

    return import_proto(parse_text(text_of(contents)), path)


def _read_mlir(contents: Array, path: Path) -> ModuleOp:
    module = parse_mlir(text_of(contents), path)
    require_weights(module)
    verify(module)
    return module


READERS: dict[str, Callable[[Array, Path], ModuleOp]] = {
    "onnx": _read_onnx,
    "onnxtxt": _read_onnx_text,
    "mlir": _read_mlir,
}
"""Each takes a file's bytes, and its path, beside which the weights may lie."""
