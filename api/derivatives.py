"""Derivatives of modules."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp

from tenon.optimizing import transformed
from tenon.transforms.grad import GradPass


def grad(module: ModuleOp, wrt: str | Sequence[str], of: str | None = None) -> ModuleOp:
    """The module with an output `grad_<name>` for each input, weight or tensor in `wrt`.

    Unless `of` has rank 0, the result also takes its cotangent, as the input `grad_<of>`.
    """
    return transformed(module, GradPass((wrt,) if isinstance(wrt, str) else tuple(wrt), of))
