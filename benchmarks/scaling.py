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

import tenon
from tenon.dialects.tenon.unary import ReluOp, TanhOp
from tenon.dialects.tensor import Tensor
from tenon.formats.mlir_text import parse_module, print_module
from tenon.lowering.passes import PartitionPass
from tenon.lowering.products import SplitProductsPass
from tenon.transforms.canonicalize import CanonicalizePass, FreezeWeightsPass
from tenon.transforms.forward_mode import JvpPass
from tenon.transforms.grad import GradPass
from tenon.transforms.pipeline import OptimizePass, SpeedPass
from tenon.transforms.precision import PrecisionPass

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
    [CanonicalizePass()],
    [GradPass(("x",))],
    [JvpPass(("x",))],
    [FreezeWeightsPass(), OptimizePass(), SpeedPass(), SplitProductsPass(), PartitionPass()],
    [PrecisionPass("f16")],
)


def seconds(shape: Callable[[Tensor, int], Tensor], ops: int) -> dict[str, float]:
    inputs = {"x": ("float32", ["batch", "length", WIDTH])}
    original: ModuleOp = tenon.trace(lambda x: {"y": shape(x, ops)}, inputs)
    times = {}

    def timed(step, function, *arguments):
        gc.collect()
        start = time.process_time()
        result = function(*arguments)
        times[step] = time.process_time() - start
        return result

    timed("parse", parse_module, timed("print", print_module, original), "scaling")
    for passes in PIPELINES:
        module = original.clone()
        for module_pass in passes:
            timed(module_pass.name, module_pass.apply, Context(), module)
    return times


def ratios(shape: str, ops: int = 10_000) -> dict[str, float]:
    """For each step, the time at ten times `ops` over the time at `ops`."""
    seconds(residual_blocks, 100)  # So that no import is timed.
    small, large = (seconds(SHAPES[shape], ops * factor) for factor in (1, 10))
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
