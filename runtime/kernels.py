"""An op's NumPy meaning, prepared once so that a call repeats no work that sizes alone decide."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from xdsl.ir import Operation, SSAValue

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import Read, leaves
from tenon.dialects.dtypes import F32, F64, Array
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeOp
from tenon.dialects.tenon.unary import ElementwiseOp
from tenon.dialects.types import dims_of, dtype_of

Kernel: TypeAlias = Callable[[Sequence[Array]], list[Array]]
T = TypeVar("T")


def kernel_for(op: TensorOp, spent: Collection[SSAValue] = ()) -> Kernel:
    """The kernel may overwrite an operand that is `spent`, if no other value shares its memory."""
    if isinstance(op, DataOp) and op.data.key is None:
        inline = op.data.array
        return lambda _: [inline]
    if isinstance(op, DimsOp):
        return _dims_kernel(op)
    if isinstance(op, ReshapeOp | DynamicReshapeOp):
        return _reshape_kernel(op)
    if (function := _ufunc_of(op)) is not None:
        return _ufunc_kernel(op, function, spent)
    evaluate, dtypes = op.evaluate, list(map(dtype_of, op.results))

    def kernel(arrays: Sequence[Array]) -> list[Array]:
        values = evaluate(*arrays)
        return list(map(np.asarray, values if isinstance(values, list) else [values], dtypes))

    return kernel


def _dims_kernel(op: DimsOp) -> Kernel:
    reads = (leaf for dim in op.values for leaf in leaves(dim) if isinstance(leaf, Read))
    if any(read.kind == "element" for read in reads):
        return op.run
    dims_for = _latest(lambda arrays: _read_only(op.run(arrays)[0]))
    return lambda arrays: [dims_for([array.shape for array in arrays], arrays)]


def _read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def _reshape_kernel(op: TensorOp) -> Kernel:
    shape_for = _latest(lambda arrays: op.run(arrays)[0].shape)

    def kernel(arrays: Sequence[Array]) -> list[Array]:
        data, *target = arrays
        return [data.reshape(shape_for([data.shape, *map(np.ndarray.tolist, target)], arrays))]

    return kernel


def _latest(compute: Callable[[Sequence[Array]], T]) -> Callable[[object, Sequence[Array]], T]:
    """Computes again only when the key differs from the one before."""
    remembered: tuple[object, T] | None = None

    def lookup(key: object, arrays: Sequence[Array]) -> T:
        nonlocal remembered
        # Read once, since another thread may replace it.
        if (entry := remembered) is None or entry[0] != key:
            remembered = entry = key, compute(arrays)
        return entry[1]

    return lookup


def _ufunc_of(op: Operation) -> np.ufunc | None:
    """The ufunc that is the op's whole meaning, where it keeps the type and needs no widening."""
    if not isinstance(op, ElementwiseOp) or type(op).evaluate is not ElementwiseOp.evaluate:
        return None
    function, dtypes = type(op).FUNCTION, {dtype_of(v) for v in (*op.operands, *op.results)}
    return function if isinstance(function, np.ufunc) and dtypes in ({F32}, {F64}) else None


def _ufunc_kernel(op: TensorOp, function: np.ufunc, spent: Collection[SSAValue]) -> Kernel:
    for position, operand in enumerate(op.operands):
        if operand in spent and dims_of(operand) == dims_of(op.results[0]) and _is_private(operand):
            return lambda arrays: [function(*arrays, out=arrays[position])]
    return lambda arrays: [np.asarray(function(*arrays))]


def _is_private(value: SSAValue) -> bool:
    ops = (value.owner, *(use.operation for use in value.uses))
    return all(
        isinstance(op, MatMulOp) or (isinstance(op, Operation) and _ufunc_of(op)) for op in ops
    )
