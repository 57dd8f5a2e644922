"""A compiled model, which is called with its inputs by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.dtypes import Array
from tenon.dialects.functions import entry_function
from tenon.lowering.profiles import Span
from tenon.runtime.interpreter import Interpreter
from tenon.runtime.signature import Signature


class CompiledModel:
    """`model({"x": x})` or `model(x=x)` gives a dict of the outputs by name."""

    def __init__(
        self, module: ModuleOp, backend: str, ranges: Mapping[str, Span] | None = None
    ) -> None:
        self.backend = backend
        self._function = entry_function(module)
        self.signature = Signature.of(self._function, ranges)
        self._interpreter = Interpreter(module)

    def __call__(self, feed: Mapping[str, Any] | None = None, /, **named: Any) -> dict[str, Any]:
        if feed is None or (named and isinstance(feed, Mapping)):
            feed = {**(feed or {}), **named}
        arrays = self.signature.arrays(feed)
        self.signature.sizes([array.shape for array in arrays])
        outputs = owned(self._interpreter.run(self._function, arrays), arrays)
        return dict(zip(self.signature.outputs, outputs, strict=True))


def owned(results: Sequence[Array], inputs: Sequence[Array]) -> list[Array]:
    """The caller owns each output, so none may be a view of an input, a weight or another."""
    outputs: list[Array] = []
    for result in results:
        is_shared = any(np.may_share_memory(result, other) for other in (*inputs, *outputs))
        outputs.append(result.copy() if is_shared or not result.flags.writeable else result)
    return outputs
