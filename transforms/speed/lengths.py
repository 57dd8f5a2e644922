"""Pads the axes of attention's scores once, before the product that makes them.

TensorRT multiplies only even sizes. Around each product with an odd or a dynamic one, it would
copy the scores to pad them, and copy the result to trim it.
"""

from operator import ne

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.base import TensorOp
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.decompositions import attention
from tenon.dialects.dims import Dim, ceil_div, is_named
from tenon.dialects.dtypes import BOOL, F32
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.tenon.quantization import QuantizeOp
from tenon.dialects.tenon.reductions import ReduceOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.layer import TRT_FLOATS
from tenon.dialects.types import dims_of, dtype_of, rank_of, with_axis
from tenon.transforms.backward import is_backward
from tenon.transforms.driver import rewrite_function
from tenon.transforms.editing import redirect
from tenon.transforms.speed.widths import MULTIPLE
from tenon.transforms.wide_ops import parked_operands

_LONG_AXIS = 128
"""From here on, to pad to whole words for tensor cores adds at most 6%."""
_ROWS, _COLUMNS = -2, -1


def pad_odd_lengths(function: FuncOp) -> None:
    if any(isinstance(op, QuantizeOp) for op in function.body.ops):
        return  # TensorRT multiplies in 8 bits only where nothing comes between it and the product.
    _decompose_unfused_attention(function)
    for axis in (_COLUMNS, _ROWS):
        _Padder(function, axis).run()


def _padded_length(length: Dim) -> Dim:
    if length == 1 or not is_named(length) or ceil_div(length, 2) * 2 == length:
        return length
    multiple = MULTIPLE if isinstance(length, int) and length >= _LONG_AXIS else 2
    return ceil_div(length, multiple) * multiple


def _decompose_unfused_attention(function: FuncOp) -> None:
    """In 16 bits TensorRT has one kernel for it, unless a gradient reads its weights."""
    factors = {
        value for op in function.body.ops if isinstance(op, MatMulOp) for value in op.operands
    }

    def is_worth_padding(op: Operation) -> bool:
        if not isinstance(op, AttentionOp) or not _is_batched(op):
            return False
        lengths = [dims_of(operand)[_ROWS] for operand in (op.query, op.key)]
        is_odd = lengths != list(map(_padded_length, lengths))
        return is_odd and (op.key in factors or dtype_of(op.key) == F32)

    def decomposed(op: Operation, builder: TensorBuilder) -> list[Tensor] | None:
        if isinstance(op, AttentionOp) and op in chosen:
            return [attention(op, *(builder[operand] for operand in op.operands))]
        return None

    if chosen := set(filter(is_worth_padding, function.body.ops)):
        # The driver merges the weights with their twins in the gradient.
        rewrite_function(function, decomposed, infer_types=False)


def _is_batched(op: MatMulOp | AttentionOp) -> bool:
    return min(map(rank_of, op.operands[:2])) > 2 and dtype_of(op.result) in TRT_FLOATS


