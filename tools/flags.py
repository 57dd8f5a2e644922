"""The flags that several subcommands share, and what they stand for."""

from __future__ import annotations

import json
import zipfile
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp

import tenon
from tenon.dialects.dims import symbol_name
from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError, unknown_name
from tenon.lowering.profiles import Span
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


def load_module(args: Namespace) -> ModuleOp:
    """The model, with the gradients that the flags ask for."""
    if args.of is not None and not args.wrt:
        raise TenonError("--of needs --wrt")
    module = tenon.load(args.model)
    return tenon.grad(module, wrt=args.wrt, of=args.of) if args.wrt else module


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
        feeds[-1].update(arrays)
    return feeds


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


def _read_arrays(argument: str, inputs: Iterable[str]) -> dict[str, Array]:
    name, path = None, argument
    if "=" in argument and not Path(argument).exists():
        name, _, path = argument.partition("=")
    try:
        contents = np.load(path)
        if not isinstance(contents, np.ndarray):
            with contents:
                return dict(contents)
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise TenonError(f"{path} is not a whole .npy or .npz file of numbers") from None
    if name is None:
        names = list(inputs)
        name = names[0] if len(names) == 1 else Path(path).stem
    return {name: contents}
