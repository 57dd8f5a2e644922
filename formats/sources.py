"""Opening the files of a model, with errors that name the file."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tenon.dialects.checks import ShapeError
from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.file_mapping import file_bytes

_LFS_POINTER = b"version https://git-lfs"


@contextmanager
def reading(source: Path | str | None) -> Iterator[None]:
    """Puts the source's name before each error that does not start with it."""

    def named(message: str) -> str:
        is_named = source is None or message.startswith(f"{source}:")
        return message if is_named else f"{source}: {message}"

    try:
        yield
    except ShapeError as error:
        raise ShapeError(named(error.subject), error.problem) from None
    except TenonError as error:
        error.args = (named(str(error)),)
        raise
    except OSError as error:
        raise TenonError(named(error.strerror or str(error))) from None
    except RecursionError:
        raise TenonError(named("the contents nest too deeply")) from None
    except MemoryError:
        raise TenonError(named("there is not enough memory for it")) from None


def source_bytes(path: Path) -> Array:
    contents = file_bytes(path)
    check_has_contents(contents)
    return contents


def check_has_contents(contents: Array) -> None:
    if contents.size == 0:
        raise TenonError("the file is empty")
    if contents[: len(_LFS_POINTER)].tobytes() == _LFS_POINTER:
        raise TenonError("the file is a Git LFS pointer; fetch its contents with `git lfs pull`")


def text_of(contents: Array) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(contents.data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise TenonError(f"the file is not UTF-8 text, from byte {error.start} on") from None


def companion_path(model: Path, location: str) -> Path:
    """The weights file that a model names, which must lie in the model's folder.

    A model that is a link has two folders, its own and its target's, as in Hugging Face's cache.
    """
    if "\0" not in location:
        folders = [Path(os.path.realpath(model.parent)), Path(os.path.realpath(model)).parent]
        candidates = [model.parent / location, folders[1] / location]
        path = next(filter(_weights_exist, candidates), candidates[0])
        if any(map(Path(os.path.realpath(path)).is_relative_to, folders)):
            if not path.is_file():
                raise TenonError(f"its weights file {location!r} is missing")
            return path
    raise TenonError(f"the weights path {location!r} leaves the model's folder")


def _weights_exist(path: Path) -> bool:
    """`Path.exists` would hide why the system refuses a path."""
    try:
        path.stat()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise TenonError(f"its weights file cannot be opened: {error.strerror}") from None
    return True
