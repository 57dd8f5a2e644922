"""Steers an engine with a branch or a loop around the faults of TensorRT's builder.

Each was seen in TensorRT-RTX 1.4 and 1.7.
"""

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.dtypes import F32, I32
from tenon.dialects.spatial.resizing import resized
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.arithmetic import ReduceLayer
from tenon.dialects.trt.interpolating import ResizeLayer
from tenon.dialects.trt.layer import LayerOp
from tenon.dialects.trt.movement import SliceLayer
from tenon.dialects.trt.pointwise import CastLayer
from tenon.dialects.types import dims_of, static_shape
from tenon.lowering.hoisting import hoist
from tenon.lowering.legalize import LayerBuilder
from tenon.transforms.editing import redirect


def scopes_in(function: FuncOp) -> list[Operation]:
    """The outermost branches and loops that are layers."""
    return [op for op in function.body.ops if isinstance(op, LayerOp) and op.regions]


def avoid_dynamic_resizes(engine: FuncOp) -> None:
    """The builder fails on one in or after a scope, so it becomes gathers."""
    for op in list(engine.walk()) if scopes_in(engine) else ():
        if isinstance(op, ResizeLayer) and static_shape(dims_of(op.result)) is None:
            builder = LayerBuilder(InsertPoint.before(op))
            builder.move_before(op)
            data = builder[op.data]
            for axis, size in enumerate(dims_of(op.result)):
                if size != data.dims[axis]:
                    data = resized(op, data, axis, size)
            redirect(op, [data.value], builder)


def hoist_work_on_sizes(scope: Operation) -> None:
    """The builder fails on some shape arithmetic inside a scope, and on twins in two scopes."""
    known: set[object] = set()

    def follows_from_sizes(op: Operation) -> bool:
        is_plain = isinstance(op, LayerOp) and op.REPEATS and not op.regions
        return is_plain and all(
            value.owner in known or isinstance(value.owner, DimsOp | DataOp)
            for value in op.operands
        )

    for op in scope.walk():
        if isinstance(op, DimsOp | DataOp) or follows_from_sizes(op):
            known.add(op)
    hoist(known.__contains__, scope)


def zeros_from_unread_inputs(engine: FuncOp) -> list[SSAValue]:
    """An i32 zero from each input of which a scope reads a size, and nothing reads an element.

    The builder crashes on such an input, unless an output seems to depend on its elements.
    """
    block = engine.body.block
    assert block.last_op is not None
    builder = LayerBuilder(InsertPoint.before(block.last_op))

    def is_inner(op: Operation) -> bool:
        return op.parent is not block

    zeros = []
    for argument in block.args:
        readers = [use.operation for use in argument.uses]
        sizes = [op for op in readers if isinstance(op, DimsOp)]
        users = (use.operation for op in sizes for use in op.result.uses)
        is_dynamic = static_shape(dims_of(argument)) is None
        if is_dynamic and sizes == readers and any(map(is_inner, users)):
            zeros.append(_sum_of_nothing(builder[argument]).value)
    return zeros


def _sum_of_nothing(tensor: Tensor) -> Tensor:
    """In layers, since `tenon` ops would fold."""
    zeros, ones = (tensor.builder.dims([n] * tensor.rank) for n in (0, 1))
    nothing = tensor.cast(F32).apply(SliceLayer, zeros, zeros, ones)
    total = nothing.apply(ReduceLayer, kind="sum", axes=range(tensor.rank))
    return total.apply(CastLayer, dtype=I32)
