"""Derivatives of modules.

`wrt` names inputs, weights or inner tensors. An entry that is no tensor's name is a glob pattern,
and `"*"` means all weights. `of` may be left out where the module has one float output.
The module's own inputs and outputs stay. A new name that is taken gets the suffix `_2`, `_3`...
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, overload

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tenon.dialects.errors import TenonError
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.upstream.passes import ConvertToTenonPass
from tenon.optimizing import transformed
from tenon.runtime.gradient_check import GradientCheck, check_gradients
from tenon.transforms.forward_mode import HvpPass, JvpPass
from tenon.transforms.grad import GradPass, StopGradientPass
from tenon.transforms.jacobian import JacobianPass

Names: TypeAlias = str | Iterable[str]


def grad(module: ModuleOp, wrt: Names, of: Names | None = None) -> ModuleOp:
    """The module with an output `grad_<name>` for each input, weight or tensor in `wrt`.

    Unless `of` has rank 0, the result also takes its cotangent, as the input `grad_<of>`.
    The gradients of several tensors `of` are added.
    """
    return _in_tenon(module, GradPass(_names(wrt), _names(of)))


def jvp(module: ModuleOp, wrt: Names, of: Names | None = None) -> ModuleOp:
    """The module with an output `tangent_<of>`: the derivative along the inputs `tangent_<wrt>`."""
    return _in_tenon(module, JvpPass(_names(wrt), _names(of)))


def hvp(module: ModuleOp, wrt: Names, of: Names | None = None) -> ModuleOp:
    """The module with outputs `hvp_<wrt>`: the Hessian of `of` times the inputs `tangent_<wrt>`.

    Unless `of` has rank 0, its elements are weighted by the input `grad_<of>`.
    """
    return _in_tenon(module, HvpPass(_names(wrt), _names(of)))


def jacobian(
    module: ModuleOp, wrt: Names, of: str | None = None, *, batch_dims: int = 0, mode: str = "auto"
) -> ModuleOp:
    """The module with outputs `jacobian_<wrt>`, which have the axes of `of`, then those of `wrt`.

    Args:
        batch_dims: how many leading axes of both hold independent samples. They appear once.
        mode: "forward" takes one pass for each element of `wrt`, and "reverse" one for each
            element of `of`. "auto" picks the fewer.
    """
    return _in_tenon(module, JacobianPass(_names(wrt), _names(of), batch_dims, mode))


@overload
def stop_gradient(subject: Tensor, /) -> Tensor: ...
@overload
def stop_gradient(subject: ModuleOp, /, at: Names) -> ModuleOp: ...
def stop_gradient(subject: Tensor | ModuleOp, /, at: Names = ()) -> Tensor | ModuleOp:
    """Makes derivatives treat a traced tensor, or a module's tensors named `at`, as constant."""
    if isinstance(subject, Tensor):
        return subject.apply(StopGradientOp)
    return _in_tenon(subject, StopGradientPass(_names(at)))


def check_grad(
    module: ModuleOp, feed: Mapping[str, Any], wrt: Names | None = None, of: Names | None = None
) -> GradientCheck:
    """Compares gradients with float64 finite differences, op by op and then as a whole.

    By default it takes all float outputs, and all float inputs and weights that decide no shape.
    It raises a `TenonError` that names the first op whose rule disagrees.
    """
    return check_gradients(_in_tenon(module), feed, _names(wrt), _names(of))


def _in_tenon(module: ModuleOp, *passes: ModulePass) -> ModuleOp:
    """Only `tenon` ops have gradient rules, so those of xDSL's dialects are converted first."""
    return transformed(module, ConvertToTenonPass(), *passes)


def _names(given: Names | None) -> tuple[str, ...]:
    if given is None:
        return ()
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise TenonError(f"tensors are given by name, not as {given!r}")
    return names
