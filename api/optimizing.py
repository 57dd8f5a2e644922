"""Running passes on a copy of a module."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tenon.dialects.errors import TenonError
from tenon.dialects.functions import functions_in, output_names_kept
from tenon.dialects.garbage import collector_paused
from tenon.transforms.pipeline import OptimizePass


@collector_paused()
def transformed(module: ModuleOp, *passes: ModulePass) -> ModuleOp:
    """A copy of the module, which shares its weights, after the passes."""
    if not isinstance(module, ModuleOp):
        raise TenonError(f"expected a module, as tenon.load gives, not {type(module).__name__}")
    copy = module.clone()
    with output_names_kept(functions_in(copy)):
        for module_pass in passes:
            module_pass.apply(Context(), copy)
    return copy


def optimize(module: ModuleOp, *, freeze: bool = False) -> ModuleOp:
    """The module after the default pipeline.

    With `freeze`, weights become constants: more folds, but none can be named afterwards.
    """
    return transformed(module, OptimizePass(freeze))
