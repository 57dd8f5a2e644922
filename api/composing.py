"""Using a module as a part of a function that `tenon.trace` records."""

from collections.abc import Mapping
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import output_names
from tenon.dialects.tensor import Tensor
from tenon.optimizing import transformed
from tenon.transforms.calling import call_by_name, weights_of
from tenon.transforms.grad import flat_entry_function


def call(
    module: ModuleOp, feed: Mapping[str, Any] | None = None, /, **named: Any
) -> dict[str, Tensor]:
    """The module's outputs by name, for inputs that are traced tensors or arrays.

    A tensor given under the name of a weight takes that weight's place. The module's weights,
    inner tensor names and conditions become the caller's. Calls of one module share its weights,
    and the inner tensors of a second call get the suffix `_2`.
    """
    given = {**(feed or {}), **named}
    builder = next((value.builder for value in given.values() if isinstance(value, Tensor)), None)
    if builder is None:
        raise TenonError(
            "tenon.call takes the tensors of tenon.trace; for arrays use tenon.compile"
        )
    tensors = {n: v if isinstance(v, Tensor) else builder.constant(v) for n, v in given.items()}
    function = flat_entry_function(transformed(module))
    results = call_by_name(function, tensors, builder)
    return dict(zip(output_names(function), results, strict=True))


def weights(module: ModuleOp) -> dict[str, Array]:
    """The module's weights by name, as read-only arrays."""
    body = flat_entry_function(transformed(module)).body.block
    return {name: weight.data.array for name, weight in weights_of(body).items()}
