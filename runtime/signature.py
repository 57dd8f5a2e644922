"""Checks a call's inputs against the model, in the model's own names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xdsl.dialects.func import FuncOp

from tenon.dialects.checks import Requirement
from tenon.dialects.dims import MAX_DIM, evaluate, symbol_name
from tenon.dialects.dtypes import BOOL, FLOATS, Array, DType, dtype_name
from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.functions import input_names, output_names
from tenon.dialects.requirements import first_broken, requirements_of
from tenon.dialects.types import Spec, spec_of
from tenon.lowering.profiles import Span
from tenon.runtime.host_arrays import host_array

UNREADABLE = (TypeError, ValueError, OverflowError, RuntimeError, BufferError)
"""What array libraries raise for a value that they cannot hand over."""


@dataclass(frozen=True)
class Signature:
    inputs: Mapping[str, Spec]
    outputs: Sequence[str]
    requirements: Sequence[Requirement]
    ranges: Mapping[str, Span] = field(default_factory=dict)
    """The dims whose sizes the user has limited."""
    noun: str = "input"

    @staticmethod
    def of(function: FuncOp, ranges: Mapping[str, Span] | None = None) -> Signature:
        inputs = dict(zip(input_names(function), map(spec_of, function.args), strict=True))
        return Signature(inputs, output_names(function), requirements_of(function), ranges or {})

    @property
    def dim_names(self) -> list[str]:
        """The names that stand for a whole axis of an input."""
        names = (symbol_name(dim) for spec in self.inputs.values() for dim in spec.dims)
        return list(dict.fromkeys(name for name in names if name is not None))

    def in_order(self, feed: Mapping[str, Any]) -> list[Any]:
        if type(feed) is dict and feed.keys() == self.inputs.keys():
            return [feed[name] for name in self.inputs]
        if not isinstance(feed, Mapping):
            raise TenonError(f"expected a dict of inputs by name, not {type(feed).__name__}")
        for name in feed:
            if name not in self.inputs:
                raise unknown_name("input", name, self.inputs)
        if missing := [name for name in self.inputs if name not in feed]:
            raise TenonError(f"missing input {', '.join(map(repr, missing))}")
        return [feed[name] for name in self.inputs]

    def arrays(self, feed: Mapping[str, Any]) -> list[Array]:
        return list(map(self.array, self.inputs, self.in_order(feed)))

    def array(self, name: str, value: Any) -> Array:
        """Numbers and lists take the input's type; arrays must have it."""
        dtype = self.inputs[name].dtype
        try:
            array = host_array(value)
            is_plain = isinstance(value, int | float | list | tuple) and not hasattr(value, "dtype")
            if is_plain and (not array.size or _can_hold(dtype, array.dtype)):
                return np.asarray(value, dtype)
        except UNREADABLE as error:
            raise TenonError(f"{self.noun} {name!r} cannot be read as an array: {error}") from None
        self.check_dtype(name, array.dtype)
        return array

    def check_dtype(self, name: str, dtype: DType) -> None:
        if dtype != (spec := self.inputs[name]).dtype:
            raise TenonError(
                f"{self.noun} {name!r} holds {dtype_name(dtype)}, but the model takes {spec}"
            )

    def sizes(self, shapes: Sequence[Sequence[int]]) -> dict[str, int]:
        """The value of each named dim, after checking the shapes, ranges and conditions."""
        sizes: dict[str, int] = {}
        inputs = list(zip(self.inputs.items(), shapes, strict=True))
        for (_, spec), shape in inputs:
            for dim, size in zip(spec.dims, shape, strict=False):
                if (name := symbol_name(dim)) is not None:
                    sizes.setdefault(name, size)
        for (name, spec), shape in inputs:
            problem = f"{self.noun} {name!r} has the shape {list(shape)}, "
            problem += f"but the model takes {spec}"
            if len(shape) != len(spec.dims) or max(shape, default=0) > MAX_DIM:
                raise TenonError(problem)
            for dim, size in zip(spec.dims, shape, strict=True):
                if isinstance(expected := evaluate(dim, sizes), int) and expected != size:
                    raise TenonError(problem + (f" with {dim} = {expected}" * (dim != expected)))
        for name, (least, _, greatest) in self.ranges.items():
            if not least <= sizes.get(name, least) <= greatest:
                raise TenonError(
                    f"the inputs have {name} = {sizes[name]}, outside the range "
                    f"{least} to {greatest} that the model was compiled for"
                )
        if broken := first_broken(self.requirements, sizes):
            raise broken.error(sizes, "the inputs have")
        return sizes


def _can_hold(dtype: DType, given: DType) -> bool:
    """Whether plain Python numbers of one kind keep their meaning in `dtype`."""
    return given.kind in ("biuf" if dtype in FLOATS else "b" if dtype == BOOL else "biu")
