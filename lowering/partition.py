"""Groups layers into engines, between the ops that stay on the host."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import TensorOp, inputs_of
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.functions import (
    entry_function,
    functions_in,
    returned_values,
)
from tenon.dialects.locations import describe, source_node
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.dialects.tenon.control import LoopOp
from tenon.dialects.trt.boundary import BoundaryOp
from tenon.dialects.trt.control import IfLayer
from tenon.dialects.trt.layer import LayerOp, fits_a_layer
from tenon.dialects.trt.movement import IdentityLayer
from tenon.dialects.types import spec_of
from tenon.lowering.outlining import ENGINE, is_copied, outline
from tenon.lowering.shape_inputs import ON_HOST, add_shape_inputs, is_shape_input
from tenon.transforms.editing import erase_dead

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
    _return_through_layers(function)
    engines: list[tuple[FuncOp, CallOp]] = []
    for block in _host_blocks(function.body.block):
        add_shape_inputs(block)
        *ops, terminator = block.ops
        stages = _stages(ops)
        for op in ops:
            op.detach()
        for stage in stages.values():
            block.insert_ops_before(stage, terminator)
        for layers in (stage for number, stage in stages.items() if number % 2):
            name = f"{function.sym_name.data}_engine{len(engines)}"
            engines.append(outline(layers, name, function))
        erase_dead(list(block.walk()))
    return engines


def _host_blocks(block: Block) -> list[Block]:
    """The bodies of the loops that the host drives, and then the block itself.

    Not the branches: one that no example takes would have no valid sizes to be built for.
    """
    bodies = (op.body.block for op in block.ops if isinstance(op, LoopOp))
    return [*(inner for body in bodies for inner in _host_blocks(body)), block]


def _return_through_layers(function: FuncOp) -> None:
    """Copies each output that no layer makes, so that a lone engine is the whole model."""
    terminator = function.body.block.last_op
    assert terminator is not None
    seen, values = set(), list(returned_values(function))
    for position, value in enumerate(values):
        is_given = isinstance(value.owner, Block) or is_copied(value.owner)
        is_repeated = value in seen and isinstance(value.owner, LayerOp)
        if (is_given or is_repeated) and fits_a_layer(spec_of(value)):
            copy = IdentityLayer.create(operands=[value], result_types=[value.type])
            Rewriter.insert_op(copy, InsertPoint.before(terminator))
            values[position] = copy.result
        seen.add(value)
    terminator.set_operands(values)


def _stages(ops: Sequence[Operation]) -> dict[int, list[Operation]]:
    """Even stages run on the host, and odd ones are engines.

    Each op runs as early as it can, so there are only as many engines as the longest chain needs.
    """
    ready: dict[object, int] = {}
    # For a layer that follows from a shape input of its own engine, that stage.
    shaped_in: dict[object, int] = {}
    stage_of: dict[Operation, int] = {}
    for op in ops:
        sources = [value.owner for value in inputs_of(op)]
        earliest = max((ready.get(source, 0) for source in sources), default=0)
        # TensorRT's builder crashes on a branch whose condition is such a layer.
        if isinstance(op, IfLayer) and shaped_in.get(op.condition.owner) == earliest | 1:
            earliest = (earliest | 1) + 1
        is_layer = isinstance(op, LayerOp) and not is_copied(op)
        stage_of[op] = earliest + (earliest % 2 != is_layer)
        ready[op] = earliest if is_copied(op) else stage_of[op]
        if any(is_shape_input(s) or shaped_in.get(s) == earliest | 1 for s in sources):
            shaped_in[op] = earliest | 1
    _delay_work_on_weights(stage_of)
    stages = defaultdict(list)
    for op, stage in stage_of.items():
        stages[stage].append(op)
    return dict(sorted(stages.items()))


def _delay_work_on_weights(stage_of: dict[Operation, int]) -> None:
    """Moves layers on constants alone to the first engine that reads them, which folds them."""
    fixed: set[object] = set()
    for op in stage_of:
        is_plain = isinstance(op, LayerOp) and op.REPEATS and not op.regions
        if isinstance(op, DataOp) or (is_plain and fixed.issuperset(v.owner for v in op.operands)):
            fixed.add(op)
    first_read: dict[object, int] = {}
    for op in reversed(stage_of):
        if op in fixed and op in first_read and not is_copied(op):
            stage_of[op] = (first_read[op] - 1) | 1
        for source in (value.owner for value in inputs_of(op)):
            first_read[source] = min(stage_of[op], first_read.get(source, stage_of[op]))
