"""A plan on disk: a safetensors file, then the SHA-256 of all its bytes."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.file_mapping import chunks_of
from tenon.formats.atomic import atomic_write
from tenon.formats.sources import reading, source_bytes
from tenon.formats.weights import map_arrays, serialize_arrays

FORMAT_VERSION = 1
_VERSION, _FACTS = "tenon.plan", "facts"
_MARK = b'{"__metadata__":{"%b"' % _VERSION.encode()
_MARK_PLACE = slice(8, 8 + len(_MARK))
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def is_plan(path: Path) -> bool:
    """Whether the file begins as a plan does, whatever its name."""
    if not path.is_file():
        return False
    with reading(path), path.open("rb") as stream:
        return stream.read(_MARK_PLACE.stop)[_MARK_PLACE] == _MARK


def write_plan(path: Path, facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    digest = hashlib.sha256()
    metadata = {_VERSION: str(FORMAT_VERSION), _FACTS: json.dumps(facts)}
    with atomic_write(path) as stream:
        for chunk in serialize_arrays(arrays, metadata):
            digest.update(chunk)
            stream.write(chunk)
        stream.write(digest.digest())


def read_plan(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    with reading(path):
        contents, digest = source_bytes(path), hashlib.sha256()
        if contents[_MARK_PLACE].tobytes() != _MARK:
            raise TenonError("the file is not a Tenon plan, or its beginning is damaged")
        for chunk in chunks_of(contents[:-_CHECKSUM_BYTES]):
            digest.update(chunk.data)
        if digest.digest() != contents[-_CHECKSUM_BYTES:].tobytes():
            raise TenonError("the plan is cut short or altered: its checksum does not match")
        arrays, metadata = map_arrays(path)
        if metadata[_VERSION] != str(FORMAT_VERSION):
            raise UnsupportedError(
                f"the plan has format version {metadata[_VERSION]}, and this Tenon reads "
                f"{FORMAT_VERSION}; upgrade xdsl-tenon"
            )
        return json.loads(metadata[_FACTS]), arrays
