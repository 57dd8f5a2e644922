"""`tenon bench`: the latency of a call, and the time by source node."""

import time
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from xdsl.dialects.func import CallOp
from xdsl.ir import Operation

from tenon.dialects.dtypes import Array
from tenon.dialects.functions import entry_function
from tenon.dialects.locations import source_node
from tenon.dialects.tenon.constants import DataOp
from tenon.lowering.partition import engines_in
from tenon.runtime.gpu.model import GpuModel
from tenon.runtime.gpu.profiling import node_seconds
from tenon.runtime.interpreter import Interpreter
from tenon.runtime.model import CompiledModel
from tenon.tools import flags
from tenon.tools.opening import open_model

_PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}
_SECONDS, _LEAST_CALLS, _PROFILED_CALLS, _SHOWN_NODES = 1.0, 5, 10, 10


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_running_flags(parser)
    parser.add_argument(
        "--iterations", type=flags.count, metavar="N", help="timed calls; by default, for a second"
    )
    parser.add_argument(
        "--warmup", type=flags.count, default=5, metavar="N", help="calls before the timed ones"
    )


def run(args: Namespace) -> None:
    model, feed = open_model(args)
    for _ in range(args.warmup):
        model(feed)
    seconds = _latencies(model, feed, args.iterations)
    calls = min(len(seconds), _PROFILED_CALLS)
    by_node = sorted(_node_seconds(model, feed, calls).items(), key=lambda entry: -entry[1])
    facts = {
        "backend": model.backend,
        "shapes": {name: array.shape for name, array in feed.items()},
        "iterations": len(seconds),
        "latency_ms": {name: 1000 * np.percentile(seconds, p) for name, p in _PERCENTILES.items()},
        "nodes_ms": {node: 1000 * spent / calls for node, spent in by_node},
    }
    flags.report(args, facts, _lines(facts))


def _latencies(model: CompiledModel, feed: Mapping[str, Array], calls: int | None) -> list[float]:
    seconds: list[float] = []
    end = time.perf_counter() + (0 if calls else _SECONDS)
    while (start := time.perf_counter()) < end or len(seconds) < (calls or _LEAST_CALLS):
        model(feed)
        seconds.append(time.perf_counter() - start)
    return seconds


def _node_seconds(model: CompiledModel, feed: Mapping[str, Array], calls: int) -> dict[str, float]:
    program = model.program
    if isinstance(model, GpuModel):
        return node_seconds(model, feed, calls) if engines_in(program.module) else {}
    timings: dict[Operation, float] = {}
    interpreter = Interpreter(program.module, timings=timings)
    arguments = [*model.signature.arrays(feed), *program.weights.values()]
    for _ in range(calls):
        interpreter.run(entry_function(program.module), arguments)
    seconds = defaultdict[str, float](float)
    for op, spent in timings.items():
        if not isinstance(op, CallOp | DataOp):
            seconds[source_node(op) or op.name] += spent
    return seconds


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    yield f"{facts['iterations']} calls on {facts['backend']}, from NumPy arrays to NumPy arrays"
    yield "ms: " + "  ".join(f"{name} {ms:.3f}" for name, ms in facts["latency_ms"].items())
    if total := sum(facts["nodes_ms"].values()):
        yield f"\n{'ms':>9}  share  node"
        for node, ms in list(facts["nodes_ms"].items())[:_SHOWN_NODES]:
            yield f"{ms:9.3f}  {ms / total:5.0%}  {node}"
