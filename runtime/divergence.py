"""Finds the first source node at which a back end leaves the reference, or a NaN appears."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue

from tenon.dialects.dtypes import FLOATS, Array
from tenon.dialects.functions import entry_function, input_names, returned_values, set_names
from tenon.dialects.locations import source_node
from tenon.dialects.tenon.constants import DataOp
from tenon.formats.names import UniqueNames
from tenon.runtime.interpreter import Interpreter, Observer
from tenon.transforms.editing import erase_dead
from tenon.transforms.grad import flat_entry_function

Backend: TypeAlias = Callable[[ModuleOp], Mapping[str, Array]]
"""Compiles a module, and gives its outputs for the inputs under test."""

_TENSORS_AT_ONCE = 256


def relative_error(actual: Array, expected: Array) -> float:
    """By norm. It is infinite where shapes, integers, NaNs or infinities do not match."""
    if actual.shape != expected.shape or expected.dtype not in FLOATS:
        return 0.0 if np.array_equal(actual, expected) else np.inf
    actual, expected = actual.astype(float), expected.astype(float)
    finite = np.isfinite(actual) & np.isfinite(expected)
    if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return np.inf
    actual, expected = actual[finite], expected[finite]
    # Scaled, so that the squares neither overflow nor vanish.
    if not (scale := np.abs(expected).max(initial=0)):
        return float(np.abs(actual).max(initial=0))
    with np.errstate(over="ignore"):
        return float(np.linalg.norm((actual - expected) / scale) / np.linalg.norm(expected / scale))


def has_nan(array: Array) -> bool:
    return array.dtype in FLOATS and bool(np.isnan(array).any())


class Reference:
    """The module on NumPy as it was written, with no rewrite."""

    def __init__(self, module: ModuleOp, arguments: Sequence[Array]) -> None:
        self._module, self._arguments = module.clone(), arguments
        self._function = flat_entry_function(self._module)
        erase_dead(list(self._function.walk()))

    def outputs(self, observer: Observer | None = None) -> list[Array]:
        return Interpreter(self._module, observer=observer).run(self._function, self._arguments)

    def source_of_nan(self) -> Operation | None:
        """The op that made the NaN in the first output with one. None if an input held it."""
        sources: dict[object, Operation | None] = {}

        def observe(op: Operation, operands: Sequence[Array], results: Sequence[Array]) -> None:
            inherited = [
                sources.get(v) for v, a in zip(op.operands, operands, strict=True) if has_nan(a)
            ]
            for value, array in zip(op.results, results, strict=True):
                if has_nan(array):
                    sources[value] = inherited[0] if inherited else op

        outputs = zip(returned_values(self._function), self.outputs(observe), strict=True)
        return next((sources.get(value) for value, array in outputs if has_nan(array)), None)

    def first_divergence(self, backend: Backend, tolerance: float) -> Operation | None:
        """Makes outputs of the tensors between the source nodes, a batch at a time."""
        ops = (op for op in self._function.body.ops if not isinstance(op, DataOp))
        tensors = [result for op in ops for result in op.results if _leaves_its_node(result)]
        for start in range(0, len(tensors), _TENSORS_AT_ONCE):
            batch = tensors[start : start + _TENSORS_AT_ONCE]
            module = self._giving(batch)
            expected = Interpreter(module).run(entry_function(module), self._arguments)
            errors = map(relative_error, backend(module).values(), expected)
            for tensor, error in zip(batch, errors, strict=True):
                if error > tolerance:
                    return tensor.op
        return None

    def _giving(self, tensors: Sequence[OpResult]) -> ModuleOp:
        copies: dict[SSAValue, SSAValue] = {}
        function = entry_function(module := self._module.clone(copies))
        terminator, inputs = function.body.block.last_op, input_names(function)
        assert terminator is not None
        terminator.set_operands([copies[tensor] for tensor in tensors])
        unique = UniqueNames(inputs)
        set_names(function, inputs, [unique.claim("inner") for _ in tensors])
        function.update_function_type()
        erase_dead(list(function.walk()))
        return module


def _leaves_its_node(result: OpResult) -> bool:
    node = source_node(result.op)
    return node is None or any(source_node(use.operation) != node for use in result.uses)
