"""How the CPU time of each pass, of printing and of parsing grows with ten times the ops.

python benchmarks/scaling.py [--ops 10000] [--shapes chain fan_in ...]
"""

import argparse
import gc
import time
from collections.abc import Callable

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import PassPipeline

import tenon
from tenon.dialects.tenon.unary import ReluOp, TanhOp
from tenon.dialects.tensor import Tensor
from tenon.formats.mlir_text import parse_module, print_module
from tenon.universe import UNIVERSE

WIDTH = 4
SHORTEST_SECONDS = 0.5
"""A pass that takes less on the larger graph had nothing to do, and its ratio is noise."""


def weight(x: Tensor, number: int) -> Tensor:
    return x.builder.weight(f"w{number}", np.full((WIDTH, WIDTH), 1 + number, np.float32))


def chain(x: Tensor, ops: int) -> Tensor:
    for _ in range(ops // 2):
        x = (x * 0.5).apply(TanhOp)
    return x


def moves(x: Tensor, ops: int) -> Tensor:
    """All of them cancel."""
    batch, length, _ = x.dims
    for _ in range(ops // 5):
        x = x.reshape([batch * length, WIDTH]).reshape(x.dims).move_axis(0, 1).move_axis(0, 1)
    return x


def fan_in(x: Tensor, ops: int) -> Tensor:
    """Each operand of the one concat is rewritten."""
    return x.builder.concat([(x + (1 + number)) * 1 for number in range(ops // 4)], 2)


def duplicates(x: Tensor, ops: int) -> Tensor:
    return x.builder.concat([x.exp() for _ in range(ops)], 2)


def growing_concat(x: Tensor, ops: int) -> Tensor:
    joined = x
    for _ in range(ops):
        joined = x.builder.concat([joined, x], 2)
    return joined


def residual_blocks(x: Tensor, ops: int) -> Tensor:
    """Only the first row of each is read."""
    for number in range(ops // 4):
        x = x + (x @ weight(x, number)).apply(ReluOp)
    return x.slice(1, 0, 1)


def siblings(x: Tensor, ops: int) -> Tensor:
    total = x
    for number in range(ops // 4):
        total += (x @ weight(x, number)).apply(TanhOp)
    return total


SHAPES = {
    shape.__name__: shape
    for shape in (chain, moves, fan_in, duplicates, growing_concat, residual_blocks, siblings)
}
PIPELINES = (
    "tenon-canonicalize",
    "tenon-grad{wrt=x}",
    "tenon-jvp{wrt=x}",
    "tenon-hvp{wrt=x}",
    "tenon-jacobian{wrt=x}",
    "tenon-freeze-weights,tenon-optimize,tenon-speed,tenon-partition,tenon-split-products",
    "tenon-precision{precision=f16},tenon-lower-to-trt,tenon-widen-accumulators",
    "tenon-assume-range{dim=batch min=1 max=8},tenon-stop-gradient{at=y},tenon-expand-grad",
)
CONVERSIONS = ("convert-tenon-to-linalg,convert-to-tenon",)
"""They make tens of ops of each, so they start from a tenth as many."""
REPEATS = 2


def graph(shape: Callable[[Tensor, int], Tensor], ops: int) -> ModuleOp:
    inputs = {"x": ("float32", ["batch", "length", WIDTH])}
    return tenon.trace(lambda x: {"y": shape(x, ops)}, inputs)


def seconds(shape: Callable[[Tensor, int], Tensor], ops: int) -> dict[str, float]:
    times = {}

    def timed(step, function, *arguments):
        gc.collect()
        start = time.process_time()
        result = function(*arguments)
        times[step] = time.process_time() - start
        return result

    original = graph(shape, ops)
    timed("parse", parse_module, timed("print", print_module, original), "scaling")
    for source, pipelines in ((original, PIPELINES), (graph(shape, ops // 10), CONVERSIONS)):
        for pipeline in pipelines:
            module = source.clone()
            for module_pass in PassPipeline.parse_spec(UNIVERSE.all_passes, pipeline).passes:
                timed(module_pass.name, module_pass.apply, Context(), module)
    assert times.keys() >= UNIVERSE.all_passes.keys(), "every pass is timed"
    return times


def ratios(shape: str, ops: int = 10_000) -> dict[str, float]:
    """For each step, the time at ten times `ops` over the time at `ops`."""
    seconds(residual_blocks, 100)  # So that no import is timed.
    runs = [[seconds(SHAPES[shape], ops * factor) for factor in (1, 10)] for _ in range(REPEATS)]
    small, large = (
        {step: min(run[step] for run in alike) for step in alike[0]}
        for alike in zip(*runs, strict=True)
    )
    return {step: large[step] / small[step] for step in small if large[step] > SHORTEST_SECONDS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=10_000, help="of the smaller graph")
    parser.add_argument("--shapes", nargs="*", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()
    for shape in arguments.shapes:
        for step, ratio in ratios(shape, arguments.ops).items():
            print(f"{step}, {shape}: {ratio:.1f}x", flush=True)


if __name__ == "__main__":
    main()
