"""The passes between a user's module and a back end."""

from collections.abc import Collection, Mapping
from dataclasses import replace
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
def optimized_program(
    module: ModuleOp,
    *,
    precision: str | None,
    swappable: bool | Collection[str] = False,
    dims: Mapping[str, Any] | None = None,
) -> Program:
    """Applies, in place, the passes that all back ends share."""
    narrowing = PrecisionPass("f32" if precision is None else precision)
    adopt(module)
    function = entry_function(module)
    ranges = checked_ranges({} if dims is None else dims, input_dim_names(function))
    check_ranges(requirements_of(function), ranges)
    assume_ranges(function, {name: (span[0], span[2]) for name, span in ranges.items()})
    weights = lift_weights(module, swappable) if swappable else {}
    for module_pass in (OptimizePass(freeze=True), narrowing):
        module_pass.apply(Context(), module)
    return Program(module, ranges, weights, tf32=narrowing.precision != "f32")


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
    program = optimized_program(module, precision=precision, swappable=swappable, dims=dims)
    if lower:
        lower_for_speed(module, PartitionPass(require_full), precision)
        return replace(program, may_round=precision is None)
    speed_up_for_numpy(entry_function(module))
    if require_full:
        PartitionPass(require_full).apply(Context(), module.clone())
    return program


def lower_for_speed(module: ModuleOp, lowering: ModulePass, precision: str | None) -> None:
    """The lowering, between the passes that suit a module's products to TensorRT."""
    exact = [SplitProductsPass()] if precision == "f32" else []
    for module_pass in (SpeedPass(), lowering, *exact, WidenAccumulatorsPass()):
        module_pass.apply(Context(), module)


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
