"""The flags that several subcommands share, and what they stand for."""

from __future__ import annotations

import json
import zipfile
import zlib
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection, Iterable
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp

import tenon
from tenon.dialects.dims import symbol_name
from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.functions import entry_function
from tenon.dialects.types import Spec
from tenon.lowering.profiles import Span
from tenon.runtime.backends import BACKENDS
from tenon.runtime.pipeline import adopt
from tenon.runtime.plan_file import is_plan
from tenon.runtime.signature import Signature

_TRTEXEC_FLAGS = ("minShapes", "optShapes", "maxShapes")


def add_model_flags(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="an .onnx, .onnxtxt or .mlir file")
    parser.add_argument(
        "--wrt", action="append", default=[], metavar="NAME", help="add the gradient at this tensor"
    )
    parser.add_argument("--of", metavar="NAME", help="the output to differentiate")
    parser.add_argument(
        "--dim",
        action="append",
        default=[],
        type=_dim,
        metavar="NAME=MIN:OPT:MAX",
        help="the range of a dim; also NAME=MIN:MAX and NAME=SIZE",
    )
    for flag in _TRTEXEC_FLAGS:
        parser.add_argument(
            f"--{flag}", default={}, type=_shapes, metavar="INPUT:1x3,...", help="as in trtexec"
        )
    parser.add_argument(
        "-i",
        "--input",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="one input as .npy, or several by name as .npz",
    )
    parser.add_argument("--precision", choices=("f32", "tf32", "f16", "bf16"))
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")


def add_running_flags(parser: ArgumentParser) -> None:
    add_model_flags(parser)
    parser.add_argument("--backend", choices=BACKENDS, default="auto")
    parser.add_argument("--device", type=count, metavar="N", help="the number of the GPU")
    parser.add_argument("--seed", type=count, default=0, help="for the inputs that are not given")


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def load_module(args: Namespace) -> ModuleOp:
    """The model, with the gradients that the flags ask for."""
    if args.of is not None and not args.wrt:
        raise TenonError("--of needs --wrt")
    if is_plan(args.model):
        raise TenonError(f"{args.model} is a plan, but this command needs the model itself")
    adopt(module := tenon.load(args.model))
    return tenon.grad(module, wrt=args.wrt, of=args.of) if args.wrt else module


def signature_of(module: ModuleOp) -> Signature:
    return Signature.of(entry_function(module))


def given_dims(args: Namespace, signature: Signature) -> dict[str, Span]:
    """The ranges of --dim, and those that trtexec's flags give to the inputs' dims."""
    least, usual, greatest = (_sizes(getattr(args, flag), signature) for flag in _TRTEXEC_FLAGS)
    spans = {}
    for name in least | usual | greatest:
        middle = (least | greatest | usual)[name]
        spans[name] = least.get(name, middle), middle, greatest.get(name, middle)
    return spans | dict(args.dim)


def given_feeds(args: Namespace, signature: Signature) -> list[dict[str, Array]]:
    """The arrays of --input. A file that names an input again begins another feed."""
    feeds: list[dict[str, Array]] = []
    for argument in args.input:
        arrays = _read_arrays(argument, signature.inputs)
        if not feeds or feeds[-1].keys() & arrays.keys():
            feeds.append({})
        feeds[-1].update((n, _as_input(a, signature.inputs.get(n))) for n, a in arrays.items())
    return feeds


def output_path(args: Namespace, path: Path) -> Path:
    """Refuses a path that the command also reads, or cannot write, before any work is done."""
    sources = [args.model, *(_input_file(argument)[1] for argument in args.input)]
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise TenonError(f"{path} is one of the command's inputs; choose another output")
    if not path.parent.is_dir():
        raise TenonError(f"cannot write {path}: there is no folder {path.parent}")
    return path


def report(args: Namespace, facts: dict[str, Any], lines: Iterable[str]) -> None:
    print(json.dumps(facts, indent=2) if args.json else "\n".join(lines))


def _dim(text: str) -> tuple[str, Span]:
    name, _, numbers = text.rpartition("=")
    parts = numbers.split(":")
    if not name or len(parts) > 3 or not all(part.isdecimal() for part in parts):
        raise ArgumentTypeError(f"expected NAME=MIN:OPT:MAX, such as batch=1:8:32, not {text!r}")
    sizes = [int(part) for part in parts]
    return name, (sizes[0], sizes[len(sizes) // 2], sizes[-1])


def _shapes(text: str) -> dict[str, list[int]]:
    shapes = {}
    for entry in text.split(","):
        name, _, shape = entry.rpartition(":")
        sizes = [] if shape == "scalar" else shape.split("x")
        if not name or not all(size.isdecimal() for size in sizes):
            raise ArgumentTypeError(f"expected INPUT:SHAPE, such as x:1x3x224, not {entry!r}")
        shapes[name.strip("'")] = [int(size) for size in sizes]
    return shapes


def _sizes(shapes: dict[str, list[int]], signature: Signature) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for name, shape in shapes.items():
        if name not in signature.inputs:
            raise unknown_name("input", name, signature.inputs)
        spec = signature.inputs[name]
        misfit = TenonError(f"the shape {shape} does not fit the input {name!r}, which is {spec}")
        if len(shape) != len(spec.dims):
            raise misfit
        for dim, size in zip(spec.dims, shape, strict=True):
            if (symbol := symbol_name(dim)) is not None and sizes.setdefault(symbol, size) != size:
                raise TenonError(f"the shapes give {symbol} both {sizes[symbol]} and {size}")
            if isinstance(dim, int) and dim != size:
                raise misfit
    return sizes


def _input_file(argument: str) -> tuple[str | None, Path]:
    name, equals, path = argument.partition("=")
    return (name, Path(path)) if equals and not Path(argument).exists() else (None, Path(argument))


def _read_arrays(argument: str, inputs: Collection[str]) -> dict[str, Array]:
    name, path = _input_file(argument)
    try:
        contents = np.load(path)
        if not isinstance(contents, np.ndarray):
            with contents:
                return {key: np.asarray(member) for key, member in contents.items()}
    except OSError as error:
        raise TenonError(f"{path}: {error.strerror or error}") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, TokenError):
        raise TenonError(f"{path} is not a whole .npy or .npz file of numbers") from None
    if name is None:
        own = [known for known in inputs if not known.startswith("grad_")]
        name = own[0] if len(own) == 1 and path.stem not in inputs else path.stem
    return {name: contents}


def _as_input(array: Array, spec: Spec | None) -> Array:
    """A .npy file holds a type that NumPy lacks, such as bf16, as plain bytes of its width."""
    is_raw = array.dtype.kind == "V" and array.dtype.names is None
    if spec is not None and is_raw and array.itemsize == spec.dtype.itemsize:
        return array.view(spec.dtype)
    return array.astype(array.dtype.newbyteorder("="), copy=False)
