"""Conditionals and loops. TensorRT finds what is inside one by following the tensors."""

from typing import Any

import numpy as np
from xdsl.ir import Block

from tenon.dialects.base import inputs_of
from tenon.dialects.dtypes import FLOATS, I64
from tenon.dialects.tenon.constants import DataOp
from tenon.dialects.tenon.control import yielded
from tenon.dialects.trt.control import IfLayer, LoopLayer
from tenon.dialects.types import dims_of, dtype_of, volume
from tenon.lowering.network import EMITTERS, NetworkEmitter

_TINY_ELEMENTS = 16
"""Stalls were seen with up to 6."""


@EMITTERS.on(IfLayer)
def conditional(op: IfLayer, net: NetworkEmitter) -> list[Any]:
    scope = net.network.add_if_conditional()
    scope.set_condition(net[op.condition])
    # Only the layers that depend on one of its input layers are skipped with their branch.
    read = (value for value in inputs_of(op)[1:] if not isinstance(value.owner, DataOp))
    outside = {value: net[value] for value in read}
    net.tensors.update({v: scope.add_input(tensor).get_output(0) for v, tensor in outside.items()})
    branches = [_emit_region(region.block, net) for region in op.regions]
    net.tensors.update(outside)
    outputs = (scope.add_output(*pair).get_output(0) for pair in zip(*branches, strict=True))
    return [_set_apart(net, output) for output in outputs]


@EMITTERS.on(LoopLayer)
def loop(op: LoopLayer, net: NetworkEmitter) -> list[Any]:
    scope, kinds = net.network.add_loop(), net.trt.LoopOutput
    counter = op.body.block.args[0]
    recurrences = [scope.add_recurrence(net[value]) for value in op.initial]
    net.tensors.update(zip(op.carried, (r.get_output(0) for r in recurrences), strict=True))
    start, limit = _number(net, 0), net[op.count]
    if isinstance(outer := op.parent_op(), LoopLayer):
        # TensorRT nests a loop only in one that it depends on, so this 0 comes from that one.
        start = _combine(net, "MIN", net[outer.body.block.args[0]], start)
        limit = _combine(net, "SUM", limit, start)
    net.tensors[counter] = _add_counter(net, scope, start)
    if op.conditional or _would_stall_the_builder(op):
        goes_on = _combine(net, "LESS", net[counter], limit)
        if op.conditional:
            goes_on = _combine(net, "AND", net[op.carried[0]], goes_on)
        scope.add_trip_limit(goes_on, net.trt.TripLimit.WHILE)
    else:
        scope.add_trip_limit(limit, net.trt.TripLimit.COUNT)
    results = _emit_region(op.body.block, net)
    for recurrence, updated in zip(recurrences, results, strict=False):
        recurrence.set_input(1, updated)
    outputs = [scope.add_loop_output(net[value], kinds.LAST_VALUE) for value in op.carried]
    for row in results[len(recurrences) :]:
        outputs.append(scope.add_loop_output(row, kinds.CONCATENATE))
        outputs[-1].set_input(1, net[op.count])
    return [_set_apart(net, output.get_output(0)) for output in outputs]


def _would_stall_the_builder(op: LoopLayer) -> bool:
    """It follows a counted loop on tiny tensors trip by trip, in time that doubles with each."""
    sizes = (volume(dims_of(value)) for value in op.carried if dtype_of(value) in FLOATS)
    return any(isinstance(size, int) and size <= _TINY_ELEMENTS for size in sizes)


def _emit_region(block: Block, net: NetworkEmitter) -> list[Any]:
    net.emit_block(block)
    return [_set_apart(net, net[value]) for value in yielded(block)]


def _set_apart(net: NetworkEmitter, tensor: Any) -> Any:
    """Without a layer between, the builder fails on a result that is given twice, on one that
    only a recurrence reads, and on an output that a later loop's body reads."""
    return net.network.add_identity(tensor).get_output(0)


def _add_counter(net: NetworkEmitter, scope: Any, start: Any) -> Any:
    recurrence = scope.add_recurrence(start)
    recurrence.set_input(1, _combine(net, "SUM", recurrence.get_output(0), _number(net, 1)))
    return recurrence.get_output(0)


def _number(net: NetworkEmitter, value: int) -> Any:
    return net.add_constant(np.array(value, I64)).get_output(0)


def _combine(net: NetworkEmitter, operation: str, lhs: Any, rhs: Any) -> Any:
    kind = getattr(net.trt.ElementWiseOperation, operation)
    return net.network.add_elementwise(lhs, rhs, kind).get_output(0)
