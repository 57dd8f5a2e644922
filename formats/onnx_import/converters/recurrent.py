"""RNN, GRU and LSTM: a loop for each direction. The products with the input come before it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import onnx

from tenon.dialects.control_flow import loop
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import I64
from tenon.dialects.errors import TenonError
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.unary import TanhOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape
from tenon.formats.onnx_import.formulas import clip
from tenon.formats.onnx_import.node import Node, conversions, converts
from tenon.formats.onnx_import.schemas import schema_for

Activation: TypeAlias = Callable[[Tensor], Tensor]
Step: TypeAlias = Callable[..., list[Tensor]]
"""Takes one step's share of the input for all gates, then the states. Gives the next states."""


@dataclass(frozen=True)
class _Direction:
    """The parameters of one direction. The gates lie side by side along the last axis."""

    node: Node
    recurrence: Tensor
    input_bias: Tensor | None
    hidden_bias: Tensor | None
    peepholes: Tensor | None
    activations: Sequence[Activation]

    @property
    def size(self) -> Dim:
        return self.recurrence.dims[0]

    def gates(self, tensor: Tensor, count: int) -> list[Tensor]:
        return [tensor.slice(-1, gate * self.size, self.size) for gate in range(count)]

    def activate(self, which: int, x: Tensor) -> Tensor:
        limit = self.node.get("clip")
        return self.activations[which](x if limit is None else clip(x, -limit, limit))


def _rnn(cell: _Direction) -> tuple[Tensor | None, Step]:
    """Each kind of cell gives the bias to add before the loop, and its step."""
    return _total_bias(cell), lambda x, hidden: [cell.activate(0, x + hidden @ cell.recurrence)]


def _gru(cell: _Direction) -> tuple[Tensor | None, Step]:
    of_gates = cell.recurrence.slice(1, 0, 2 * cell.size)
    of_candidate = cell.recurrence.slice(1, 2 * cell.size, cell.size)
    resets_late = cell.node.get("linear_before_reset")

    def step(x: Tensor, hidden: Tensor) -> list[Tensor]:
        recurrent = (
            _plus(hidden @ cell.recurrence, cell.hidden_bias) if resets_late else hidden @ of_gates
        )
        both = x.slice(1, 0, 2 * cell.size) + recurrent.slice(1, 0, 2 * cell.size)
        update, reset = cell.gates(cell.activate(0, both), 2)
        recalled = (
            reset * cell.gates(recurrent, 3)[2] if resets_late else (reset * hidden) @ of_candidate
        )
        candidate = cell.activate(1, cell.gates(x, 3)[2] + recalled)
        return [(1 - update) * candidate + update * hidden]

    return cell.input_bias if resets_late else _total_bias(cell), step


def _lstm(cell: _Direction) -> tuple[Tensor | None, Step]:
    peepholes = cell.peepholes and cell.gates(cell.peepholes, 3)

    def step(x: Tensor, hidden: Tensor, memory: Tensor) -> list[Tensor]:
        sums = cell.gates(x + hidden @ cell.recurrence, 4)

        def gate(which: int, seen: Tensor) -> Tensor:
            return cell.activate(
                0, sums[which] + peepholes[which] * seen if peepholes else sums[which]
            )

        admitted = gate(0, memory)
        kept = 1 - admitted if cell.node["input_forget"] else gate(2, memory)
        memory = kept * memory + admitted * cell.activate(1, sums[3])
        return [gate(1, memory) * cell.activations[2](memory), memory]

    return _total_bias(cell), step


def _total_bias(cell: _Direction) -> Tensor | None:
    return cell.input_bias and _plus(cell.input_bias, cell.hidden_bias)


def _plus(x: Tensor, bias: Tensor | None) -> Tensor:
    return x if bias is None else x + bias


_KINDS = {
    "RNN": (_rnn, 1, ["Tanh"]),
    "GRU": (_gru, 3, ["Sigmoid", "Tanh"]),
    "LSTM": (_lstm, 4, ["Sigmoid", "Tanh", "Tanh"]),
}
"""The cell, its number of gates, and its default activations."""


