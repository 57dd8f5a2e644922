"""Converts upstream ops to `tenon` ops. A scalar becomes a tensor of rank 0, and `index` i64."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IndexType, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.symbol_table import SymbolTableCollection

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, maximum
from tenon.dialects.discovery import Registry
from tenon.dialects.dtypes import I64, DType, to_dtype
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.dialects.scope import DimScope
from tenon.dialects.tensor import Tensor
from tenon.transforms.editing import as_type, erase_dead

Rule: TypeAlias = Callable[..., Tensor | Sequence[Tensor]]
"""Takes the op, the `Converter`, and the operands as tensors. It may raise to decline."""

TO_TENON = Registry[Rule]("tenon.lowering.upstream.to_tenon")


def element_dtype(type: Attribute) -> DType:
    element = type.element_type if isinstance(type, TensorType) else type
    return I64 if isinstance(element, IndexType) else to_dtype(element)


def _is_tenon_type(type: Attribute) -> bool:
    return isinstance(type, TensorType) and not isinstance(type.element_type, IndexType)


class Converter:
    """Indexing by an upstream value gives its tensor."""

    def __init__(self, builder: TensorBuilder, symbols: SymbolTableCollection) -> None:
        self.builder, self.symbols = builder, symbols
        self.tensors: dict[SSAValue, Tensor] = {}
        self.loop_sizes: Sequence[Dim] = ()
        """Of the linalg op whose body is being converted."""

    def __getitem__(self, value: SSAValue) -> Tensor:
        if value in self.tensors:
            return self.tensors[value]
        if not _is_tenon_type(value.type):
            raise UnsupportedError("the value is no tensor")
        return self.builder[value]

    def convert(self, op: Operation) -> None:
        if not (rules := TO_TENON.rules_for(type(op))):
            raise UnsupportedError(f"{op.name} has no conversion")
        results = rules[-1](op, self, *(self[operand] for operand in op.operands))
        tensors = [results] if isinstance(results, Tensor) else results
        self.tensors.update(zip(op.results, tensors, strict=True))

    def evaluate(self, block: Block, arguments: Sequence[Tensor]) -> list[Tensor]:
        """What the block yields for these arguments."""
        self.tensors.update(zip(block.args, arguments, strict=True))
        *body, terminator = block.ops
        for op in body:
            self.convert(op)
        return [self[value] for value in terminator.operands]


def as_dim(scalar: Tensor) -> Dim:
    assert scalar.elements is not None
    return scalar.elements[0]


def mixed_dims(static: DenseArrayBase[Any] | Iterable[int], dynamic: Iterable[Tensor]) -> list[Dim]:
    """Upstream's list of numbers, in which a sentinel stands for the next operand."""
    operands = iter(dynamic)
    numbers = static.get_values() if isinstance(static, DenseArrayBase) else static
    return [as_dim(next(operands)) if n == DYNAMIC_INDEX else int(n) for n in numbers]


def result_sizes(op: Operation, dynamic: Iterable[Tensor]) -> list[Dim]:
    type = op.results[0].type
    assert isinstance(type, TensorType)
    return [maximum(size, 0) for size in mixed_dims(type.get_shape(), dynamic)]


def stacked(builder: TensorBuilder, columns: Sequence[Tensor]) -> Tensor:
    """Broadcasts the tensors, and joins them along a new last axis."""
    dims = sum(columns[1:], columns[0]).dims
    return builder.concat([c.broadcast_to(dims).unsqueeze(-1) for c in columns], len(dims))


def convert_function(function: FuncOp, symbols: SymbolTableCollection) -> None:
    builder = TensorBuilder(InsertPoint.at_end(function.body.blocks[0]), DimScope(in_order=True))
    converter = Converter(builder, symbols)
    converted, created = _convert_regions(function, converter)
    for op in reversed(converted):
        builder.move_before(op)
        for result in op.results:
            if result.first_use and _is_tenon_type(result.type):
                value = as_type(converter[result].value, result.type, builder)
                value.name_hint = value.name_hint or result.name_hint
                result.replace_all_uses_with(value)
        # A scalar op stays for as long as an op that was not converted reads it.
        if not any(result.first_use for result in op.results):
            Rewriter.erase_op(op)
    erase_dead(created)


def _convert_regions(
    parent: Operation, converter: Converter
) -> tuple[list[Operation], list[Operation]]:
    """Builds `tenon` ops beside the old ones. Gives the old ones, and the new."""
    builder = converter.builder
    converted: list[Operation] = []
    created: list[Operation] = []
    for op in [op for region in parent.regions for block in region.blocks for op in block.ops]:
        builder.move_before(op)
        try:
            converter.convert(op)
        except TenonError:
            builder.discard_created()
            if op.dialect_name() != "linalg":
                inner_converted, inner_created = _convert_regions(op, converter)
                converted += inner_converted
                created += inner_created
        else:
            converted.append(op)
            created += builder.created
    return converted, created
