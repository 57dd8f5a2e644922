"""Builds the engines of a partitioned module, for the sizes that the user gave."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.functions import entry_function
from tenon.lowering.engine import build_engine
from tenon.lowering.partition import engines_in
from tenon.lowering.profiles import Span, profile_for
from tenon.runtime.plan import Plan
from tenon.runtime.signature import Signature


def build_plan(
    module: ModuleOp, dims: Mapping[str, Span], examples: Sequence[Mapping[str, Any]]
) -> Plan:
    signature = Signature.of(entry_function(module))
    feeds = [signature.arrays(example) for example in examples]
    seen = [signature.sizes([array.shape for array in feed]) for feed in feeds]
    spans = {name: _span([sizes[name] for sizes in seen]) for name in (seen[0] if seen else ())}
    values = {
        name: [np.min(arrays, axis=0), arrays[0], np.max(arrays, axis=0)]
        for name, *arrays in zip(signature.inputs, *feeds, strict=True)
        if arrays and arrays[0].dtype.kind == "i" and len({a.shape for a in arrays}) == 1
    }
    profiles = (
        (engine, profile_for(engine, spans | dict(dims), values)) for engine in engines_in(module)
    )
    return Plan(module, [build_engine(engine, [profile]) for engine, profile in profiles])


def _span(sizes: Sequence[int]) -> Span:
    return min(sizes), sorted(sizes)[len(sizes) // 2], max(sizes)
