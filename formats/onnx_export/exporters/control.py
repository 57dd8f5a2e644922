"""Branches and loops."""

from functools import partial

import numpy as np

from tenon.dialects.tenon.control import ANY_SIZE, COUNTER, FLAG, IfOp, LoopOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import spec_of
from tenon.formats.onnx_export.graph import Value
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter, Source


@EXPORTERS.on(IfOp)
def if_(op: IfOp, graph: GraphWriter, condition: Tensor) -> list[Value]:
    on_true, on_false = (graph.subgraph([], partial(graph.inline, r.block, [])) for r in op.regions)
    return graph.nodes("If", len(op.results), condition, then_branch=on_true, else_branch=on_false)


@EXPORTERS.on(LoopOp)
def loop(op: LoopOp, graph: GraphWriter, count: Tensor, *inputs: Tensor) -> list[Value]:
    split = len(op.carried)
    last = graph.value(count - 1) if op.reverse else None

    def body(trip: Value, goes_on: Value, *state: Value) -> list[Source]:
        counter = trip if last is None else graph.node("Sub", last, trip)
        results = graph.inline(op.body.block, [counter, *state])
        return [results[0] if op.conditional else goes_on, *results]

    subgraph = graph.subgraph([COUNTER, FLAG, *map(spec_of, op.carried)], body)
    starts = inputs[0] if op.conditional else np.True_
    outputs = graph.nodes("Loop", len(op.results), count, starts, *inputs[:split], body=subgraph)
    stacks = [_shaped(graph, *pair) for pair in zip(outputs[split:], inputs[split:], strict=True)]
    if op.reverse:
        stacks = [graph.node("Slice", stack, [-1], [-(2**63)], [0], [-1]) for stack in stacks]
    return [*outputs[:split], *stacks]


def _shaped(graph: GraphWriter, stack: Value, row_shape: Tensor) -> Value:
    """After no trips, ONNX leaves the shape of a stack's rows open."""
    if ANY_SIZE in (row_shape.elements or ()):
        return stack
    trips = graph.node("Shape", stack, end=1)
    return graph.node("Reshape", stack, graph.node("Concat", trips, row_shape, axis=0), allowzero=1)
