"""Products of a Jacobian or a Hessian with a vector, from the rules of reverse mode."""

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.garbage import collector_paused
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.tensor import Tensor
from tenon.transforms.derivation import Derivation, interpose, pull_back
from tenon.transforms.grad import DerivativePass


class Linearization:
    """The backward ops map cotangents linearly, so their own gradient maps tangents forward."""

    def __init__(self, derivation: Derivation) -> None:
        builder, forward = derivation.builder, set(derivation.ops())
        # Only the shapes of these cotangents are read in the end. The identity stops folding.
        self._cotangents = {
            name: builder[interpose(target.full_like(0).value, IdentityOp).results[0]]
            for name, target in derivation.targets.items()
        }
        self._builder = builder
        self._gradients = derivation.gradients(list(self._cotangents.values()))
        self._backward = [op for op in derivation.ops() if op not in forward]

    def push_forward(self, tangents: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """The targets' tangents, given those of some sources."""
        gradients = [self._gradients[name] for name in tangents]
        seeds = list(tangents.values())
        return pull_back(self._builder, self._backward, gradients, seeds, self._cotangents)


@dataclass(frozen=True)
class JvpPass(DerivativePass):
    """Adds the inputs `tangent_<wrt>` and the outputs `tangent_<of>`."""

    name = "tenon-jvp"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        derivation = self.derivation(op)
        tangents = dict(zip(derivation.sources, derivation.tangents(), strict=True))
        pushed = Linearization(derivation).push_forward(tangents)
        derivation.add_outputs("tangent_", pushed)
        derivation.finish()


@dataclass(frozen=True)
class HvpPass(DerivativePass):
    """Adds the inputs of `tenon-grad` and `tangent_<wrt>`, and the outputs `hvp_<wrt>`."""

    name = "tenon-hvp"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        derivation = self.derivation(op)
        gradients = list(derivation.gradients(derivation.cotangents()).values())
        tangents = derivation.tangents()
        products = pull_back(
            derivation.builder, derivation.ops(), gradients, tangents, derivation.sources
        )
        derivation.add_outputs("hvp_", products)
        derivation.finish()
