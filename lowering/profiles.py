"""The sizes that an engine is built for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.dialects.func import FuncOp

from tenon.dialects.dims import evaluate
from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import input_names
from tenon.dialects.types import dims_of, static_shape

Span: TypeAlias = tuple[int, int, int]
"""The least, the usual and the greatest size."""


@dataclass(frozen=True)
class InputRange:
    """One engine input at the least, the usual and the greatest point of a profile."""

    shapes: Sequence[tuple[int, ...]]
    values: Sequence[Array] | None = None
    """Needed if TensorRT computes a shape from the input's elements."""


Profile: TypeAlias = Mapping[str, InputRange]


def profile_for(
    engine: FuncOp, spans: Mapping[str, Span], values: Mapping[str, Sequence[Array]]
) -> Profile:
    corners = [{name: span[point] for name, span in spans.items()} for point in range(3)]
    profile = {}
    for name, argument in zip(input_names(engine), engine.args, strict=True):
        shapes = [static_shape(evaluate(dim, c) for dim in dims_of(argument)) for c in corners]
        if None in shapes:
            raise TenonError(f"the sizes of {name!r} have no range; pass dims= or examples=")
        profile[name] = InputRange(
            [shape for shape in shapes if shape is not None], values.get(name)
        )
    return profile
