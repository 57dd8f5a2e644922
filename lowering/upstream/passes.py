"""The passes that convert to and from xDSL's own dialects, which are slow to import."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.symbol_table import SymbolTableCollection

from tenon.dialects.functions import functions_in
from tenon.dialects.garbage import collector_paused

_CONVERTED_DIALECTS = {"arith", "linalg", "math", "ml_program", "tensor", "tosa"}


@dataclass(frozen=True)
class ConvertToTenonPass(ModulePass):
    """Converts tensor, linalg, tosa, arith and math ops on tensors. Other ops stay."""

    name = "convert-to-tenon"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if any(inner.dialect_name() in _CONVERTED_DIALECTS for inner in op.walk()):
            from tenon.lowering.upstream.converter import convert_function

            symbols = SymbolTableCollection()
            for function in functions_in(op):
                convert_function(function, symbols)


@dataclass(frozen=True)
class ConvertTenonToLinalgPass(ModulePass):
    """Converts `tenon` ops to linalg on tensors. An op with no such form stays."""

    name = "convert-tenon-to-linalg"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        from tenon.lowering.upstream.linalg_conversion import convert_to_linalg

        convert_to_linalg(op)
