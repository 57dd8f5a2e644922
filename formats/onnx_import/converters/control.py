"""If, Loop and Scan."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import onnx

from tenon.dialects.checks import Requirement, ShapeError
from tenon.dialects.control_flow import branch, loop
from tenon.dialects.dims import MAX_DIM, evaluate, names_in
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.dtypes import BOOL, I64
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.tenon.control import NO_LIMIT
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import with_axis
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.carrying import Carrier, RetraceError
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.ordering import node_name
from tenon.formats.onnx_import.values import Compound, Value, as_tensor

MAX_UNROLLED_NODES = 4096
"""A loop is written out, where that helps, only if its trips have no more nodes than this."""
_BRANCHES = ("then_branch", "else_branch")


@converts("If")
def if_(node: Node, condition: Tensor) -> list[Value]:
    carrier, ranks = Carrier(node.builder), {}

    def body(name: str) -> list[Tensor]:
        tensors = carrier.pack(node.import_graph(node[name]))
        ranks[name] = [tensor.rank for tensor in tensors]
        return tensors

    on_true, on_false = (partial(body, name) for name in _BRANCHES)
    while True:
        try:
            return carrier.unpack(branch(condition, on_true, on_false))
        except RetraceError:
            continue
        except ShapeError as error:
            if len(ranks) < 2 or ranks["then_branch"] == ranks["else_branch"]:
                raise
            if (name := _assume_usual_branch(node, condition)) is None:
                raise UnsupportedError(error.problem) from None
            return node.import_graph(node[name])


def _assume_usual_branch(node: Node, condition: Tensor) -> str | None:
    """The branch for large sizes, which each call then checks. PyTorch exports `squeeze` so."""
    if not condition.elements:
        return None
    (flag,) = condition.elements
    usual = evaluate(flag, dict.fromkeys(names_in(flag), MAX_DIM))
    if not isinstance(usual, int) or node.builder.point.block is not node.scope.model.block:
        return None
    requirement = Requirement(
        Condition(flag, Relation.EQUALS, usual),
        f"node {node_name(node.proto)!r} (If)",
        "its branches give different ranks, and only one of them is compiled",
        "export the model with this size fixed",
    )
    return _BRANCHES[not usual] if node.scope.model.require(requirement) else None


@converts("Loop", compounds=True)
def loop_(
    node: Node, count: Tensor | None = None, starts: Tensor | None = None, *initial: Value
) -> list[Value]:
    count = count or node.builder.scalar(NO_LIMIT, I64)
    starts = node.builder.scalar(True, BOOL) if starts is None else starts.reshape(())
    if any(isinstance(value, Compound) for value in initial):
        return _unrolled(node, count, starts, initial) or _rolled(node, count, starts, initial)
    try:
        return _rolled(node, count, starts, initial)
    except TenonError:
        # A rank may change between trips, or an op may need the counter as a constant.
        if (values := _unrolled(node, count, starts, initial)) is None:
            raise
        return values


def _trip(node: Node, counter: Tensor, state: Sequence[Value]) -> tuple[Tensor, list[Value]]:
    """Whether the loop goes on, and the next carried values followed by the rows."""
    graph: onnx.GraphProto = node["body"]
    # The body declares the rank at which it wants the counter and the condition.
    ranks = (len(info.type.tensor_type.shape.dim) for info in graph.input)
    scalars = counter, node.builder.scalar(True, BOOL)
    inputs = [scalar.with_rank(rank) for scalar, rank in zip(scalars, ranks, strict=False)]
    goes_on, *results = node.import_graph(graph, [*inputs, *state])
    return as_tensor(goes_on).reshape(()), results


def _rolled(node: Node, count: Tensor, starts: Tensor, initial: Sequence[Value]) -> list[Value]:
    """A counted loop, unless the body turns out to decide when it ends."""
    carrier, split, conditional = Carrier(node.builder), len(initial), False

    def body(counter: Tensor, *state: Tensor) -> list[Tensor]:
        nonlocal conditional
        goes_on, results = _trip(node, counter, carrier.unpack(state[conditional:]))
        if not conditional and not goes_on.constant:
            conditional = True
            raise RetraceError
        rows = map(as_tensor, results[split:])
        return [*[goes_on] * conditional, *carrier.pack(results[:split]), *rows]

    while True:
        with suppress(RetraceError):
            carried = carrier.pack(initial)
            if conditional:
                return carrier.unpack(loop(count, [starts, *carried], body, conditional=True)[1:])
            return carrier.unpack(
                loop(count if starts.constant else starts.where(count, 0), carried, body)
            )


def _unrolled(
    node: Node, count: Tensor, starts: Tensor, initial: Sequence[Value]
) -> list[Value] | None:
    """The loop written out, if its number of trips is known and small, and is not 0."""
    if count.constant is None or not starts.constant or count.constant.item() < 1:
        return None
    state, rows = list(initial), []
    for counter in range(MAX_UNROLLED_NODES // max(len(node["body"].node), 1)):
        goes_on, results = _trip(node, node.builder.scalar(counter, I64), state)
        state = results[: len(initial)]
        rows.append([as_tensor(row).unsqueeze(0) for row in results[len(initial) :]])
        if counter + 1 == count.constant.item() or goes_on.elements == (0,):
            return [*state, *(node.builder.concat(stack, 0) for stack in zip(*rows, strict=True))]
        if goes_on.constant is None:
            break
    return None


@converts("Scan")
def scan(node: Node, *inputs: Tensor) -> list[Tensor]:
    if node.opset >= 9:
        return _scan(node, inputs, node.get("scan_input_directions"))
    lengths, *batches = inputs
    if lengths is not None:
        node.refuse("sequence_lens")

    def scan_one(index: Tensor) -> list[Tensor]:
        return _scan(node, [batch.gather(index, 0) for batch in batches], node.get("directions"))

    return loop(node.builder.scalar(batches[0].dims[0], I64), [], scan_one)


def _scan(node: Node, inputs: Sequence[Tensor], backward: Sequence[int] | None) -> list[Tensor]:
    count = node["num_scan_inputs"]
    if not 1 <= count <= len(inputs):
        raise TenonError(f"num_scan_inputs must be from 1 to {len(inputs)}, not {count}")
    initial, scanned = inputs[:-count], []
    settings = node.get("scan_input_axes") or [0] * count, backward or [0] * count
    for tensor, axis, is_backward in zip(inputs[-count:], *settings, strict=True):
        rows = tensor.move_axis(fixed_axis(axis, tensor.rank), 0)
        scanned.append(rows.flip(0) if is_backward else rows)
    length = scanned[0].dims[0]
    scanned = [rows.reshape(with_axis(rows.dims, 0, length)) for rows in scanned]

    def body(counter: Tensor, *state: Tensor) -> list[Tensor]:
        current = [*state, *(rows.gather(counter, 0) for rows in scanned)]
        return list(map(as_tensor, node.import_graph(node["body"], current)))

    results = loop(node.builder.scalar(length, I64), initial, body)
    finals, stacks = results[: len(initial)], results[len(initial) :]
    names = "scan_output_axes", "scan_output_directions"
    for stack, axis, is_backward in zip(
        stacks, *(node.get(name) or [0] * len(stacks) for name in names), strict=True
    ):
        rows = stack.flip(0) if is_backward else stack
        finals.append(rows.move_axis(0, fixed_axis(axis, stack.rank)))
    return finals
