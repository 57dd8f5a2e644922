"""Groups layers into engines, between the ops that stay on the host."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import TensorOp, inputs_of
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.functions import (
    entry_function,
    functions_in,
    input_names,
    make_function,
    output_names,
    returned_values,
)
from tenon.dialects.locations import describe, source_node
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.dialects.trt.boundary import BoundaryOp
from tenon.dialects.trt.layer import LayerOp, fits_a_layer
from tenon.dialects.trt.movement import IdentityLayer
from tenon.dialects.types import spec_of
from tenon.lowering.guards import STATUS_OUTPUT
from tenon.lowering.shape_inputs import ON_HOST, is_shape_input

ENGINE = "trt.engine"
"""Marks a function that holds only layers, and becomes one engine."""
_MAX_LISTED = 10


class Fallback(NamedTuple):
    op: str
    node: str | None
    reason: str


def engines_in(module: ModuleOp) -> list[FuncOp]:
    return [function for function in functions_in(module) if ENGINE in function.attributes]


def host_ops(function: FuncOp) -> list[TensorOp]:
    """The ops that compute on the host, beyond supplying the engines and reading their status."""
    ops = (op for op in function.body.ops if isinstance(op, TensorOp))
    return [op for op in ops if not isinstance(op, DataOp | DimsOp | BoundaryOp | LayerOp)]


def fallbacks(module: ModuleOp) -> list[Fallback]:
    ops = host_ops(entry_function(module))
    return [Fallback(op.name, source_node(op), host_reason(op)) for op in ops]


def host_reason(op: Operation) -> str:
    reason = op.attributes.get(ON_HOST)
    return reason.data if isinstance(reason, StringAttr) else "TensorRT has no such layer"


def require_no_fallback(function: FuncOp) -> None:
    if ops := host_ops(function):
        lines = [f"{describe(op)}: {host_reason(op)}" for op in ops[:_MAX_LISTED]]
        lines += [f"and {len(ops) - _MAX_LISTED} more"] * (len(ops) > _MAX_LISTED)
        raise UnsupportedError(
            "\n  ".join(["require_full, but these would run on the host:", *lines])
        )


def partition(function: FuncOp) -> list[tuple[FuncOp, CallOp]]:
    """Moves the layers into engine functions, which `function` then calls."""
    block = function.body.block
    _return_through_layers(function)
    *ops, terminator = block.ops
    stages = _stages(ops)
    for op in ops:
        op.detach()
    for stage in stages.values():
        block.insert_ops_before(stage, terminator)
    layer_groups = (stage for number, stage in stages.items() if number % 2)
    prefix = f"{function.sym_name.data}_engine"
    return [_outline(layers, f"{prefix}{i}", function) for i, layers in enumerate(layer_groups)]


def _return_through_layers(function: FuncOp) -> None:
    """Copies each output that no layer makes, so that a lone engine is the whole model."""
    terminator = function.body.block.last_op
    assert terminator is not None
    seen = set()
    for position, value in enumerate(returned_values(function)):
        is_given = value in function.args or _is_copied(value.owner)
        is_repeated = value in seen and isinstance(value.owner, LayerOp)
        if (is_given or is_repeated) and fits_a_layer(spec_of(value)):
            copy = IdentityLayer.create(operands=[value], result_types=[value.type])
            Rewriter.insert_op(copy, InsertPoint.before(terminator))
            terminator.operands[position] = copy.result
        seen.add(value)


def _is_copied(op: object) -> bool:
    """Each engine that reads a constant or a dim gets its own."""
    return isinstance(op, DataOp | DimsOp) and not is_shape_input(op)


def _stages(ops: Sequence[Operation]) -> dict[int, list[Operation]]:
    """Even stages run on the host, and odd ones are engines.

    Each op runs as early as it can, so there are only as many engines as the longest chain needs.
    """
    ready: dict[object, int] = {}
    stages = defaultdict(list)
    for op in ops:
        earliest = max((ready.get(value.owner, 0) for value in inputs_of(op)), default=0)
        is_layer = isinstance(op, LayerOp) and not _is_copied(op)
        stage = earliest + (earliest % 2 != is_layer)
        ready[op] = earliest if _is_copied(op) else stage
        stages[stage].append(op)
    return dict(sorted(stages.items()))


def _outline(layers: list[Operation], name: str, caller: FuncOp) -> tuple[FuncOp, CallOp]:
    inside, body = set(layers), Block()
    copies: dict[SSAValue, SSAValue] = {}
    arguments: list[SSAValue] = []

    def bring_in(value: SSAValue) -> None:
        if value in copies:
            return
        if isinstance(owner := value.owner, Operation) and _is_copied(owner):
            copy(owner)
        else:
            arguments.append(value)
            copies[value] = body.insert_arg(value.type, len(body.args))

    def copy(op: Operation) -> None:
        for value in inputs_of(op):
            bring_in(value)
        body.add_op(op.clone(copies))

    def leaves(value: SSAValue) -> bool:
        users = (caller.body.block.find_ancestor_op_in_block(use.operation) for use in value.uses)
        return any(
            u and u not in inside and (not _is_copied(u) or leaves(u.results[0])) for u in users
        )

    for layer in layers:
        copy(layer)
    results = [result for layer in layers for result in layer.results if leaves(result)]
    labels = _labels([*arguments, *results], caller)
    outputs = zip(labels[len(arguments) :], (copies[result] for result in results), strict=True)
    engine = make_function(body, labels[: len(arguments)], outputs, name)
    engine.attributes[ENGINE] = UnitAttr()
    engine.sym_visibility = StringAttr("private")
    Rewriter.insert_op(engine, InsertPoint.before(caller))
    call = CallOp(name, arguments, [result.type for result in results])
    Rewriter.insert_op(call, InsertPoint.before(layers[0]))
    for result, returned in zip(results, call.results, strict=True):
        result.replace_all_uses_with(returned)
    _erase_with_readers(layers)
    return engine, call


def _erase_with_readers(ops: Sequence[Operation]) -> None:
    """The readers that are left are dims, of which the engine now has copies."""
    for op in reversed(ops):
        while use := next((r.first_use for r in op.results if r.first_use), None):
            _erase_with_readers([use.operation])
        Rewriter.erase_op(op)


def _labels(values: Sequence[SSAValue], caller: FuncOp) -> list[str]:
    """Distinct names, which are the model's own where it has them."""
    known = {
        **dict(zip(returned_values(caller), output_names(caller), strict=True)),
        **dict(zip(caller.args, input_names(caller), strict=True)),
    }
    labels = {STATUS_OUTPUT: None}
    for position, value in enumerate(values):
        label = known.get(value, f"tensor{position}")
        while label in labels:
            label += "_"
        labels[label] = None
    return list(labels)[1:]
