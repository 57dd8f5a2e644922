"""Index checks. TensorRT gathers 0 for an index out of range, and a scatter may write anywhere."""

from collections.abc import Sequence

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Shape
from tenon.dialects.functions import input_names, output_names, set_names
from tenon.dialects.locations import source_node
from tenon.dialects.tenon.indexing import AnyGatherOp, GatherElementsOp, GatherOp, ScatterNDOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.arithmetic import ReduceLayer
from tenon.dialects.trt.boundary import STATUS, CheckOp
from tenon.dialects.trt.control import IfLayer, LoopLayer
from tenon.dialects.trt.indexing import GuardLayer
from tenon.dialects.trt.movement import ConcatenationLayer
from tenon.dialects.trt.pointwise import ElementwiseLayer, SelectLayer
from tenon.dialects.types import dims_of, tensor_type
from tenon.lowering.value_ranges import value_range
from tenon.transforms.editing import redirect
from tenon.transforms.wide_ops import move_all_readers

STATUS_OUTPUT = "tenon.status"


def guarded_operands(op: Operation, builder: TensorBuilder) -> list[Tensor] | None:
    """The operands with the indices behind a guard, unless those are proved to be in range."""
    if not isinstance(op, AnyGatherOp | ScatterNDOp):
        return None
    data, indices, *others = (builder[operand] for operand in op.operands)
    sizes: Shape
    if isinstance(op, GatherOp | GatherElementsOp):
        sizes, shape = (data.dims[op.axis],), []
    else:
        depth = indices.dims[-1]
        assert isinstance(depth, int)
        sizes, shape = data.dims[:depth], [depth]
    if 0 in indices.dims or _is_in_range(indices, sizes):
        return None
    # For an index that counts from the end, this is its distance from there.
    distance = indices.maximum(-1 - indices)
    outside = distance > builder.dims([size - 1 for size in sizes], shape, indices.dtype)
    axes = f"an axis of size {sizes[0]}" if len(sizes) == 1 else f"axes of sizes {list(sizes)}"
    guard = indices.apply(GuardLayer, outside, problem=f"an index is out of range for {axes}")
    return [data, guard, *others]


def _is_in_range(indices: Tensor, sizes: Shape) -> bool:
    columns: Sequence[SSAValue] = [indices.value] * len(sizes)
    joined = indices.producer(ConcatenationLayer)
    if joined and [dims_of(part)[-1] for part in joined.parts] == [1] * len(sizes):
        columns = joined.parts if joined.axis == indices.rank - 1 else columns
    return all(value_range(c).is_within(-n, n - 1) for c, n in zip(columns, sizes, strict=True))


def report_status(engine: FuncOp, call: CallOp, *codes: SSAValue) -> None:
    """Turns the engine's guards and `codes` into one more output, which the caller checks."""
    problems: list[str] = []
    if (status := _status_of(engine.body.block, problems, *codes)) is None:
        return
    inputs, outputs = input_names(engine), output_names(engine)
    _also_yield(engine.body.block, status)
    engine.update_function_type()
    set_names(engine, inputs, [*outputs, STATUS_OUTPUT])
    caller = TensorBuilder(InsertPoint.after(call))
    caller.emit_all(CheckOp, caller[_add_status_result(call, len(call.results))], problems=problems)


def _status_of(block: Block, problems: list[str], *earlier: SSAValue) -> SSAValue | None:
    """The greatest code of a guard that fails in the block, or else at most 0."""
    builder = TensorBuilder(InsertPoint.at_end(block))
    codes = [builder[value] for value in earlier]
    for op in list(block.ops):
        builder.move_before(op)
        if isinstance(op, GuardLayer):
            node = source_node(op)
            problems.append(
                f"{'a gather or scatter' if node is None else f'node {node!r}'}: {op.problem}"
            )
            codes.append(_expand(op, len(problems), builder))
        elif any(isinstance(inner, GuardLayer) for inner in op.walk()):
            codes.append(builder[_pass_status_out(op, problems, builder)])
    if not codes:
        return None
    status, *rest = codes
    for code in rest:
        status = status.apply(ElementwiseLayer, code, operation="MAX")
    return status.value


def _expand(guard: GuardLayer, number: int, builder: TensorBuilder) -> Tensor:
    indices, outside = builder[guard.indices], builder[guard.outside]

    def constant(value: int, like: Tensor | None = None) -> Tensor:
        return builder.scalar(value, (like or STATUS).dtype).with_rank(indices.rank)

    code = outside.apply(SelectLayer, constant(number), constant(0))
    if code.rank:
        code = code.apply(ReduceLayer, kind="max", axes=range(code.rank))
    safe = outside.apply(SelectLayer, constant(0, indices), indices)
    builder.created.clear()
    redirect(guard, [safe.value], builder)
    return code


def _pass_status_out(op: Operation, problems: list[str], builder: TensorBuilder) -> SSAValue:
    fine = builder.scalar(0, STATUS.dtype).value
    if isinstance(op, IfLayer):
        for region in op.regions:
            _also_yield(region.block, _status_of(region.block, problems) or fine)
        return _add_status_result(op, len(op.results))
    assert isinstance(op, LoopLayer)
    block, position = op.body.block, len(op.carried)
    op.set_operands([*op.operands[: position + 1], fine, *op.operands[position + 1 :]])
    carried = block.insert_arg(fine.type, position + 1)
    _also_yield(block, _status_of(block, problems, carried) or carried, position)
    return _add_status_result(op, position)


def _also_yield(block: Block, value: SSAValue, position: int | None = None) -> None:
    terminator = block.last_op
    assert terminator is not None
    values = list(terminator.operands)
    values.insert(len(values) if position is None else position, value)
    terminator.set_operands(values)


def _add_status_result(op: Operation, position: int) -> SSAValue:
    old = list(op.results)
    types = [result.type for result in old]
    types.insert(position, tensor_type(*STATUS))
    op.set_results(OpResult(type, op, index) for index, type in enumerate(types))
    kept = list(op.results)
    status = kept.pop(position)
    move_all_readers(old, kept)
    return status
