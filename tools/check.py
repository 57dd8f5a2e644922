"""`tenon check`: compares a back end with NumPy, and finds the first node that differs."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Mapping
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

import tenon
from tenon.dialects.dtypes import BF16, F16, Array
from tenon.dialects.locations import describe, source_node
from tenon.dialects.types import dtype_of
from tenon.runtime.backends import gpu_problem, say_once
from tenon.runtime.divergence import Reference, has_nan, relative_error
from tenon.tools import flags
from tenon.tools.main import FAILED
from tenon.tools.opening import feed_for

_TOLERANCES = {None: 1e-4, "f32": 1e-4, "tf32": 1e-2, "f16": 1e-2, "bf16": 5e-2}


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_running_flags(parser)
    parser.add_argument(
        "--tolerance",
        type=_tolerance,
        help="the relative error allowed, by norm; by default 1e-4, and more at lower precision",
    )


def run(args: Namespace) -> int:
    module = flags.load_module(args)
    feed = feed_for(args, signature := flags.signature_of(module))
    name = args.backend
    if name == "auto":
        name = "trt-sim" if (problem := gpu_problem(args.device)) else "tensorrt"
        if problem:
            say_once(f"tenon: checking simulated layers, because no GPU is usable: {problem}")

    def backend(module: ModuleOp) -> Mapping[str, Array]:
        dims = flags.given_dims(args, signature)
        options = {"precision": args.precision, "device": args.device}
        return tenon.compile(module, name, dims=dims, progress=True, **options)(feed)

    reference = Reference(module, signature.arrays(feed))
    actual, expected = backend(module), reference.outputs()
    tolerance = _default_tolerance(args, module) if args.tolerance is None else args.tolerance
    errors = dict(zip(actual, map(relative_error, actual.values(), expected), strict=True))
    differs = max(errors.values(), default=0) > tolerance
    has_nans = any(map(has_nan, expected))
    found = reference.first_divergence(backend, tolerance) if differs else None
    facts = {
        "backend": name,
        "tolerance": tolerance,
        "errors": {output: e if math.isfinite(e) else "inf" for output, e in errors.items()},
        "differs": differs,
        "first_difference": _node(found),
        "has_nan": has_nans,
        "first_nan": _node(reference.source_of_nan() if has_nans else None),
    }
    flags.report(args, facts, _lines(facts))
    return FAILED if differs or has_nans else 0


def _tolerance(text: str) -> float:
    try:
        if 0 <= (tolerance := float(text)) < math.inf:
            return tolerance
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected a number from 0 on, not {text!r}")


def _default_tolerance(args: Namespace, module: ModuleOp) -> float:
    """That of the lowest precision which the flag, or the model itself, uses."""
    used = {dtype_of(result) for op in module.walk() for result in op.results}
    narrow = (name for name, dtype in (("f16", F16), ("bf16", BF16)) if dtype in used)
    return max(_TOLERANCES[precision] for precision in (args.precision, *narrow))


def _node(op: Operation | None) -> dict[str, Any] | None:
    if op is None:
        return None
    return {"node": source_node(op), "op": op.name, "description": describe(op)}


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    for name, error in facts["errors"].items():
        yield f"{name}: relative error {float(error):.1e}"
    verdict = "differs from NumPy by more than" if facts["differs"] else "agrees with NumPy within"
    yield f"{facts['backend']} {verdict} {facts['tolerance']:.0e}"
    if found := facts["first_difference"]:
        yield f"the first difference is at {found['description']}"
    elif facts["differs"]:
        yield "no node differs once its result is an output, so a fusion of nodes is the cause"
    if found := facts["first_nan"]:
        yield f"the model itself gives NaN, from {found['description']}"
    elif facts["has_nan"]:
        yield "the model itself gives NaN, from a NaN in its inputs"
