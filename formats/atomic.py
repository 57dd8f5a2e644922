"""Writing files so that a reader sees the old contents or the new, even after a kill."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from tenon.dialects.errors import TenonError
from tenon.dialects.file_mapping import file_bytes

Chunks: TypeAlias = Iterable[bytes | memoryview]

_DIGEST_LENGTH = 16


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes replace the file when the block ends without an error."""
    with _naming(path):
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with _scratch_beside(target) as scratch:
            with _synced(scratch, like=target) as stream:
                yield stream
            scratch.replace(target)


def write_with_companion(
    path: Path,
    suffix: str,
    companion: Chunks | None,
    contents: Callable[[str | None], Chunks],
) -> None:
    """Writes a file, and beside it a companion whose name `contents` takes and must mention.

    The companion is named after its bytes, so the one rename of `path` switches to both.
    Only then is the companion of the replaced file removed, unless a copy still mentions it.
    """
    with _naming(path):
        target = Path(os.path.realpath(path))
        with atomic_write(path) as stream:
            replaced = _own_companions(target, suffix)
            name = None if companion is None else _write_companion(target, suffix, companion)
            stream.writelines(contents(name))
        for old in replaced:
            if old.name != name:
                old.unlink(missing_ok=True)


def _write_companion(target: Path, suffix: str, chunks: Chunks) -> str:
    if target.exists() and not target.is_file():
        raise TenonError(f"{target}: a model with large weights needs a regular file")
    digest = hashlib.sha256()
    with _scratch_beside(target) as scratch:
        with _synced(scratch, like=target) as stream:
            for chunk in chunks:
                digest.update(chunk)
                stream.write(chunk)
        name = f"{target.name}.{digest.hexdigest()[:_DIGEST_LENGTH]}{suffix}"
        scratch.replace(target.with_name(name))
    return name


def _own_companions(target: Path, suffix: str) -> list[Path]:
    """Those that the file mentions, and that no backup of it in the same folder does."""
    ending = re.compile(rb"\.[0-9a-f]{%d}%b" % (_DIGEST_LENGTH, re.escape(suffix).encode()))

    def mentioned_in(file: Path) -> set[bytes]:
        return set(ending.findall(file_bytes(file).data))

    own = mentioned_in(target) if target.is_file() else set()
    for other in target.parent.iterdir() if own else ():
        if other != target and other.is_file() and os.access(other, os.R_OK):
            is_similar = 0.5 < other.stat().st_size / target.stat().st_size < 2
            own -= mentioned_in(other) if is_similar else set()
    return [target.with_name(target.name + found.decode()) for found in own]


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    scratch = target.with_name(f".tenon-{secrets.token_hex(8)}.tmp")
    try:
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _synced(path: Path, like: Path) -> Iterator[BinaryIO]:
    with path.open("xb") as stream:
        if like.exists():
            shutil.copymode(like, path)
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TenonError(f"cannot write {path}: {error.strerror or error}") from None
