"""`tenon run`: one call of a model or a plan."""

import math
import zipfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tenon.dialects.dtypes import FLOATS, Array, dtype_name, widened
from tenon.dialects.errors import TenonError
from tenon.dialects.types import Spec
from tenon.formats.atomic import atomic_write
from tenon.tools import flags
from tenon.tools.opening import open_model

_SHOWN_ELEMENTS, _JSON_ELEMENTS = 64, 4096


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_running_flags(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="save the outputs as .npz, or one as .npy"
    )


def run(args: Namespace) -> None:
    path = args.output and flags.output_path(args, args.output)
    model, feed = open_model(args)
    if path and path.suffix == ".npy" and len(model.signature.outputs) != 1:
        raise TenonError(f"{path} holds one array, but the model has several outputs; use .npz")
    outputs = model(feed)
    if path:
        _save(path, outputs)
    facts = {"backend": model.backend, "outputs": {n: _facts(a) for n, a in outputs.items()}}
    flags.report(args, facts, [f"wrote {path}"] if path else _lines(outputs))


def _lines(outputs: Mapping[str, Array]) -> Iterator[str]:
    for name, array in outputs.items():
        yield f"{name}: {Spec(array.dtype, array.shape)}"
        yield np.array2string(widened(array), threshold=_SHOWN_ELEMENTS, max_line_width=100)


def _facts(array: Array) -> dict[str, Any]:
    """Large arrays have no `values`. JSON lacks NaN and the infinities, so they are strings."""
    facts: dict[str, Any] = {"dtype": dtype_name(array.dtype), "shape": array.shape}
    if array.size <= _JSON_ELEMENTS:
        spell = np.frompyfunc(lambda value: value if math.isfinite(value) else str(value), 1, 1)
        values = spell(array.astype(float)) if array.dtype in FLOATS else array
        facts["values"] = np.asarray(values, object).tolist()
    return facts


def _save(path: Path, outputs: Mapping[str, Array]) -> None:
    with atomic_write(path) as stream:
        if path.suffix == ".npy":
            np.save(stream, next(iter(outputs.values())))
            return
        # Not `np.savez`, which takes an output called "file" for its own argument.
        with zipfile.ZipFile(stream, "w") as archive:
            for name, array in outputs.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)
