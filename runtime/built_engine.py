"""A serialized engine, with all that the runtime must know to call it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tenon.dialects.dtypes import I64
from tenon.lowering.profiles import InputRange, Profile


@dataclass(frozen=True)
class BuiltEngine:
    name: str
    """Of the function that it was built from."""
    inputs: Sequence[str]
    outputs: Sequence[str]
    profiles: Sequence[Profile]
    target: str
    """The TensorRT release that can load it, and the GPU where that matters."""
    num_layers: int
    serialized: bytes = field(repr=False)

    def facts(self) -> dict[str, Any]:
        """All but the engine itself, as JSON holds it."""
        facts = {name: value for name, value in vars(self).items() if name != "serialized"}
        return facts | {"profiles": list(map(profile_facts, self.profiles))}

    @staticmethod
    def of(facts: Mapping[str, Any], serialized: bytes) -> BuiltEngine:
        profiles = list(map(_profile, facts["profiles"]))
        return BuiltEngine(**{**facts, "profiles": profiles, "serialized": serialized})


def profile_facts(profile: Profile) -> dict[str, Any]:
    return {
        name: {
            "shapes": [list(map(int, shape)) for shape in span.shapes],
            "values": span.values and [values.tolist() for values in span.values],
        }
        for name, span in profile.items()
    }


def _profile(facts: Mapping[str, Any]) -> Profile:
    return {
        name: InputRange(
            [tuple(shape) for shape in span["shapes"]],
            span["values"] and [np.array(values, I64) for values in span["values"]],
        )
        for name, span in facts.items()
    }
