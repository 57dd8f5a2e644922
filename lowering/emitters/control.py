"""Conditionals and loops. TensorRT finds what is inside one by following the tensors."""

from typing import Any

import numpy as np
from xdsl.ir import Block

from tenon.dialects.base import inputs_of
from tenon.dialects.dtypes import I64
from tenon.dialects.tenon.constants import DataOp, constant_of
from tenon.dialects.tenon.control import NO_LIMIT, yielded
from tenon.dialects.trt.control import IfLayer, LoopLayer
from tenon.lowering.network import EMITTERS, NetworkEmitter


@EMITTERS.on(IfLayer)
def conditional(op: IfLayer, net: NetworkEmitter) -> list[Any]:
    scope = net.network.add_if_conditional()
    scope.set_condition(net[op.condition])
    read = (value for value in inputs_of(op)[1:] if not isinstance(value.owner, DataOp))
    outside = {value: net[value] for value in read if op.is_lazy}
    net.tensors.update({v: scope.add_input(tensor).get_output(0) for v, tensor in outside.items()})
    branches = [_emit_region(region.block, net) for region in op.regions]
    net.tensors.update(outside)
    return [scope.add_output(*pair).get_output(0) for pair in zip(*branches, strict=True)]


@EMITTERS.on(LoopLayer)
def loop(op: LoopLayer, net: NetworkEmitter) -> list[Any]:
    scope, kinds = net.network.add_loop(), net.trt.LoopOutput
    counter = op.body.block.args[0]
    recurrences = [scope.add_recurrence(net[value]) for value in op.initial]
    net.tensors.update(zip(op.carried, (r.get_output(0) for r in recurrences), strict=True))
    is_limited = op.conditional and constant_of(op.count) != NO_LIMIT
    if is_limited or counter.first_use is not None:
        net.tensors[counter] = _add_counter(net, scope)
    if op.conditional:
        goes_on = net[op.carried[0]]
        if is_limited:
            is_early = _combine(net, "LESS", net[counter], net[op.count])
            goes_on = _combine(net, "AND", goes_on, is_early)
        scope.add_trip_limit(goes_on, net.trt.TripLimit.WHILE)
    else:
        scope.add_trip_limit(net[op.count], net.trt.TripLimit.COUNT)
    results = _emit_region(op.body.block, net)
    for recurrence, updated in zip(recurrences, results, strict=False):
        recurrence.set_input(1, updated)
    outputs = [scope.add_loop_output(net[value], kinds.LAST_VALUE) for value in op.carried]
    for row in results[len(recurrences) :]:
        outputs.append(scope.add_loop_output(row, kinds.CONCATENATE))
        outputs[-1].set_input(1, net[op.count])
    return [output.get_output(0) for output in outputs]


def _emit_region(block: Block, net: NetworkEmitter) -> list[Any]:
    net.emit_block(block)
    # Without a layer of its own for each result, the builder fails on one that is given twice,
    # and on one that only a recurrence reads.
    return [net.network.add_identity(net[value]).get_output(0) for value in yielded(block)]


def _add_counter(net: NetworkEmitter, scope: Any) -> Any:
    zero, one = (net.add_constant(np.array(value, I64)).get_output(0) for value in (0, 1))
    recurrence = scope.add_recurrence(zero)
    recurrence.set_input(1, _combine(net, "SUM", recurrence.get_output(0), one))
    return recurrence.get_output(0)


def _combine(net: NetworkEmitter, operation: str, lhs: Any, rhs: Any) -> Any:
    kind = getattr(net.trt.ElementWiseOperation, operation)
    return net.network.add_elementwise(lhs, rhs, kind).get_output(0)
