"""Counts what the speed rewrites save, in TensorRT layers, FLOPs and bytes. It needs no GPU.

    python benchmarks/rewrites.py [MODEL.onnx --sizes batch=8 seq=128 [--wrt NAME --of NAME]]

With no model it takes MiniLM, whole and as a classifier of its first token.
"""

import argparse
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from operator import add
from typing import NamedTuple
from unittest import mock

from huggingface_hub import hf_hub_download
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

import tenon
from tenon.dialects.dims import evaluate
from tenon.dialects.functions import entry_function, output_names
from tenon.dialects.trt.arithmetic import MatrixMultiplyLayer
from tenon.dialects.trt.indexing import GatherLayer
from tenon.dialects.trt.movement import ShapeLayer, ShuffleLayer, SliceLayer
from tenon.dialects.types import dims_of, dtype_of
from tenon.lowering.partition import engines_in
from tenon.lowering.passes import PartitionPass
from tenon.optimizing import transformed
from tenon.transforms.grad import pullback_of
from tenon.transforms.keeping import with_kept_values
from tenon.transforms.pipeline import OptimizePass, SpeedPass

TOKENS = dict.fromkeys(
    ("input_ids", "attention_mask", "token_type_ids"), ("int64", ["batch", "sequence"])
)


class Cost(NamedTuple):
    layers: int
    """Those that run at each call: the builder folds the ones on weights and shapes."""
    products: int
    flops: int
    """Of the matrix products."""
    bytes: int
    """Read and written by each layer, as if TensorRT fused none."""


def running_layers(engine: FuncOp) -> Iterator[Operation]:
    varying: set[SSAValue] = set(engine.args)
    for op in engine.body.ops:
        if op.results and not isinstance(op, ShapeLayer) and not varying.isdisjoint(op.operands):
            varying.update(op.results)
            yield op


def cost_of(partitioned: ModuleOp, sizes: Mapping[str, int]) -> Cost:
    def shape(value: SSAValue) -> list[int]:
        return [evaluate(dim, sizes) for dim in dims_of(value)]

    def traffic(op: Operation) -> int:
        if isinstance(op, ShuffleLayer) and not (op.first_transpose or op.second_transpose):
            return 0
        read = op.results if isinstance(op, SliceLayer | GatherLayer) else op.operands
        return sum(math.prod(shape(v)) * dtype_of(v).itemsize for v in (*read, *op.results))

    layers = [op for engine in engines_in(partitioned) for op in running_layers(engine)]
    products = [op for op in layers if isinstance(op, MatrixMultiplyLayer)]
    flops = sum(
        2 * math.prod(shape(op.result)) * shape(op.lhs)[op.summed_axes[0]] for op in products
    )
    return Cost(len(layers), len(products), flops, sum(map(traffic, layers)))


def count(make: Callable[[], ModuleOp], sizes: Mapping[str, int], rewrites: bool) -> Cost:
    """`make` loads and differentiates, since rows are dropped before a gradient is taken."""
    keeping_rows = mock.patch("tenon.transforms.canonicalize.drop_unread_rows", return_value=False)
    with nullcontext() if rewrites else keeping_rows:
        passes = [OptimizePass(freeze=True), *[SpeedPass()] * rewrites, PartitionPass()]
        return cost_of(transformed(make(), *passes), sizes)


def report(name: str, make: Callable[[], ModuleOp], sizes: Mapping[str, int]) -> None:
    print_row(name, *(count(make, sizes, rewrites) for rewrites in (False, True)))


def print_row(name: str, before: Cost, after: Cost) -> None:
    units = zip(before, after, (1, 1, 1e6, 1e6), strict=True)
    cells = " | ".join(f"{old / unit:,.0f} → {new / unit:,.0f}" for old, new, unit in units)
    print(f"| {name} | {cells} |")


def report_minilm(encoder: ModuleOp) -> None:
    def first_token(*inputs):
        hidden = tenon.call(encoder, dict(zip(TOKENS, inputs, strict=True)))["last_hidden_state"]
        return {"first": hidden.slice(1, 0, 1)}

    classifier = tenon.trace(first_token, TOKENS)
    embeddings = "*word_embeddings/Gather_output_0"
    for name, module, sizes in (
        ("MiniLM", encoder, {"batch_size": 8, "sequence_length": 128}),
        ("MiniLM, first token", classifier, {"batch": 8, "sequence": 128}),
    ):
        report(name, lambda module=module: module, sizes)
        report(f"{name}, gradient", lambda module=module: tenon.grad(module, embeddings), sizes)


def report_keeping(encoder: ModuleOp) -> None:
    """Both passes of a training step, as `tenon.torch` runs them: recomputing, then keeping."""
    sizes = {"batch": 8, "sequence": 128}
    inputs = TOKENS | {name: (w.dtype, w.shape) for name, w in tenon.weights(encoder).items()}
    module = tenon.trace(
        lambda *xs: tenon.call(encoder, dict(zip(inputs, xs, strict=True))), inputs
    )
    function, weights = entry_function(module), range(len(TOKENS), len(inputs))

    def step(forward: FuncOp) -> Cost:
        backward = pullback_of(forward, weights, [0], range(1, len(output_names(forward))))
        costs = [count(partial(ModuleOp, [f.clone()]), sizes, True) for f in (forward, backward)]
        return Cost(*map(add, *costs))

    keeping = with_kept_values(function, weights, [0])
    print_row("MiniLM, training step", step(function), step(keeping))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--sizes", nargs="*", default=[], metavar="DIM=SIZE")
    parser.add_argument("--wrt", nargs="*")
    parser.add_argument("--of")
    arguments = parser.parse_args()
    print("| model | layers that run | products | MFLOP | MB moved |")
    print("| --- | --- | --- | --- | --- |")
    if arguments.model is None:
        encoder = tenon.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
        report_minilm(encoder)
        report_keeping(encoder)
        return
    module = tenon.load(arguments.model)
    sizes = {name: int(size) for name, size in (entry.split("=") for entry in arguments.sizes)}
    report("forward", lambda: module, sizes)
    if arguments.wrt:
        report("gradient", lambda: tenon.grad(module, arguments.wrt, arguments.of), sizes)


if __name__ == "__main__":
    main()
