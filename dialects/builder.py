"""Building ops, with their types inferred and their shape arithmetic folded on the way."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from xdsl.dialects.builtin import LocationAttr, TensorType, UnknownLoc
from xdsl.ir import Operation, OpResult, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import TensorOp
from tenon.dialects.checks import Requirement
from tenon.dialects.dims import Dim, Read, Symbol, leaves, substitute
from tenon.dialects.dtypes import I64, Array, DType
from tenon.dialects.folding import fold
from tenon.dialects.scope import DimScope
from tenon.dialects.tenon.constants import ConstantOp, DimsOp, WeightOp, wrapped_integers
from tenon.dialects.tenon.movement import ConcatOp
from tenon.dialects.tenon.shapes import IotaOp
from tenon.dialects.tensor import Operand, Tensor
from tenon.dialects.tensor_data import TensorData
from tenon.dialects.types import Spec, static_shape, tensor_type


class TensorBuilder:
    """Inserts ops at `point`, each with `location`, and lists them in `created`."""

    def __init__(self, point: InsertPoint, scope: DimScope | None = None) -> None:
        self.point = point
        self.scope = scope or DimScope()
        self.location: LocationAttr = UnknownLoc()
        self.created: list[Operation] = []
        self.assumed: list[Requirement] = []
        """The conditions of copied functions, which their ops may no longer state."""
        self.unsettled: set[Operation] = set()
        """Ops with a condition that only running them checks. No rewrite may bypass them."""

    def __getitem__(self, value: SSAValue) -> Tensor:
        return Tensor(self, value)

    def move_before(self, op: Operation) -> None:
        """Gets ready to build what replaces `op`."""
        self.point, self.location, self.created = InsertPoint.before(op), op.location, []

    def insert(self, op: Operation) -> None:
        Rewriter.insert_op(op, self.point)
        self.created.append(op)

    def discard_created(self, keep: int = 0) -> None:
        """Erases the ops that were created after the first `keep`."""
        while len(self.created) > keep:
            if (op := self.created.pop()).parent is not None:
                Rewriter.erase_op(op)

    def emit(self, op_type: type[TensorOp], *operands: Operand, **properties: Any) -> Tensor:
        """Builds an op of one result. A Python number takes the type of the last tensor operand."""
        (result,) = self.emit_all(op_type, *operands, **properties)
        return result

    def emit_all(
        self,
        op_type: type[TensorOp],
        *operands: Operand,
        regions: Sequence[Region] = (),
        **properties: Any,
    ) -> list[Tensor]:
        op = op_type.create(
            operands=[self._as_value(operand, operands) for operand in operands],
            properties=op_type.wrap_properties(properties),
            regions=regions,
            location=self.location,
        )
        try:
            specs = op.infer()
        except BaseException:
            op.drop_all_references()
            raise
        types = (self.type_for(spec) for spec in specs)
        op.set_results(OpResult(type, op, index) for index, type in enumerate(types))
        if (folded := self.fold(op, specs)) is not None:
            op.drop_all_references()
            return folded
        self.insert(op)
        return [self[result] for result in op.results]

    def _as_value(self, operand: Operand, siblings: Sequence[Operand]) -> SSAValue:
        if isinstance(operand, Tensor):
            return operand.value
        dtype = next(other.dtype for other in reversed(siblings) if isinstance(other, Tensor))
        return self.scalar(operand, dtype).value

    def type_for(self, spec: Spec) -> TensorType:
        return tensor_type(spec.dtype, (self.scope.name(dim, self.point) for dim in spec.dims))

    def fold(self, op: TensorOp, specs: Sequence[Spec]) -> list[Tensor] | None:
        if (arrays := fold(op, specs)) is None:
            return None
        return [
            self.dims(a.flat, a.shape, spec.dtype) if a.dtype == object else self.constant(a)
            for a, spec in zip(arrays, specs, strict=True)
        ]

    def constant(self, value: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
        return self.emit(ConstantOp, data=TensorData.of(np.asarray(value, dtype)))

    def weight(self, name: str, array: Array) -> Tensor:
        return self.emit(WeightOp, data=TensorData.of(array, name), label=name)

    def scalar(self, value: Dim | float, dtype: DType) -> Tensor:
        """A number, or the value of a dim, as a tensor of rank 0."""
        if isinstance(value, int | float | np.generic):
            with np.errstate(over="ignore"):
                return self.constant(np.array(value).astype(dtype))
        return self.dims([value], ()).cast(dtype)

    def dims(
        self, values: Iterable[Dim], shape: Sequence[int] | None = None, dtype: DType = I64
    ) -> Tensor:
        """The values of dims as a tensor, by default a vector."""
        entries = list(values)
        shape = (len(entries),) if shape is None else tuple(shape)
        if static_shape(entries) is not None:
            return self.constant(wrapped_integers(entries, shape).astype(dtype))
        sources: dict[SSAValue, int] = {}

        def bind(leaf: Symbol | Read) -> Dim:
            if isinstance(leaf, Symbol):
                leaf = Read("dim", *self.scope.witness(leaf.name, self.point))
            assert isinstance(leaf.source, SSAValue), "the dim is not computable"
            position = sources.setdefault(leaf.source, len(sources))
            return Read(leaf.kind, position, leaf.index).as_dim()

        bound = [substitute(entry, bind) for entry in entries]
        operands = (self[source] for source in sources)
        return self.emit(DimsOp, *operands, values=bound, shape=shape, dtype=dtype)

    def full(self, dims: Sequence[Dim], value: Dim | float, dtype: DType) -> Tensor:
        return self.scalar(value, dtype).broadcast_to(dims)

    def iota(self, length: Dim) -> Tensor:
        return self.emit(IotaOp, self.dims([length]))

    def positions(self, dims: Sequence[Dim], axis: int) -> Tensor:
        """Each element's own index along `axis`, shaped to broadcast against `dims`."""
        return self.iota(dims[axis]).reshape([dims[axis], *[1] * (len(dims) - axis - 1)])

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        return parts[0] if len(parts) == 1 else self.emit(ConcatOp, *parts, axis=axis)


def is_computable(dims: Iterable[Dim]) -> bool:
    """Whether `TensorBuilder.dims` can give these values."""
    reads = (leaf for dim in dims for leaf in leaves(dim) if isinstance(leaf, Read))
    return all(isinstance(read.source, SSAValue) for read in reads)