@converts(*_KINDS)
def recurrent(
    node: Node,
    x: Tensor,
    weights: Tensor,
    recurrences: Tensor,
    biases: Tensor | None = None,
    lengths: Tensor | None = None,
    hidden: Tensor | None = None,
    memory: Tensor | None = None,
    peepholes: Tensor | None = None,
) -> list[Tensor]:
    cell_for, gates, defaults = _KINDS[node.op_type]
    direction = node.choice("direction", "forward", "reverse", "bidirectional")
    reversals = [False, True] if direction == "bidirectional" else [direction == "reverse"]
    batch_first, size = node.get("layout", 0), node.get("hidden_size", recurrences.dims[-1])
    width = gates * size
    if static_shape(recurrences.dims) not in (None, (len(reversals), width, size)):
        raise TenonError(f"R does not fit a {direction} cell of hidden size {size}")
    x = x.move_axis(batch_first, 0)
    activations = _activations(node, defaults * len(reversals))
    zeros = node.builder.full([x.dims[1], size], 0, x.dtype)

    def run(index: int, reverse: bool) -> list[Tensor]:
        def own(tensor: Tensor, axis: int = 0) -> Tensor:
            return tensor.slice(axis, index, 1).squeeze(axis)

        cell = _Direction(
            node,
            recurrence=own(recurrences).transpose([1, 0]),
            input_bias=biases and own(biases).slice(0, 0, width),
            hidden_bias=biases and own(biases).slice(0, width, width),
            peepholes=peepholes and own(peepholes),
            activations=[next(activations) for _ in defaults],
        )
        states = [
            zeros if state is None else own(state, batch_first).reshape(zeros.dims)
            for state in ([hidden, memory] if node.op_type == "LSTM" else [hidden])
        ]
        bias, step = cell_for(cell)
        return _run(step, x, own(weights), bias, states, lengths, reverse)

    results = [run(index, reverse) for index, reverse in enumerate(reversals)]
    *finals, rows = ([part.unsqueeze(-3) for part in parts] for parts in zip(*results, strict=True))
    output = node.builder.concat(rows, 1)
    states = [node.builder.concat(parts, 0).move_axis(batch_first, 0) for parts in finals]
    return [output.move_axis(2, 0) if batch_first else output, *states]


def _run(
    step: Step,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    states: Sequence[Tensor],
    lengths: Tensor | None,
    reverse: bool,
) -> list[Tensor]:
    """The last states, then every hidden state. Past its length, a sequence rests and gives 0."""
    builder = x.builder
    is_live = lengths and (builder.positions(x.dims, 0) < lengths.cast(I64).unsqueeze(1))
    inputs = (is_live.where(x, 0) if is_live else x).apply(MatMulOp, weights, transpose_rhs=True)
    inputs = _plus(inputs, bias)

    def body(counter: Tensor, *previous: Tensor) -> list[Tensor]:
        following = step(inputs.gather(counter, 0), *previous)
        if is_live:
            following = list(map(is_live.gather(counter, 0).where, following, previous))
        return [*following, following[0]]

    count = builder.scalar(x.dims[0], I64)
    *finals, rows = loop(count, states, body, reverse=reverse, same_shapes=True)
    return [*finals, is_live.where(rows, 0) if is_live else rows]


_PARAMETERS = {
    **dict.fromkeys(("Relu", "Tanh", "Sigmoid", "Softsign", "Softplus"), ()),
    **dict.fromkeys(("LeakyRelu", "ThresholdedRelu", "Elu"), ("alpha",)),
    **dict.fromkeys(("HardSigmoid", "Affine", "ScaledTanh"), ("alpha", "beta")),
}


def _activations(node: Node, defaults: list[str]) -> Iterator[Activation]:
    """Each activation takes the next alpha and the next beta, if it has such a parameter."""
    supplies = {name: iter(node.get(f"activation_{name}", ())) for name in ("alpha", "beta")}
    spellings = {name.lower(): name for name in _PARAMETERS}
    if len(names := node.get("activations", defaults)) < len(defaults):
        raise TenonError(f"needs {len(defaults)} activations, not {len(names)}")
    for given in names:
        if (name := spellings.get(given.lower())) is None:
            node.refuse(f"the activation {given!r}")
        values = {parameter: next(supplies[parameter], None) for parameter in _PARAMETERS[name]}
        yield partial(_activate, node, name, {k: v for k, v in values.items() if v is not None})


def _activate(node: Node, name: str, parameters: dict[str, float], x: Tensor) -> Tensor:
    if name == "Affine":
        return x * parameters.get("alpha", 1) + parameters.get("beta", 0)
    if name == "ScaledTanh":
        return (x * parameters.get("beta", 1)).apply(TanhOp) * parameters.get("alpha", 1)
    proto = onnx.NodeProto(op_type=name)
    attributes = {key: onnx.helper.make_attribute(key, value) for key, value in parameters.items()}
    schema = schema_for("", name, onnx.defs.onnx_opset_version())
    inner = replace(node, proto=proto, attributes=attributes, schema=schema)
    result = conversions()["", name].converter(inner, x)
    assert isinstance(result, Tensor)
    return result
