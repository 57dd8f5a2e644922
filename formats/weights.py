"""The safetensors format, streamed out and memory-mapped back.

The safetensors package holds a copy of every array while it writes or reads, so it is not used.
"""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tenon.dialects.dtypes import ALL_DTYPES, Array, DType
from tenon.dialects.errors import TenonError
from tenon.dialects.file_mapping import chunks_of
from tenon.formats.sources import reading, source_bytes

METADATA_KEY = "__metadata__"
_MAX_HEADER_BYTES = 100_000_000
_CODES = {
    "bool": "BOOL",
    "bfloat16": "BF16",
    "float8_e4m3fn": "F8_E4M3",
    "float8_e5m2": "F8_E5M2",
    **{f"float{bits}": f"F{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"I{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"U{bits}" for bits in (8, 16, 32, 64)},
}
_DTYPES = {_CODES[dtype.name]: dtype for dtype in ALL_DTYPES if dtype.name in _CODES}


def stored_dtype(dtype: DType) -> DType:
    """A type that the format lacks, or packs, is stored as one u8 for each element."""
    return dtype if dtype.name in _CODES else np.dtype(np.uint8)


def serialize_arrays(
    arrays: Mapping[str, Array], metadata: Mapping[str, str]
) -> Iterator[bytes | memoryview]:
    """The bytes of a file, in pieces."""
    # The format allows no gaps, so the widest come first to keep every array aligned.
    ordered = sorted(arrays.items(), key=lambda entry: -entry[1].itemsize)
    header: dict[str, Any] = {METADATA_KEY: dict(metadata)}
    end = 0
    for key, array in ordered:
        code, start, end = _CODES[stored_dtype(array.dtype).name], end, end + array.nbytes
        header[key] = {"dtype": code, "shape": array.shape, "data_offsets": [start, end]}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % 64)
    yield len(text).to_bytes(8, "little") + text
    for _, array in ordered:
        yield from (chunk.data for chunk in chunks_of(array))


def map_arrays(path: Path) -> tuple[dict[str, Array], dict[str, str]]:
    """Read-only views of a file's arrays, and its metadata."""
    with reading(path):
        contents = source_bytes(path)
        start = 8 + int.from_bytes(contents[:8], "little")
        if start > min(contents.size, _MAX_HEADER_BYTES):
            raise TenonError("the file is cut short, or is not in the safetensors format")
        try:
            header = json.loads(contents[8:start].tobytes())
            metadata = dict(header.pop(METADATA_KEY, {}))
            arrays = {key: _view(key, entry, contents[start:]) for key, entry in header.items()}
        except (ValueError, TypeError, KeyError, AttributeError):
            raise TenonError("the safetensors header is damaged") from None
    return arrays, metadata


def _view(key: str, entry: Mapping[str, Any], data: Array) -> Array:
    dtype, shape, (start, end) = _DTYPES[entry["dtype"]], entry["shape"], entry["data_offsets"]
    if start < 0 or end - start != math.prod(shape) * dtype.itemsize:
        raise ValueError(key)
    if end > data.size:
        raise TenonError(f"the file is cut short: {key!r} lacks {end - data.size} bytes")
    return data[start:end].view(dtype).reshape(shape)
