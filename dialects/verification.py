"""Verifying a module, with errors that name the op and do not print the module."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.exceptions import DiagnosticException

from tenon.dialects.base import TensorOp
from tenon.dialects.checks import ShapeError
from tenon.dialects.errors import TenonError
from tenon.dialects.locations import describe
from tenon.dialects.types import verify_encoding

_MAX_MESSAGE_LENGTH = 400


def shortened(message: str) -> str:
    """A message of a library's, which may quote text of any length."""
    return message if len(message) <= _MAX_MESSAGE_LENGTH else f"{message[:_MAX_MESSAGE_LENGTH]}..."


def verify(module: ModuleOp) -> None:
    _verify_op(module, set())


def _verify_op(op: Operation, defined: set[SSAValue]) -> None:
    # xDSL's own verifier accepts a use before its definition, and so a cycle.
    if any(operand not in defined and _must_come_first(operand, op) for operand in op.operands):
        raise ShapeError(describe(op), "uses a value before its definition")
    for region in op.regions:
        for block in region.blocks:
            _verify_block(block, defined)
    try:
        op.verify_()
        # This goes through the whole module to report an error, so it comes second.
        if not isinstance(op, TensorOp) or op.next_op is None or op.successors:
            op.verify(verify_nested_ops=False)
    except ShapeError as error:
        raise ShapeError(error.subject, error.problem) from None
    except (DiagnosticException, TenonError) as error:
        raise ShapeError(describe(op), shortened(str(error))) from None
    except (LookupError, ValueError, TypeError, AttributeError, AssertionError) as error:
        # A verifier may read a part of its op before it has checked that the part is there.
        raise ShapeError(describe(op), f"is malformed ({shortened(repr(error))})") from error
    defined.update(op.results)


def _verify_block(block: Block, defined: set[SSAValue]) -> None:
    for argument in block.args:
        verify_encoding(argument.type)
    defined.update(block.args)
    for op in block.ops:
        _verify_op(op, defined)
    if block.is_empty:
        try:
            block.verify()
        except DiagnosticException as error:
            raise TenonError(str(error)) from None


def _must_come_first(operand: SSAValue, reader: Operation) -> bool:
    """Other dialects have graph regions and branches, in which the order of the text is free."""
    region = operand.owner.parent_region()
    if region is None or len(region.blocks) != 1:
        return region is None
    return isinstance(reader, TensorOp) or isinstance(region.parent, FuncOp | TensorOp)
