"""`tenon build`: a plan, a bare engine or a Triton model repository."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tenon
from tenon.dialects.errors import TenonError
from tenon.formats.atomic import atomic_write
from tenon.lowering.guards import STATUS_OUTPUT
from tenon.lowering.tensorrt_api import installed_package
from tenon.runtime.building import Builder
from tenon.runtime.plan import Plan
from tenon.runtime.ranges import checked_ranges
from tenon.runtime.standalone import only_engine, triton_config, without_scalars
from tenon.tools import flags
from tenon.tools.feeds import example_feeds


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_model_flags(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help="by default MODEL.plan in this folder"
    )
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--engine", nargs="?", const="", metavar="FILE", help="write one bare TensorRT engine"
    )
    kind.add_argument(
        "--triton", nargs="?", const="", metavar="FOLDER", help="write a Triton model repository"
    )
    kind.add_argument(
        "--not-portable",
        action="store_true",
        help="a smaller plan, which cannot be rebuilt for another TensorRT or run on NumPy",
    )
    parser.add_argument("--require-full", action="store_true", help="leave no op on the host")
    parser.add_argument(
        "--swappable",
        action="append",
        default=[],
        metavar="WEIGHT",
        help="let this weight be replaced with no rebuild",
    )
    parser.add_argument("--device", type=flags.count, metavar="N", help="the number of the GPU")


def run(args: Namespace) -> None:
    is_bare = args.engine is not None or args.triton is not None
    suffix = "_triton" if args.triton is not None else ".engine" if is_bare else ".plan"
    chosen = args.engine or args.triton or args.output or f"{args.model.stem}{suffix}"
    path = flags.output_path(args, Path(chosen))
    plan = _build(args, require_full=args.require_full or is_bare)
    if is_bare:
        only_engine(plan.module)
        plan = plan.final()
    if args.triton is not None:
        _write_repository(plan, path / args.model.stem, args.device or 0)
    elif is_bare:
        _write(path, plan.engines[0])
    else:
        plan.save(path, portable=not args.not_portable)
    facts = {
        "path": str(path),
        "engines": len(plan.built),
        "num_layers": plan.num_layers,
        "fallback_ops": plan.fallback_ops,
        "ranges": plan.program.ranges,
        "target": plan.built[0].target if plan.built else None,
        "notes": list(_notes(plan)) if is_bare else [],
    }
    flags.report(args, facts, _lines(facts))


def _build(args: Namespace, require_full: bool) -> Plan:
    module = flags.load_module(args)
    signature = flags.signature_of(module)
    dims, examples = flags.given_dims(args, signature), example_feeds(args, signature)
    checked_ranges(dims, signature.dim_names)
    if not examples and (unknown := [name for name in signature.dim_names if name not in dims]):
        wanted = " ".join(f"--dim {shlex.quote(name)}=MIN:OPT:MAX" for name in unknown)
        raise TenonError(f"the model's sizes need ranges: pass {wanted}, or examples with -i")
    return tenon.build(
        module,
        dims,
        examples,
        precision=args.precision,
        device=args.device,
        require_full=require_full,
        swappable=args.swappable,
        progress=True,
    )


def _write_repository(plan: Plan, folder: Path, device: int) -> None:
    engine = without_scalars(only_engine(plan.module))
    built = Builder(plan.program.tf32, device, progress=True).build(engine, plan.built[0].profiles)
    (folder / "1").mkdir(parents=True, exist_ok=True)
    _write(folder / "1" / "model.plan", built.serialized)
    _write(folder / "config.pbtxt", triton_config(engine).encode())


def _write(path: Path, contents: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(contents)


def _notes(plan: Plan) -> Iterator[str]:
    if STATUS_OUTPUT in plan.built[0].outputs:
        yield f"the extra output {STATUS_OUTPUT!r} is 0 unless an index was out of range"
    if installed_package() == "tensorrt_rtx":
        yield (
            "only TensorRT-RTX loads this engine; for trtexec or Triton, build it with the "
            "`tensorrt` extra, at their version of TensorRT"
        )


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    counts = {"engine": facts["engines"], "layer": facts["num_layers"]}
    contents = ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    target = f", for {facts['target']}" if facts["target"] else ""
    yield f"wrote {facts['path']}: {contents}{target}"
    if facts["fallback_ops"]:
        yield f"on the host: {', '.join(dict.fromkeys(facts['fallback_ops']))}"
    yield from (f"note: {note}" for note in facts["notes"])
