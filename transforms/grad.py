"""Reverse mode: the `tenon-grad` pass, and the expansion of `tenon.grad` ops."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint
from xdsl.utils.symbol_table import SymbolTableCollection

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import (
    entry_function,
    functions_in,
    input_names,
    output_names,
    output_names_kept,
    returned_values,
    set_names,
)
from tenon.dialects.garbage import collector_paused
from tenon.dialects.requirements import record_requirements
from tenon.dialects.tenon.autodiff import GradOp, StopGradientOp
from tenon.transforms.calling import call_function
from tenon.transforms.derivation import Derivation, interpose
from tenon.transforms.editing import redirect, settle_signature
from tenon.transforms.selection import TensorNames
from tenon.transforms.wide_ops import move_readers, parked_readers


def flat_entry_function(module: ModuleOp) -> FuncOp:
    """The entry function, after its calls and `tenon.grad` ops are expanded."""
    with output_names_kept([function := entry_function(module)]):
        flatten(function, SymbolTableCollection())
    return function


def flatten(
    function: FuncOp, symbols: SymbolTableCollection, callers: Sequence[FuncOp] = ()
) -> None:
    """Replaces each call, and each `tenon.grad`, by the ops that it stands for."""
    if function in callers:
        raise TenonError(f"@{function.sym_name.data} calls itself, so it cannot be expanded")
    calls = [op for op in function.walk() if isinstance(op, CallOp | GradOp)]
    if not calls:
        return
    builder = TensorBuilder(InsertPoint.before(calls[0]))
    for op in calls:
        callee = symbols.lookup_nearest_symbol_from(op, op.callee)
        if not isinstance(callee, FuncOp) or len(callee.body.blocks) != 1:
            if isinstance(op, GradOp):
                raise TenonError(f"tenon.grad needs {op.callee} to be a function of one block")
            continue
        flatten(callee, symbols, [*callers, function])
        if isinstance(op, GradOp):
            callee = _differentiated(callee, op)
        builder.move_before(op)
        results = call_function(callee, [builder[operand] for operand in op.operands], builder)
        redirect(op, [result.value for result in results], builder)
    if len(function.body.blocks) == 1:
        settle_signature(function)
        if builder.assumed:
            record_requirements(function, builder.assumed)


def _differentiated(callee: FuncOp, op: GradOp) -> FuncOp:
    function = callee.clone()
    derivation = Derivation(function, [name.data for name in op.wrt], [op.of.data])
    _add_gradients(derivation)
    operands, results = len(function.args), len(function.function_type.outputs)
    if (len(op.arguments), len(op.outputs)) != (operands, results):
        raise TenonError(f"tenon.grad needs {operands} operands and {results} results")
    return function


def _add_gradients(derivation: Derivation) -> None:
    derivation.add_outputs("grad_", derivation.gradients(derivation.cotangents()))
    derivation.finish()


def select_outputs(function: FuncOp, outputs: Mapping[str, SSAValue]) -> None:
    """Makes the function return these tensors, and no others."""
    terminator = function.body.block.last_op
    assert terminator is not None
    set_names(function, input_names(function), list(outputs))
    terminator.set_operands(list(outputs.values()))
    function.update_function_type()


def pullback_of(
    function: FuncOp, inputs: Iterable[int], outputs: Iterable[int], given: Iterable[int] = ()
) -> FuncOp:
    """A function of the arguments, the cotangents of some outputs, and the `given` outputs.

    It returns only the gradients of some inputs. All go by position. It must have no calls.
    """
    derivation = Derivation.of_copy(function, inputs, outputs)
    pullback, targets = derivation.function, output_names(function)
    cotangents = [derivation.add_input(f"grad_{n}", like) for n, like in derivation.targets.items()]
    derivation.add_outputs("grad_", derivation.gradients(cotangents))
    results = returned_values(pullback)
    with parked_readers(results):
        for position in given:
            computed = derivation.builder[results[position]]
            move_readers(computed.value, derivation.add_input(targets[position], computed).value)
    derivation.finish()
    returned = zip(output_names(pullback), returned_values(pullback), strict=True)
    select_outputs(pullback, dict(list(returned)[len(targets) :]))
    return pullback


@dataclass(frozen=True)
class ExpandGradPass(ModulePass):
    """Expands each `tenon.grad` op."""

    name = "tenon-expand-grad"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        symbols = SymbolTableCollection()
        for function in functions_in(op):
            if any(isinstance(inner, GradOp) for inner in function.walk()):
                flatten(function, symbols)


@dataclass(frozen=True)
class DerivativePass(ModulePass):
    """A pass that adds derivatives of the tensors `of`, with respect to those in `wrt`."""

    wrt: tuple[str, ...]
    of: tuple[str, ...] = ()

    def derivation(self, module: ModuleOp) -> Derivation:
        return Derivation(flat_entry_function(module), self.wrt, self.of)


@dataclass(frozen=True)
class GradPass(DerivativePass):
    """Adds the outputs `grad_<wrt>`, and the input `grad_<of>` unless that has rank 0."""

    name = "tenon-grad"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _add_gradients(self.derivation(op))


@dataclass(frozen=True)
class StopGradientPass(ModulePass):
    """Makes derivatives treat the tensors of these names or patterns as constants."""

    name = "tenon-stop-gradient"

    at: tuple[str, ...]

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if not self.at:
            raise TenonError("say with at= which tensors to treat as constants")
        names = TensorNames(flat_entry_function(op))
        values = dict.fromkeys(v for name in self.at for v in names.matching(name).values())
        with parked_readers(values):
            for value in values:
                interpose(value, StopGradientOp)