class _Padder:
    """Pads one of the last two axes, from the products that make it to those that sum over it.

    The padding may come to hold anything. A select clears it wherever it would be summed.
    """

    def __init__(self, function: FuncOp, axis: int) -> None:
        self.axis, self.ops = axis, list(function.body.ops)
        self.builder = TensorBuilder(InsertPoint.at_end(function.body.block))
        self.padded: dict[SSAValue, Tensor] = {}
        """For each trimmed tensor, the whole."""
        self.summed = set[SSAValue]()
        """What a product sums along the axis."""
        self.wanted = set[SSAValue]()
        """What is worth padding, since it leads to such a sum."""
        for op in reversed(self.ops):
            if isinstance(op, MatMulOp) and _is_batched(op):
                pairs = zip(op.operands, op.summed_axes, strict=True)
                self.summed.update(summed := [value for value, along in pairs if along == axis])
                if dtype_of(op.result) == F32 or is_backward(op):
                    self.wanted.update(summed)
            elif not self.wanted.isdisjoint(op.results) and self._keeps_axis(op):
                self.wanted.update(op.operands)

    def run(self) -> None:
        with parked_operands(self.ops):
            for op in self.ops:
                self.builder.move_before(op)
                if isinstance(op, TensorOp) and (result := self._on_padded_operands(op)):
                    redirect(op, [self._trimmed(result, op.results[0]).value], self.builder)

    def _keeps_axis(self, op: Operation) -> bool:
        """Whether the op can work on a longer axis, and give one."""
        if not isinstance(op, ElementwiseOp | SoftmaxOp | ReduceOp | AnyReshapeOp):
            return False
        source, dims = op.operands[0], dims_of(op.results[0])
        if len(dims) < 2 or not all(map(is_named, dims)):
            return False
        match op:
            case AnyReshapeOp():
                return dims_of(source)[-2:] == dims[-2:]
            case ReduceOp():
                return op.keepdims and len(dims) + self.axis not in op.axes
        dtypes = {dtype_of(value) for value in (*op.operands, *op.results)}
        lengths = {dims_of(v)[self.axis] for v in op.operands if rank_of(v) >= -self.axis}
        return dtypes <= {BOOL, *TRT_FLOATS} and lengths <= {1, dims[self.axis]}

    def _on_padded_operands(self, op: TensorOp) -> Tensor | None:
        if isinstance(op, MatMulOp):
            return self._product(op) if _is_batched(op) else None
        if self.padded.keys().isdisjoint(op.operands):
            return None
        data = self.padded.get(op.operands[0])
        match op:
            case ReduceOp(kind="sum") if data and data.axis(self.axis) in op.axes:
                return self._cleared(data, op.data, 0).sum(op.axes, op.keepdims)
        if not self._keeps_axis(op):
            return None
        if data and isinstance(op, AnyReshapeOp):
            dims = dims_of(op.results[0])
            return data.reshape(with_axis(dims, len(dims) + self.axis, data.dims[self.axis]))
        if data and isinstance(op, SoftmaxOp) and op.axis == data.axis(self.axis):
            return self._cleared(data, op.data, -np.inf).apply(SoftmaxOp, axis=op.axis)
        operands = (self._extended(value, self.axis) for value in op.operands)
        return self.builder.emit(type(op), *operands, **op.plain_properties())

    def _product(self, op: MatMulOp) -> Tensor | None:
        """It may sum over the padding, pass it on, or start it."""
        pairs = list(zip(op.operands, op.summed_axes, strict=True))
        operands = [self.builder[value] for value in op.operands]
        if any(value in self.padded and along == self.axis for value, along in pairs):
            if ne(*op.summed_sizes):
                return None
            operands = [self._extended(value, along) for value, along in pairs]
        else:
            operands = [self.padded.get(tensor.value, tensor) for tensor in operands]
        if op.result in self.wanted:
            side = int(self.axis == _COLUMNS)
            operands[side] = self._extended(operands[side].value, op.kept_axes[side])
        if [tensor.value for tensor in operands] == list(op.operands):
            return None
        return self.builder.emit(MatMulOp, *operands, **op.plain_properties())

    def _extended(self, value: SSAValue, axis: int) -> Tensor:
        if axis == self.axis and value in self.padded:
            return self.padded[value]
        tensor = self.builder[value]
        if tensor.rank < -axis or _padded_length(length := tensor.dims[axis]) == length:
            return tensor
        return tensor.pad(axis, 0, _padded_length(length) - length)

    def _cleared(self, whole: Tensor, trimmed: SSAValue, fill: float) -> Tensor:
        positions = self.builder.positions(whole.dims, whole.axis(self.axis))
        return (positions < dims_of(trimmed)[self.axis]).where(whole, fill)

    def _trimmed(self, result: Tensor, original: SSAValue) -> Tensor:
        """The result in the original's shape. Its readers can then find the whole."""
        dims = dims_of(original)
        longer = [
            axis for axis in range(-min(result.rank, 2), 0) if result.dims[axis] != dims[axis]
        ]
        if longer == [self.axis] and original in self.summed:
            result = self._cleared(result, original, 0)
        trimmed = result
        for axis in longer:
            trimmed = trimmed.slice(axis, 0, dims[axis])
        if longer == [self.axis]:
            self.padded[trimmed.value] = result
        return trimmed
