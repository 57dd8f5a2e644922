"""Tensors that depend on weights alone, and the products that read them."""

from typing import NamedTuple

from tenon.dialects.base import TensorOp
from tenon.dialects.tenon.constants import DataOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.layer import TRT_FLOATS
from tenon.transforms.matching import operands_of
from tenon.transforms.patterns import PatternSet

SPEED = PatternSet("tenon.transforms.speed")
LATE = PatternSet("tenon.transforms.speed")
"""These come after sibling products have merged, and hide what the others look for."""

_DEEPEST_FORMULA = 5
_MOST_OPERANDS = 8


def is_fixed(tensor: Tensor, depth: int = _DEEPEST_FORMULA) -> bool:
    """Whether the builder can compute it."""
    op = tensor.producer(TensorOp)
    if op is None or isinstance(op, DataOp):
        return op is not None
    if not depth or not op.FOLDS or op.regions or not 0 < len(op.operands) <= _MOST_OPERANDS:
        return False
    return len(op.results) == 1 and all(
        is_fixed(t, depth - 1) for t in operands_of(tensor, TensorOp)
    )


def restated(tensor: Tensor) -> Tensor:
    """A fixed tensor at the builder's place, which may come before the op that gives it."""
    op = tensor.producer(TensorOp)
    assert op is not None
    operands = map(restated, operands_of(tensor, TensorOp))
    return tensor.builder.emit(type(op), *operands, **op.plain_properties())


class Dense(NamedTuple):
    """The product of a tensor and a fixed matrix."""

    data: Tensor
    weight: Tensor
    is_transposed: bool

    @staticmethod
    def of(tensor: Tensor) -> "Dense | None":
        op = tensor.producer(MatMulOp)
        if op is None or op.transpose_lhs or tensor.dtype not in TRT_FLOATS:
            return None
        data, weight = operands_of(tensor, MatMulOp)
        is_dense = weight.rank == 2 and is_fixed(weight) and not is_fixed(data)
        return Dense(data, weight, op.transpose_rhs) if is_dense else None

    @property
    def input_axis(self) -> int:
        return int(self.is_transposed)

    @property
    def output_axis(self) -> int:
        return 1 - self.input_axis

    def width(self, axis: int) -> int:
        size = self.weight.dims[axis]
        assert isinstance(size, int)
        return size

    def product(self, data: Tensor, weight: Tensor) -> Tensor:
        return data.apply(MatMulOp, weight, transpose_rhs=self.is_transposed)
