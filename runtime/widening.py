"""Rebuilds an engine when it must serve a call, or a GPU, that it was not built for."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.lowering.profiles import covers, exact, widened
from tenon.runtime.building import Builder
from tenon.runtime.built_engine import BuiltEngine

_MAX_PROFILES = 16
_NO_LAYERS = "the plan was saved with portable=False, so it cannot be rebuilt"


@dataclass(frozen=True)
class Demand:
    """What one call asks of an engine."""

    shapes: Mapping[str, tuple[int, ...]]
    values: Mapping[str, Array]
    """Of the inputs that TensorRT computes shapes from."""

    def profile_in(self, built: BuiltEngine) -> int | None:
        fits = (covers(profile, self.shapes, self.values) for profile in built.profiles)
        return next((number for number, is_fit in enumerate(fits) if is_fit), None)


@dataclass(frozen=True)
class Rebuilder:
    builder: Builder
    function: FuncOp | None
    """None if the plan left the layers out."""

    def up_to_date(self, built: BuiltEngine) -> BuiltEngine:
        """For this machine's TensorRT and GPU, if it was not and can be made so."""
        if self.function is None or built.target == self.builder.target:
            return built
        return self.builder.build(self.function, built.profiles)

    def after_refusal(self, built: BuiltEngine, refusal: TenonError) -> BuiltEngine:
        if self.function is None:
            targets = f"it is for {built.target}, and this is {self.builder.target}"
            raise TenonError(f"{refusal}\n  {targets}; {_NO_LAYERS}")
        return self.builder.build(self.function, built.profiles)

    def wider(self, built: BuiltEngine, demand: Demand) -> BuiltEngine:
        first, *others = built.profiles
        if self.function is None:
            raise TenonError(f"{_misfit(built, demand)}; {_NO_LAYERS}")
        # A corner of the wider range may break one of the model's conditions.
        with suppress(TenonError):
            wide = widened(first, demand.shapes, demand.values)
            return self.builder.build(self.function, [wide, *others])
        others = [*others, exact(first, demand.shapes, demand.values)][1 - _MAX_PROFILES :]
        return self.builder.build(self.function, [first, *others])


def _misfit(built: BuiltEngine, demand: Demand) -> str:
    name, span = next(
        (name, span)
        for name, span in built.profiles[0].items()
        if not covers({name: span}, demand.shapes, demand.values)
    )
    if span.values is None:
        kind, given, low, high = "shape", demand.shapes[name], span.shapes[0], span.shapes[-1]
    else:
        kind, given, low, high = (
            "values",
            *(v.tolist() for v in (demand.values[name], span.values[0], span.values[-1])),
        )
    return f"{name!r} has the {kind} {list(given)}, outside the built {list(low)} to {list(high)}"
