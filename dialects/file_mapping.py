"""The bytes of a file as an array, so that weights are views of it and never copies."""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError

MAPPED_BYTES = 16 << 20
"""A smaller file is read whole, after which nothing that happens to it matters."""
_CHUNK_BYTES = 8 << 20


class _Mapping(mmap.mmap):
    path: Path
    status: os.stat_result

    @classmethod
    def of(cls, descriptor: int, path: Path) -> Self:
        mapping = cls(descriptor, 0, access=mmap.ACCESS_READ)
        mapping.path, mapping.status = path.resolve(), os.fstat(descriptor)
        return mapping

    def check(self) -> None:
        try:
            now = self.path.stat()
        except OSError:
            return  # The mapping outlives a file that is deleted, or replaced by a rename.
        if os.path.samestat(now, self.status) and _version(now) != _version(self.status):
            raise TenonError(
                f"{self.path} was overwritten while its weights were in use; load it again"
            )

    def release_pages(self) -> None:
        if hasattr(mmap, "MADV_DONTNEED"):
            self.madvise(mmap.MADV_DONTNEED)


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def file_bytes(path: Path) -> Array:
    """A read-only vector of u8."""
    with path.open("rb") as stream:
        if os.fstat(stream.fileno()).st_size < MAPPED_BYTES:
            return np.frombuffer(stream.read(), np.uint8)
        return np.frombuffer(_Mapping.of(stream.fileno(), path), np.uint8)


def memory_owner(view: object) -> object:
    """What a chain of views ends in."""
    base = view.obj if isinstance(view, memoryview) else getattr(view, "base", None)
    return view if base is None else memory_owner(base)


def _mapping_of(array: Array) -> _Mapping | None:
    return owner if isinstance(owner := memory_owner(array), _Mapping) else None


def check_intact(array: Array) -> None:
    """Refuses a view of a file that has changed: to read it gives other values, or SIGBUS."""
    if (mapping := _mapping_of(array)) is not None:
        mapping.check()


def chunks_of(array: Array) -> Iterator[Array]:
    """The elements in row-major order as vectors of u8, without holding more than one."""
    flat = array.reshape(-1) if array.flags.c_contiguous else array.flat
    step, mapping = _CHUNK_BYTES // array.itemsize, _mapping_of(array)
    for start in range(0, array.size, step):
        yield flat[start : start + step].view(np.uint8)
        if mapping is not None:
            mapping.release_pages()


def aligned_copy(array: Array) -> Array:
    copy, position = np.empty(array.nbytes, np.uint8), 0
    for chunk in chunks_of(array):
        copy[position : position + chunk.size] = chunk
        position += chunk.size
    copy.flags.writeable = False
    return copy.view(array.dtype).reshape(array.shape)
