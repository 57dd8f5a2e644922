"""A module that is ready to run, with the limits and the weights that its calls need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import entry_function
from tenon.lowering.products import SplitProductsPass
from tenon.lowering.profiles import Span
from tenon.runtime.ranges import ranges_spanned
from tenon.runtime.signature import Signature


@dataclass(frozen=True)
class Program:
    module: ModuleOp
    ranges: Mapping[str, Span] = field(default_factory=dict)
    """The dims whose sizes the user has limited."""
    weights: Mapping[str, Array] = field(default_factory=dict)
    """The swappable weights, which are the last arguments of the entry function."""
    tf32: bool = False
    may_round: bool = False
    """Whether it is to keep f32's accuracy, but would lose it on a GPU that rounds to TF32."""

    @cached_property
    def signature(self) -> Signature:
        """What a call supplies: the arguments before the weights."""
        whole = Signature.of(entry_function(self.module), self.ranges)
        inputs = list(whole.inputs.items())
        return replace(whole, inputs=dict(inputs[: len(inputs) - len(self.weights)]))

    def arrays_of(self, examples: Sequence[Mapping[str, Any]]) -> list[list[Array]]:
        if not isinstance(examples, Sequence) or isinstance(examples, str):
            raise TenonError("examples must be a list of feeds, each a dict of inputs by name")
        return [self.signature.arrays(example) for example in examples]

    def spanning(self, examples: Sequence[Sequence[Array]]) -> Program:
        """Each dim with no range gets the one that the examples span."""
        seen = [self.signature.sizes([array.shape for array in arrays]) for arrays in examples]
        return replace(self, ranges={**ranges_spanned(seen), **self.ranges})

    def with_exact_products(self) -> Program:
        SplitProductsPass().apply(Context(), module := self.module.clone())
        return replace(self, module=module, may_round=False)
