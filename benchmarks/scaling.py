"""How the CPU time of each pass, of printing and of parsing grows with ten times the ops.

python benchmarks/scaling.py [--ops 10000] [--shapes chain fan_in ...]
"""

import argparse
import gc
import re
from collections.abc import Iterator
from statistics import fmean

import numpy as np
from measuring import Row, in_fresh_process, in_reference_loops
from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.passes import PassPipeline

import tenon
from tenon.dialects.functions import functions_in
from tenon.dialects.tenon.autodiff import GradOp
from tenon.dialects.tenon.unary import ReluOp, TanhOp
from tenon.dialects.tensor import Tensor
from tenon.formats.mlir_text import parse_module, print_module
from tenon.universe import UNIVERSE

WIDTH = 8
"""The merged weights of `siblings` are too large to fold at both sizes, so later passes get 10x."""
SHORTEST = 1000
"""Reference loops, or about half a second. A step that takes less had nothing to do."""


def weight(x: Tensor, number: int) -> Tensor:
    """Each fits f16, and differs from the others there too, so that no two products merge."""
    values = np.random.default_rng(number).random((WIDTH, WIDTH), np.float32)
    return x.builder.weight(f"w{number}", values)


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
LIMIT = 13


def graph(shape: str, ops: int) -> ModuleOp:
    inputs = {"x": ("float32", ["batch", "length", WIDTH])}
    return tenon.trace(lambda x: {"y": SHAPES[shape](x, ops)}, inputs)


def tenth(shape: str, ops: int) -> ModuleOp:
    """For the conversions, which make tens of ops of each."""
    return graph(shape, ops // 10)


def with_grad_op(shape: str, ops: int) -> ModuleOp:
    (callee,) = functions_in(module := graph(shape, ops))
    (x,), (y,) = callee.function_type.inputs, callee.function_type.outputs
    caller = FuncOp("caller", ([x, y], [y, x]))
    grad = GradOp.build(
        operands=[caller.args],
        result_types=[[y, x]],
        properties={
            "callee": SymbolRefAttr(callee.sym_name),
            "of": StringAttr("y"),
            "wrt": ArrayAttr([StringAttr("x")]),
        },
    )
    caller.body.block.add_ops([grad, ReturnOp(*grad.results)])
    module.body.block.add_op(caller)
    return module


TEXT = "print,parse"
PIPELINES = {
    TEXT: graph,
    "tenon-canonicalize": graph,
    "tenon-grad{wrt=x}": graph,
    "tenon-expand-grad": with_grad_op,
    "tenon-jvp{wrt=x}": graph,
    "tenon-hvp{wrt=x}": graph,
    "tenon-jacobian{wrt=x}": graph,
    "tenon-freeze-weights,tenon-optimize,tenon-speed,tenon-partition,tenon-split-products": graph,
    "tenon-precision{precision=f16},tenon-lower-to-trt,tenon-widen-accumulators": graph,
    "tenon-assume-range{dim=batch min=1 max=8},tenon-stop-gradient{at=y}": graph,
    "convert-tenon-to-linalg,convert-to-tenon": tenth,
}
"""Each with what makes the module that it starts from."""


def step_times(pipeline: str, shape: str, ops: int) -> dict[str, float]:
    times = {}

    def timed(step, function, *arguments):
        gc.collect()
        result, times[step] = in_reference_loops(function, *arguments)
        return result

    for size in (100, ops):  # The first run does the imports, and its times are overwritten.
        module = PIPELINES[pipeline](shape, size)
        if pipeline == TEXT:
            timed("parse", parse_module, timed("print", print_module, module), "scaling")
        else:
            for module_pass in PassPipeline.parse_spec(UNIVERSE.all_passes, pipeline).passes:
                timed(module_pass.name, module_pass.apply, Context(), module)
    return times


def pipeline_ratios(pipeline: str, shape: str, ops: int) -> dict[str, float]:
    # An earlier run would leave a scattered heap, which slows the larger graph most.
    before, large, after = (
        in_fresh_process(step_times, pipeline, shape, size) for size in (ops, 10 * ops, ops)
    )
    busy = (step for step in large if large[step] > SHORTEST)
    return {step: large[step] / fmean([before[step], after[step]]) for step in busy}


def ratios(shape: str, ops: int = 10_000) -> Iterator[tuple[str, float]]:
    """For each step, the time at ten times `ops` over the time at `ops`."""
    assert all(name in ",".join(PIPELINES) for name in UNIVERSE.all_passes), "every pass is timed"
    for pipeline in PIPELINES:
        yield from pipeline_ratios(pipeline, shape, ops).items()


def rows(pattern: str) -> Iterator[Row]:
    """For each step, the shape of graph on which it grows most."""
    worst = {}
    for shape in filter(re.compile(pattern).search, SHAPES):
        for step, ratio in ratios(shape):
            worst[step] = max(worst.get(step, (0, "")), (ratio, shape))
    for step, (ratio, shape) in worst.items():
        yield Row("time for 10x the ops", f"{step}, {shape}", "times", ratio, "the limit", LIMIT, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=10_000, help="of the smaller graph")
    parser.add_argument("--shapes", nargs="*", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()
    for shape in arguments.shapes:
        for step, ratio in ratios(shape, arguments.ops):
            print(f"{step}, {shape}: {ratio:.1f}x", flush=True)


if __name__ == "__main__":
    main()
