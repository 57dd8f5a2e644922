"""Whole Jacobians, as one product with each unit vector."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.control_flow import loop
from tenon.dialects.dims import Dim, typical_size
from tenon.dialects.errors import TenonError
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import spec_of, volume
from tenon.transforms.derivation import Derivation, pull_back
from tenon.transforms.forward_mode import Linearization
from tenon.transforms.grad import DerivativePass

MODES = ("auto", "forward", "reverse")
MAX_UNROLLED = 4
"""More products than this run in a loop."""


@dataclass(frozen=True)
class JacobianPass(DerivativePass):
    """Adds the outputs `jacobian_<wrt>`, with the axes of `of` and then those of `wrt`.

    The first `batch_dims` axes of both hold independent samples, and appear only once.
    """

    name = "tenon-jacobian"

    batch_dims: int = 0
    mode: str = "auto"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.mode not in MODES:
            raise TenonError(f"no mode is named {self.mode!r}; choose from {', '.join(MODES)}")
        derivation = self.derivation(op)
        target = self._only_target(derivation)
        forward_cost = sum(map(self._typical_count, derivation.sources.values()))
        is_cheaper = forward_cost < self._typical_count(target)
        is_forward = is_cheaper if self.mode == "auto" else self.mode == "forward"
        stacks = (self._columns if is_forward else self._rows)(derivation, target)
        jacobians = {
            name: stack.reshape([*target.dims, *source.dims[self.batch_dims :]])
            for (name, source), stack in zip(derivation.sources.items(), stacks, strict=True)
        }
        derivation.add_outputs("jacobian_", jacobians)
        derivation.finish()

    def _only_target(self, derivation: Derivation) -> Tensor:
        target, *others = derivation.targets.values()
        if others:
            raise TenonError("a Jacobian is of one tensor; call jacobian once for each")
        for name, source in derivation.sources.items():
            fits = 0 <= self.batch_dims <= min(source.rank, target.rank)
            if not fits or source.dims[: self.batch_dims] != target.dims[: self.batch_dims]:
                raise TenonError(
                    f"{name!r} is {spec_of(source.value)}, which does not share "
                    f"{self.batch_dims} batch axes with {spec_of(target.value)}"
                )
        return target

    def _typical_count(self, tensor: Tensor) -> int:
        return typical_size(volume(tensor.dims[self.batch_dims :]))

    def _rows(self, derivation: Derivation, target: Tensor) -> list[Tensor]:
        builder, ops = derivation.builder, derivation.ops()
        stacks = self._stacked(
            target,
            lambda unit: pull_back(builder, ops, [target], [unit], derivation.sources).values(),
        )
        return [stack.move_axis(0, self.batch_dims) for stack in stacks]

    def _columns(self, derivation: Derivation, target: Tensor) -> list[Tensor]:
        linear = Linearization(derivation)

        def columns(name: str) -> Tensor:
            (stack,) = self._stacked(
                derivation.sources[name], lambda unit: linear.push_forward({name: unit}).values()
            )
            return stack.move_axis(0, target.rank)

        return list(map(columns, derivation.sources))

    def _stacked(
        self, like: Tensor, products: Callable[[Tensor], Iterable[Tensor]]
    ) -> list[Tensor]:
        """The products with each unit vector of one sample of `like`, along a new first axis."""
        builder, sample = like.builder, like.dims[self.batch_dims :]
        count = volume(sample)
        positions = builder.iota(count).reshape(sample)

        def at(index: Tensor | Dim) -> list[Tensor]:
            return list(products(positions.equals(index).cast(like.dtype).broadcast_to(like.dims)))

        if isinstance(count, int) and 0 < count <= MAX_UNROLLED:
            groups = zip(*map(at, range(count)), strict=True)
            return [builder.concat([row.unsqueeze(0) for row in rows], 0) for rows in groups]
        return loop(builder.dims([count], ()), [], at)
