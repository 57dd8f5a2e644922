"""Derivatives of modules.

`wrt` names inputs, weights or inner tensors. An entry that is no tensor's name is a glob pattern,
and `"*"` means all weights. `of` may be left out where the module has one float output.
The module's own inputs and outputs stay. A new name that is taken gets the suffix `_2`, `_3`...
"""

from collections.abc import Iterable
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp

from tenon.dialects.errors import TenonError
from tenon.optimizing import transformed
from tenon.transforms.forward_mode import HvpPass, JvpPass
from tenon.transforms.grad import GradPass, StopGradientPass

Names: TypeAlias = str | Iterable[str]


def grad(module: ModuleOp, wrt: Names, of: Names | None = None) -> ModuleOp:
    """The module with an output `grad_<name>` for each input, weight or tensor in `wrt`.

    Unless `of` has rank 0, the result also takes its cotangent, as the input `grad_<of>`.
    The gradients of several tensors `of` are added.
    """
    return transformed(module, GradPass(_names(wrt), _names(of)))


def jvp(module: ModuleOp, wrt: Names, of: Names | None = None) -> ModuleOp:
    """The module with an output `tangent_<of>`: the derivative along the inputs `tangent_<wrt>`."""
    return transformed(module, JvpPass(_names(wrt), _names(of)))


def hvp(module: ModuleOp, wrt: Names, of: Names | None = None) -> ModuleOp:
    """The module with outputs `hvp_<wrt>`: the Hessian of `of` times the inputs `tangent_<wrt>`.

    Unless `of` has rank 0, its elements are weighted by the input `grad_<of>`.
    """
    return transformed(module, HvpPass(_names(wrt), _names(of)))


def stop_gradient(module: ModuleOp, at: Names) -> ModuleOp:
    """The module in which no derivative passes through the tensors of these names or patterns."""
    return transformed(module, StopGradientPass(_names(at)))


def _names(given: Names | None) -> tuple[str, ...]:
    if given is None:
        return ()
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise TenonError(f"tensors are given by name, not as {given!r}")
    return names
