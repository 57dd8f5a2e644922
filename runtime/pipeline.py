"""The passes between a user's module and a back end."""

from collections.abc import Collection

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tenon.lowering.passes import PartitionPass
from tenon.lowering.products import SplitProductsPass, WidenAccumulatorsPass
from tenon.runtime.program import Program
from tenon.runtime.swapping import lift_weights
from tenon.transforms.pipeline import OptimizePass
from tenon.transforms.precision import PrecisionPass


def prepare(
    module: ModuleOp,
    *,
    lower: bool,
    precision: str | None,
    require_full: bool,
    swappable: bool | Collection[str],
) -> Program:
    """Rewrites the module in place. With `lower`, it ends as engines and the ops between them."""
    narrowing = PrecisionPass("f32" if precision is None else precision)
    weights = lift_weights(module, swappable) if swappable else {}
    passes: list[ModulePass] = [OptimizePass(freeze=True), narrowing]
    for module_pass in passes:
        module_pass.apply(Context(), module)
    if lower or require_full:
        PartitionPass(require_full).apply(Context(), module if lower else module.clone())
    if lower and precision == "f32":
        SplitProductsPass().apply(Context(), module)
    if lower:
        WidenAccumulatorsPass().apply(Context(), module)
    return Program(module, {}, weights, tf32=narrowing.precision != "f32")
