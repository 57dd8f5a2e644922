"""Verifying a module, with errors that name the op and do not print the module."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, SSAValue
from xdsl.utils.exceptions import DiagnosticException

from tenon.dialects.checks import ShapeError
from tenon.dialects.errors import TenonError
from tenon.dialects.locations import describe
from tenon.dialects.types import verify_encoding

MAX_REGION_DEPTH = 48
"""Parsing, cloning and printing recurse through regions, and must fit Python's stack."""
_MAX_MESSAGE_LENGTH = 400


def shortened(message: str) -> str:
    """A message of xDSL's, which may quote an attribute of any length."""
    return message if len(message) <= _MAX_MESSAGE_LENGTH else f"{message[:_MAX_MESSAGE_LENGTH]}..."


def verify(module: ModuleOp) -> None:
    for function in module.ops:
        if isinstance(function, FuncOp) and len(function.body.blocks) == 1:
            _verify_order(function.body.block, set())
    try:
        module.verify()
    except DiagnosticException as error:
        if isinstance(error, ShapeError):
            raise ShapeError(error.subject, error.problem) from None
        raise TenonError(str(error)) from None


def _verify_order(block: Block, defined: set[SSAValue]) -> None:
    """xDSL's own verifier accepts a use before its definition, and so a cycle."""
    for argument in block.args:
        verify_encoding(argument.type)
    defined.update(block.args)
    for op in block.ops:
        if not all(operand in defined for operand in op.operands):
            raise ShapeError(describe(op), "uses a value before its definition")
        for region in op.regions:
            for inner in region.blocks:
                _verify_order(inner, defined)
        defined.update(op.results)
