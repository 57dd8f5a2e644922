"""Checks a call's inputs against the model, in the model's own names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.dialects.func import FuncOp

from tenon.dialects.checks import Requirement
from tenon.dialects.dims import MAX_DIM, evaluate, symbol_name
from tenon.dialects.dtypes import Array, dtype_name
from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.functions import input_names, output_names
from tenon.dialects.requirements import first_broken, requirements_of
from tenon.dialects.types import Spec, spec_of


@dataclass(frozen=True)
class Signature:
    inputs: Mapping[str, Spec]
    outputs: Sequence[str]
    requirements: Sequence[Requirement]

    @staticmethod
    def of(function: FuncOp) -> Signature:
        inputs = dict(zip(input_names(function), map(spec_of, function.args), strict=True))
        return Signature(inputs, output_names(function), requirements_of(function))

    def arrays(self, feed: Mapping[str, Any]) -> list[Array]:
        """The inputs in order. Numbers and lists take the input's type; arrays must have it."""
        for name in feed:
            if name not in self.inputs:
                raise unknown_name("input", name, self.inputs)
        if missing := [name for name in self.inputs if name not in feed]:
            raise TenonError(f"missing input {', '.join(map(repr, missing))}")
        return [_as_array(name, feed[name], spec) for name, spec in self.inputs.items()]

    def sizes(self, shapes: Sequence[Sequence[int]]) -> dict[str, int]:
        """The value of each named dim, after checking the shapes and the model's conditions."""
        sizes: dict[str, int] = {}
        inputs = list(zip(self.inputs.items(), shapes, strict=True))
        for (_, spec), shape in inputs:
            for dim, size in zip(spec.dims, shape, strict=False):
                if (name := symbol_name(dim)) is not None:
                    sizes.setdefault(name, size)
        for (name, spec), shape in inputs:
            problem = f"input {name!r} has the shape {list(shape)}, but the model takes {spec}"
            if len(shape) != len(spec.dims) or max(shape, default=0) > MAX_DIM:
                raise TenonError(problem)
            for dim, size in zip(spec.dims, shape, strict=True):
                if isinstance(expected := evaluate(dim, sizes), int) and expected != size:
                    raise TenonError(problem + (f" with {dim} = {expected}" * (dim != expected)))
        if broken := first_broken(self.requirements, sizes):
            raise broken.error(sizes, "the inputs have")
        return sizes


def _as_array(name: str, value: Any, spec: Spec) -> Array:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise TenonError(f"input {name!r} is not an array: {error}") from None
    if not hasattr(value, "dtype") and np.can_cast(array.dtype, spec.dtype, "same_kind"):
        return array.astype(spec.dtype)
    if array.dtype != spec.dtype:
        raise TenonError(
            f"input {name!r} holds {dtype_name(array.dtype)}, but the model takes {spec}"
        )
    return array
