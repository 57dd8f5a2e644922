"""Moves a group of layers into a function of their own."""

from collections.abc import Sequence

from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import inputs_of
from tenon.dialects.functions import (
    input_names,
    make_function,
    output_names,
    returned_values,
)
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.lowering.guards import STATUS_OUTPUT
from tenon.lowering.shape_inputs import SHAPE_LAYER, is_shape_input
from tenon.transforms.wide_ops import move_all_readers

ENGINE = "trt.engine"
"""Marks a function that holds only layers, and becomes one engine."""


def is_copied(op: object) -> bool:
    """Each engine that reads a constant, a dim or a shape layer gets its own."""
    if isinstance(op, Operation) and SHAPE_LAYER in op.attributes:
        return True
    return isinstance(op, DataOp | DimsOp) and not is_shape_input(op)


def outline(layers: list[Operation], name: str, caller: FuncOp) -> tuple[FuncOp, CallOp]:
    inside, body, block = set(layers), Block(), layers[0].parent_block()
    assert block is not None
    copies: dict[SSAValue, SSAValue] = {}
    arguments: list[SSAValue] = []

    def bring_in(value: SSAValue) -> None:
        if value in copies:
            return
        if isinstance(owner := value.owner, Operation) and is_copied(owner):
            copy(owner)
        else:
            arguments.append(value)
            copies[value] = body.insert_arg(value.type, len(body.args))

    def copy(op: Operation) -> None:
        for value in inputs_of(op):
            bring_in(value)
        body.add_op(op.clone(copies))

    def leaves(value: SSAValue) -> bool:
        users = (block.find_ancestor_op_in_block(use.operation) for use in value.uses)
        return any(
            u and u not in inside and (not is_copied(u) or leaves(u.results[0])) for u in users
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
    move_all_readers(results, call.results)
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
    known = dict(zip(returned_values(caller), output_names(caller), strict=True))
    known.update(zip(caller.args, input_names(caller), strict=True))
    labels = {STATUS_OUTPUT: None}
    for position, value in enumerate(values):
        label = known.get(value, f"tensor{position}")
        while label in labels:
            label += "_"
        labels[label] = None
    return list(labels)[1:]
