"""A compiled model, which is called with its inputs by name."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import unknown_name
from tenon.dialects.file_mapping import memory_owner
from tenon.dialects.functions import entry_function
from tenon.dialects.types import Spec
from tenon.runtime.interpreter import Interpreter
from tenon.runtime.program import Program

REMEMBERED_SHAPES = 1024


class CompiledModel(ABC):
    """`model({"x": x})` or `model(x=x)` gives a dict of the outputs by name."""

    def __init__(self, program: Program, backend: str) -> None:
        self.program, self.backend, self.signature = program, backend, program.signature
        self._sizes = lru_cache(REMEMBERED_SHAPES)(self.signature.sizes)

    def __call__(self, feed: Mapping[str, Any] | None = None, /, **named: Any) -> dict[str, Any]:
        if feed is None:
            feed = named
        elif named and isinstance(feed, Mapping):
            feed = {**feed, **named}
        outputs = self._run(self.signature.in_order(feed))
        return dict(zip(self.signature.outputs, outputs, strict=True))

    def set_weights(self, weights: Mapping[str, Any]) -> None:
        """Copies new values into weights that were compiled as `swappable`, with no rebuild."""
        known = self.program.weights
        for name in weights:
            if name not in known:
                error = unknown_name("swappable weight", name, known)
                raise type(error)(f"{error}\n  fix: compile or build with swappable=[{name!r}]")
        specs = {name: Spec(known[name].dtype, known[name].shape) for name in weights}
        signature = replace(self.signature, inputs=specs, requirements=(), noun="weight")
        arrays = signature.arrays(weights)
        signature.sizes([array.shape for array in arrays])
        self._swap(dict(zip(specs, arrays, strict=True)))

    @abstractmethod
    def synchronize(self) -> None:
        """Waits for the calls so far, and raises any error that the GPU found in them."""

    @abstractmethod
    def _run(self, values: Sequence[Any]) -> Sequence[Any]: ...

    @abstractmethod
    def _swap(self, weights: Mapping[str, Array]) -> None:
        """Replaces the weights all at once, so that no call sees a mixture."""


class InterpretedModel(CompiledModel):
    def __init__(self, program: Program, backend: str) -> None:
        super().__init__(program, backend)
        self._function = entry_function(program.module)
        self._interpreter = Interpreter(program.module)
        self._weights = dict(program.weights)

    def synchronize(self) -> None:
        """Each call has ended by the time that it returns."""

    def _run(self, values: Sequence[Any]) -> list[Array]:
        arrays = list(map(self.signature.array, self.signature.inputs, values))
        self._sizes(tuple(array.shape for array in arrays))
        arrays += self._weights.values()
        return _owned(self._interpreter.run(self._function, arrays), arrays)

    def _swap(self, weights: Mapping[str, Array]) -> None:
        self._weights.update({name: array.copy() for name, array in weights.items()})


def _owned(results: Sequence[Array], inputs: Sequence[Array]) -> list[Array]:
    """As from a GPU, each output is row-major, and no view of an input, a weight or another."""
    outputs, taken = [], {id(memory_owner(array)) for array in inputs}
    for result in results:
        memory = id(memory_owner(result))
        # NumPy calls a reversed axis of size 1 contiguous, and PyTorch refuses it.
        is_fit = result.flags.carray and all(stride >= 0 for stride in result.strides)
        outputs.append(result if is_fit and memory not in taken else result.copy())
        taken.add(memory)
    return outputs
