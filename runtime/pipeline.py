"""The passes between a user's module and a back end."""

from collections.abc import Collection

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tenon.dialects.errors import TenonError
from tenon.lowering.passes import PartitionPass
from tenon.runtime.program import Program
from tenon.runtime.swapping import lift_weights
from tenon.transforms.pipeline import OptimizePass

PRECISIONS = ("f32", "tf32", "f16", "bf16")


def prepare(
    module: ModuleOp,
    *,
    lower: bool,
    precision: str | None,
    require_full: bool,
    swappable: bool | Collection[str],
) -> Program:
    """Rewrites the module in place. With `lower`, it ends as engines and the ops between them."""
    if precision not in (None, *PRECISIONS):
        raise TenonError(f"no precision is named {precision!r}; use {', '.join(PRECISIONS)}")
    weights = lift_weights(module, swappable) if swappable else {}
    passes: list[ModulePass] = [OptimizePass(freeze=True)]
    for module_pass in passes:
        module_pass.apply(Context(), module)
    if lower or require_full:
        PartitionPass().apply(Context(), module if lower else module.clone())
    return Program(module, {}, weights, tf32=precision == "tf32")
