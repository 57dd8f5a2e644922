"""A module as MLIR text, and the large arrays that the text refers to by key."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from xdsl.dialects.builtin import IntegerAttr, ModuleOp, StringAttr, i64
from xdsl.ir import Attribute

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tensor_data import TensorData, TensorDataAttr
from tenon.dialects.verification import verify
from tenon.formats.atomic import write_with_companion
from tenon.formats.limits import check_tensor_sizes
from tenon.formats.mlir_text import TextError, parse_module, print_module
from tenon.formats.names import UniqueNames
from tenon.formats.sources import companion_path, reading
from tenon.formats.weights import METADATA_KEY, map_arrays, serialize_arrays, stored_dtype

FORMAT_VERSION = 1
# These attributes describe a file, so a module in memory does not have them.
_VERSION = "tenon.format_version"
_WEIGHTS_FILE = "tenon.weights_file"


def write_mlir(
    module: ModuleOp, path: Path, to_text: Callable[[ModuleOp], str] = print_module
) -> None:
    stored, arrays = _with_unique_keys(module)

    def contents(weights_name: str | None) -> Iterator[bytes]:
        if weights_name is not None:
            stored.attributes[_WEIGHTS_FILE] = StringAttr(weights_name)
        yield to_text(stored).encode()

    weights = serialize_arrays(arrays, {_VERSION: str(FORMAT_VERSION)}) if arrays else None
    write_with_companion(path, ".safetensors", weights, contents)


def parse_mlir(text: str, path: Path, **options: Any) -> ModuleOp:
    """The module, with the arrays of the weights file that it names. It is not verified."""
    module = _parse_versioned(text, str(path), **options)
    check_tensor_sizes(module)
    if (location := module.attributes.pop(_WEIGHTS_FILE, None)) is not None:
        if not isinstance(location, StringAttr):
            raise TenonError(f"{_WEIGHTS_FILE} must be a string")
        weights_path = companion_path(path, location.data)
        arrays, _ = map_arrays(weights_path)
        with reading(weights_path):
            _attach(module, arrays)
    return module


def require_weights(module: ModuleOp) -> None:
    for _, _, data in _stored_data(module):
        if data.loaded is None:
            raise TenonError(
                f"the text refers to the weight {data.key!r}, but names no weights file; "
                "write such a module with tenon.save or `tenon-opt -o`"
            )


def pack_module(module: ModuleOp) -> tuple[str, dict[str, Array]]:
    """The text and the arrays, for a file of another kind to hold."""
    stored, arrays = _with_unique_keys(module)
    return print_module(stored), arrays


def unpack_module(text: str, arrays: Mapping[str, Array], name: str) -> ModuleOp:
    """The verified module that `pack_module` took. Errors speak of the file as `name`."""
    with reading(name):
        module = _parse_versioned(text, name)
        _attach(module, arrays)
        verify(module)
    return module


def _stored_data(module: ModuleOp) -> Iterator[tuple[dict[str, Attribute], str, TensorData]]:
    """The data that prints as a key, and the place that holds it."""
    for op in module.walk():
        for holder in (op.properties, op.attributes):
            for name, attribute in holder.items():
                if isinstance(attribute, TensorDataAttr) and attribute.data.key is not None:
                    yield holder, name, attribute.data


@collector_paused()
def _with_unique_keys(module: ModuleOp) -> tuple[ModuleOp, dict[str, Array]]:
    copy, names = module.clone(), UniqueNames([METADATA_KEY])
    copy.attributes[_VERSION] = IntegerAttr(FORMAT_VERSION, i64)
    keyed: dict[TensorData, TensorDataAttr] = {}
    arrays: dict[str, Array] = {}
    for holder, name, data in _stored_data(copy):
        if data not in keyed:
            key = names.claim(str(data.key))
            arrays[key] = data.in_place
            keyed[data] = TensorDataAttr(TensorData(data.dtype, data.shape, arrays[key], key))
        holder[name] = keyed[data]
    return copy, arrays


def _attach(module: ModuleOp, arrays: Mapping[str, Array]) -> None:
    for holder, name, data in _stored_data(module):
        if (array := arrays.get(str(data.key))) is None:
            raise TenonError(f"the weight {data.key!r} is missing")
        if (array.dtype, array.shape) != (stored_dtype(data.dtype), data.shape):
            raise TenonError(
                f"the weight {data.key!r} is {array.dtype}{list(array.shape)}, "
                f"but the model takes {data.dtype}{list(data.shape)}"
            )
        view = array.view(data.dtype)
        holder[name] = TensorDataAttr(TensorData(data.dtype, data.shape, view, data.key))


def _parse_versioned(text: str, name: str, **options: Any) -> ModuleOp:
    try:
        module = parse_module(text, name, **options)
    except TextError:
        if stated := re.search(rf"{_VERSION} = (\d{{1,9}})", text):
            _check_version(int(stated[1]))
        raise
    version = module.attributes.pop(_VERSION, IntegerAttr(FORMAT_VERSION, i64))
    if not isinstance(version, IntegerAttr):
        raise TenonError(f"{_VERSION} must be an integer")
    _check_version(version.value.data)
    return module


def _check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise UnsupportedError(
            f"the file has format version {version}, and this Tenon reads up to "
            f"{FORMAT_VERSION}; upgrade xdsl-tenon"
        )
