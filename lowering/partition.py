"""Groups layers into engines, between the ops that stay on the host."""

from collections import defaultdict
from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import TensorOp, inputs_of
from tenon.dialects.functions import (
    functions_in,
    input_names,
    make_function,
    output_names,
    returned_values,
)
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.dialects.trt.layer import LayerOp

ENGINE = "trt.engine"
"""Marks a function that holds only layers, and becomes one engine."""


def engines_in(module: ModuleOp) -> list[FuncOp]:
    return [function for function in functions_in(module) if ENGINE in function.attributes]


def host_ops(function: FuncOp) -> list[TensorOp]:
    """The ops that compute on the host, beyond supplying constants and dims."""
    ops = function.body.ops
    return [op for op in ops if isinstance(op, TensorOp) and not isinstance(op, DataOp | DimsOp)]


def partition(function: FuncOp) -> None:
    """Moves the layers into engine functions, which `function` then calls."""
    block = function.body.block
    *ops, terminator = block.ops
    stages = _stages(ops)
    names: dict[SSAValue, str] = {
        **dict(zip(returned_values(function), output_names(function), strict=True)),
        **dict(zip(function.args, input_names(function), strict=True)),
    }
    for op in ops:
        op.detach()
    for number in sorted(stages):
        block.insert_ops_before(stages[number], terminator)
    layer_groups = (stage for number, stage in sorted(stages.items()) if number % 2)
    for index, layers in enumerate(layer_groups):
        _outline(layers, f"{function.sym_name.data}_engine{index}", names, function)


def _stages(ops: Sequence[Operation]) -> dict[int, list[Operation]]:
    """Even stages run on the host, and odd ones are engines. Each op runs as early as it can."""
    stage_of: dict[object, int] = {}
    stages = defaultdict(list)
    for op in ops:
        earliest = max((stage_of.get(value.owner, 0) for value in inputs_of(op)), default=0)
        if not isinstance(op, DataOp | DimsOp) and earliest % 2 != isinstance(op, LayerOp):
            earliest += 1
        stage_of[op] = earliest
        stages[earliest].append(op)
    return stages


def _outline(
    layers: list[Operation], name: str, names: dict[SSAValue, str], caller: FuncOp
) -> None:
    inside, body = set(layers), Block()
    copies: dict[SSAValue, SSAValue] = {}
    arguments: list[SSAValue] = []

    def bring_in(value: SSAValue) -> None:
        if value in copies:
            return
        if isinstance(owner := value.owner, DataOp | DimsOp):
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
        return any(user not in inside for user in users)

    for layer in layers:
        copy(layer)
    results = [result for layer in layers for result in layer.results if leaves(result)]
    labels = [names.get(v, f"{name}_tensor{i}") for i, v in enumerate((*arguments, *results))]
    outputs = zip(labels[len(arguments) :], (copies[result] for result in results), strict=True)
    engine = make_function(body, labels[: len(arguments)], outputs, name)
    engine.attributes[ENGINE] = UnitAttr()
    engine.sym_visibility = StringAttr("private")
    Rewriter.insert_op(engine, InsertPoint.before(caller))
    call = CallOp(name, arguments, [result.type for result in results])
    Rewriter.insert_op(call, InsertPoint.before(layers[0]))
    for result, returned in zip(results, call.results, strict=True):
        result.replace_all_uses_with(returned)
    for layer in reversed(layers):
        Rewriter.erase_op(layer)
