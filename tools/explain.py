"""`tenon explain`: a model's shapes, conditions and ops, and what runs where."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tenon.dialects.functions import entry_function, input_names, output_names, returned_values
from tenon.dialects.locations import describe
from tenon.dialects.requirements import requirements_of
from tenon.dialects.types import spec_of
from tenon.formats.atomic import atomic_write
from tenon.runtime.explanation import Stage, op_counts, stages_of
from tenon.runtime.pipeline import optimized_program
from tenon.tools import flags
from tenon.tools.graph_page import render_page


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_model_flags(parser)
    parser.add_argument(
        "--html",
        nargs="?",
        const="",
        metavar="FILE",
        help="also draw the graph as one web page, by default MODEL.html in this folder",
    )


def run(args: Namespace) -> None:
    module = flags.load_module(args)
    signature = flags.signature_of(module)
    dims = flags.given_dims(args, signature)
    program = optimized_program(module.clone(), precision=args.precision, dims=dims)
    program.spanning(program.arrays_of(flags.given_feeds(args, signature)))
    optimized, stages = entry_function(program.module), stages_of(program.module)
    facts = _facts(entry_function(module), optimized, stages)
    lines = list(_lines(facts))
    if args.html is not None:
        path = Path(args.html or f"{args.model.stem}.html")
        with atomic_write(path) as file:
            file.write(render_page(args.model.name, lines, optimized, stages).encode())
        lines += ["", f"wrote {path}"]
    flags.report(args, facts, lines)


def _facts(original: FuncOp, optimized: FuncOp, stages: Sequence[Stage]) -> dict[str, Any]:
    def specs(names: Iterable[str], values: Iterable[SSAValue]) -> dict[str, str]:
        return {name: str(spec_of(value)) for name, value in zip(names, values, strict=True)}

    return {
        "inputs": specs(input_names(optimized), optimized.args),
        "outputs": specs(output_names(optimized), returned_values(optimized)),
        "conditions": [
            {"needs": str(found.condition), "at": found.subject, "reason": found.reason}
            for found in requirements_of(optimized)
        ],
        "ops_before": dict(op_counts(original).most_common()),
        "ops_after": dict(op_counts(optimized).most_common()),
        "stages": [
            {"where": stage.name, "ops": len(stage.ops)}
            if stage.host_reason is None
            else {"where": stage.name, "op": describe(stage.ops[0]), "reason": stage.host_reason}
            for stage in stages
        ],
    }


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    for kind in ("inputs", "outputs"):
        yield kind
        width = max(map(len, facts[kind]), default=0)
        yield from (f"  {name:<{width}}  {spec}" for name, spec in facts[kind].items())
    yield "conditions" if facts["conditions"] else "conditions: none"
    for condition in facts["conditions"]:
        yield f"  {condition['needs']}"
        yield f"    {condition['at']}: {condition['reason']}"
    before, after = facts["ops_before"], facts["ops_after"]
    yield f"{'ops':<28}{'before':>7}{'after':>7}"
    for name in after | before:
        yield f"  {name:<26}{before.get(name, 0):>7}{after.get(name, 0):>7}"
    yield f"  {'in all':<26}{sum(before.values()):>7}{sum(after.values()):>7}"
    yield "what runs where"
    for stage in facts["stages"]:
        what = f"{stage['op']}: {stage['reason']}" if "op" in stage else f"{stage['ops']} ops"
        yield f"  {stage['where']}: {what}"
