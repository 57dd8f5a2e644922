"""Computing an op's results while compiling, by its own NumPy meaning."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from tenon.dialects.base import RearrangingOp, TensorOp
from tenon.dialects.dims.expr import complexity, is_polynomial
from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.scope import MAX_TYPE_COMPLEXITY
from tenon.dialects.tenon.constants import (
    MAX_TRACKED_ELEMENTS,
    TRACKED_DTYPES,
    DataOp,
    DimsOp,
    constant_of,
    elements_of,
)
from tenon.dialects.tenon.reshapes import AnyReshapeOp
from tenon.dialects.tensor_data import INLINE_ELEMENTS
from tenon.dialects.types import Spec, dims_of, static_shape, volume

MAX_VALUE_COMPLEXITY = 4 * MAX_TYPE_COMPLEXITY
"""Shape arithmetic that would give a longer expression stays as ordinary ops."""
_MOST_FORMULAS = 8
"""More are positions, not a shape. Each formula would take the layers that compute all at once."""
FOLD_LIMIT = 1 << 16
"""No constant of more elements is computed, or read to compute another."""


def fold(op: TensorOp, specs: Sequence[Spec]) -> list[Array] | None:
    """The results, if they are known. An array of objects holds symbolic dims."""
    if op.regions or isinstance(op, DataOp) or not specs or not op.FOLDS:
        return None
    if not all(_is_known(operand) for operand in op.operands):
        return None
    constants = [array for operand in op.operands if (array := constant_of(operand)) is not None]
    try:
        with np.errstate(all="ignore"):
            if len(constants) < len(op.operands):
                return _fold_dims(op, specs)
            return op.run(constants) if _is_worth_folding(op, constants, specs) else None
    except TenonError:
        # The op may never run. If it does, it fails then, under its own name.
        return None


def _is_known(value: SSAValue) -> bool:
    return isinstance(value.owner, DimsOp) or constant_of(value) is not None


def _is_worth_folding(op: TensorOp, constants: Sequence[Array], specs: Sequence[Spec]) -> bool:
    if isinstance(op, AnyReshapeOp) and constants[0].flags.c_contiguous:
        return True  # A view, which shares the memory.
    counts = [count for spec in specs if isinstance(count := volume(spec.dims), int)]
    largest_result, operand_total = max(counts, default=0), sum(c.size for c in constants)
    if largest_result > min(FOLD_LIMIT, max(operand_total, 16 * INLINE_ELEMENTS)):
        return False
    return isinstance(op, RearrangingOp) or operand_total <= 2 * FOLD_LIMIT


def _fold_dims(op: TensorOp, specs: Sequence[Spec]) -> list[Array] | None:
    count = volume(specs[0].dims)
    is_small = isinstance(count, int) and count <= MAX_TRACKED_ELEMENTS
    if len(specs) != 1 or not is_small or specs[0].dtype not in TRACKED_DTYPES:
        return None
    arrays = []
    for operand in op.operands:
        elements, shape = elements_of(operand), static_shape(dims_of(operand))
        if elements is None or shape is None:
            return None
        is_symbolic = static_shape(elements) is None
        arrays.append(np.array(elements, object if is_symbolic else np.int64).reshape(shape))
    if (values := op.evaluate_symbolically(*arrays)) is None:
        return None
    result = np.asarray(values).astype(object)
    new = set(result.flat).difference(*(array.flat for array in arrays))
    if sum(not is_polynomial(value) for value in new) > _MOST_FORMULAS:
        return None
    return [result] if all(complexity(v) <= MAX_VALUE_COMPLEXITY for v in result.flat) else None
