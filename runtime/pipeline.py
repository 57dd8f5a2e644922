"""The passes between a user's module and a back end."""

from collections.abc import Collection, Mapping
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tenon.dialects.dims import is_named, names_in, symbol
from tenon.dialects.functions import (
    entry_function,
    input_dim_names,
    input_names,
    output_names,
    set_names,
)
from tenon.dialects.garbage import collector_paused
from tenon.dialects.requirements import requirements_of
from tenon.dialects.types import dims_of, dtype_of, tensor_type
from tenon.formats.names import UniqueNames
from tenon.lowering.feasibility import check_ranges
from tenon.lowering.passes import PartitionPass
from tenon.lowering.products import SplitProductsPass, WidenAccumulatorsPass
from tenon.lowering.upstream.passes import ConvertToTenonPass
from tenon.runtime.program import Program
from tenon.runtime.ranges import checked_ranges
from tenon.runtime.swapping import lift_weights
from tenon.transforms.conditions import assume_ranges
from tenon.transforms.pipeline import OptimizePass, SpeedPass, speed_up_for_numpy
from tenon.transforms.precision import PrecisionPass


@collector_paused()
def prepare(
    module: ModuleOp,
    *,
    lower: bool,
    precision: str | None,
    require_full: bool,
    swappable: bool | Collection[str],
    dims: Mapping[str, Any] | None = None,
) -> Program:
    """Rewrites the module in place. With `lower`, it ends as engines and the ops between them."""
    narrowing = PrecisionPass("f32" if precision is None else precision)
    adopt(module)
    function = entry_function(module)
    ranges = checked_ranges({} if dims is None else dims, input_dim_names(function))
    check_ranges(requirements_of(function), ranges)
    assume_ranges(function, {name: (span[0], span[2]) for name, span in ranges.items()})
    weights = lift_weights(module, swappable) if swappable else {}
    passes: list[ModulePass] = [OptimizePass(freeze=True), narrowing, *[SpeedPass()] * lower]
    for module_pass in passes:
        module_pass.apply(Context(), module)
    if not lower:
        speed_up_for_numpy(function)
    if lower or require_full:
        PartitionPass(require_full).apply(Context(), module if lower else module.clone())
    if lower and precision == "f32":
        SplitProductsPass().apply(Context(), module)
    if lower:
        WidenAccumulatorsPass().apply(Context(), module)
    return Program(
        module, ranges, weights, narrowing.precision != "f32", lower and precision is None
    )


def adopt(module: ModuleOp) -> None:
    """Converts other dialects' ops, and names each `?` of an input so that it can have a range."""
    function = entry_function(module)
    set_names(function, input_names(function), output_names(function))
    ConvertToTenonPass().apply(Context(), module)
    if all(is_named(dim) for argument in function.args for dim in dims_of(argument)):
        return
    values = (*function.args, *(result for op in function.walk() for result in op.results))
    tensors = (value for value in values if isinstance(value.type, TensorType))
    unique = UniqueNames(name for tensor in tensors for name in names_in(*dims_of(tensor)))
    for name, argument in zip(input_names(function), function.args, strict=True):
        dims = (
            dim if is_named(dim) else symbol(unique.claim(f"{name}_{axis}"))
            for axis, dim in enumerate(dims_of(argument))
        )
        Rewriter.replace_value_with_new_type(argument, tensor_type(dtype_of(argument), dims))
    function.update_function_type()
