"""Engines and kernels on disk. An entry that is missing, damaged or unwritable only costs time.

Each entry is one file, put in place by a rename, so processes need no lock to share the folder.
"""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from tenon.dialects.errors import TenonError
from tenon.formats.atomic import Chunks, atomic_write

DEFAULT_MEGABYTES = 8192
_MAX_ENTRIES = 4096
"""Each store lists the folder."""
_SUFFIX = ".tenon-cache"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_ABANDONED_SECONDS = 3600


def cache_folder() -> Path:
    return Path(os.environ.get("TENON_CACHE_DIR") or platformdirs.user_cache_dir("tenon"))


def key_of(facts: Iterable[object], contents: Chunks = ()) -> str:
    digest = hashlib.sha256(repr(list(facts)).encode())
    for chunk in contents:
        digest.update(chunk)
    return digest.hexdigest()


def is_enabled() -> bool:
    return _limit() > 0


def load(key: str) -> bytes | None:
    if not is_enabled():
        return None
    path = cache_folder() / f"{key}{_SUFFIX}"
    try:
        with path.open("rb") as stream:
            checksum, payload = stream.read(_CHECKSUM_BYTES), stream.read()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    return payload if checksum == _checksum(key, payload) else None


def store(key: str, payload: bytes) -> None:
    if (room := _limit() - _CHECKSUM_BYTES - len(payload)) < 0:
        return
    with suppress(OSError, TenonError):
        # Private, since engines hold the model's weights.
        (folder := cache_folder()).mkdir(mode=0o700, parents=True, exist_ok=True)
        _shrink(folder, room)
        with atomic_write(folder / f"{key}{_SUFFIX}") as stream:
            stream.writelines([_checksum(key, payload), payload])


def _checksum(key: str, payload: bytes) -> bytes:
    return bytes.fromhex(key_of([key], [payload]))


def _limit() -> int:
    text = os.environ.get("TENON_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise TenonError(f"TENON_CACHE_MB must be a whole number of megabytes, not {text!r}")
    return int(text) << 20


def _shrink(folder: Path, room: int) -> None:
    """Removes the least recently used entries, and what killed writers left. Nothing else."""
    for count, (status, path) in enumerate(_newest_first(folder, f"*{_SUFFIX}"), 1):
        if (room := room - status.st_size) < 0 or count >= _MAX_ENTRIES:
            path.unlink(missing_ok=True)
    for status, path in _newest_first(folder, ".tenon-*.tmp"):
        if time.time() - status.st_mtime > _ABANDONED_SECONDS:
            path.unlink(missing_ok=True)


def _newest_first(folder: Path, pattern: str) -> list[tuple[os.stat_result, Path]]:
    files = []
    for path in folder.glob(pattern):
        with suppress(FileNotFoundError):
            files.append((path.stat(), path))
    return sorted(files, key=lambda file: -file[0].st_mtime_ns)
