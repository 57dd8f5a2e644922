"""`tenon.grad`: asking for a function's gradient, and the pattern that expands the request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import SymbolTable

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import is_named, symbol_name
from tenon.dialects.dtypes import dtype_name
from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.functions import (
    entry_function,
    functions_in,
    input_names,
    make_function,
    named_tensors,
    output_names,
    returned_values,
    set_tensor_name,
)
from tenon.dialects.requirements import record_requirements, requirements_of
from tenon.dialects.tenon.autodiff import GradOp
from tenon.dialects.tenon.constants import WeightOp
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.tenon.reshapes import ReshapeLikeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, dtype_of, rank_of
from tenon.transforms.backward import backpropagate, is_differentiable
from tenon.transforms.canonicalize import canonicalize
from tenon.transforms.driver import rewrite_function
from tenon.transforms.editing import inline


def find_tensors(function: FuncOp, names: Sequence[str]) -> list[SSAValue]:
    """The inputs, weights, inner tensors or outputs of these names. Each must be a float."""
    known = {
        **dict(zip(output_names(function), returned_values(function), strict=True)),
        **dict(named_tensors(function)),
        **{op.label: op.result for op in function.body.ops if isinstance(op, WeightOp)},
        **dict(zip(input_names(function), function.args, strict=True)),
    }
    for name in names:
        if name not in known:
            raise unknown_name("input, weight or tensor", name, known)
        if not is_differentiable(known[name]):
            kind = dtype_name(dtype_of(known[name]))
            raise TenonError(f"{name!r} holds {kind}, and only floats have derivatives")
    return [known[name] for name in names]


def add_gradient(module: ModuleOp, wrt: Sequence[str], of: str | None) -> None:
    """Makes the entry function also return `grad_<name>` for each name in `wrt`."""
    primal = entry_function(module)
    outputs = output_names(primal)
    if of is None and len(outputs) != 1:
        raise TenonError(f"say which output to differentiate with of=: {', '.join(outputs)}")
    of = outputs[0] if of is None else of
    target, *sources = find_tensors(primal, [of, *wrt])
    inputs = input_names(primal) + [f"grad_{of}"] * (rank_of(target) > 0)
    outputs += [f"grad_{name}" for name in wrt]
    block = Block(arg_types=[v.type for v in (*primal.args, target)][: len(inputs)])
    request = GradOp.build(
        operands=[block.args],
        result_types=[[value.type for value in (*returned_values(primal), *sources)]],
        properties={
            "callee": SymbolRefAttr(primal.sym_name),
            "of": StringAttr(of),
            "wrt": ArrayAttr(map(StringAttr, wrt)),
        },
    )
    block.add_op(request)
    function = make_function(
        block, inputs, zip(outputs, request.results, strict=True), primal.sym_name.data
    )
    Rewriter.insert_op(function, InsertPoint.after(primal))
    rewrite_function(function, expand_grad, infer_types=False)
    Rewriter.erase_op(primal)


def expand_grad(op: Operation, builder: TensorBuilder) -> list[Tensor] | None:
    """Replaces a `tenon.grad` by a copy of its function, followed by the backward ops."""
    if not isinstance(op, GradOp):
        return None
    of, wrt = op.of.data, [name.data for name in op.wrt]
    primal = _simplified_copy(_callee(op), {of, *wrt})
    arguments = op.arguments[: len(primal.args)]
    _inherit_requirements(op, primal, arguments)
    results = inline(primal.body.block, arguments, builder)
    forward = list(builder.created)
    marks = {mark.label: mark for mark in forward if isinstance(mark, IdentityOp) and mark.label}
    target = builder[marks[of].result]
    expected = len(primal.args) + (target.rank > 0), len(results) + len(wrt)
    if (len(op.arguments), len(op.outputs)) != expected:
        raise TenonError(f"tenon.grad needs {expected[0]} operands and {expected[1]} results")
    if target.rank == 0:
        seed = builder.scalar(1, target.dtype)
    else:
        seed = builder[op.arguments[-1]].apply(ReshapeLikeOp, target)
    sources = [marks[name].result for name in wrt]
    gradients = backpropagate(builder, forward, [(target.value, seed)], sources)
    for name, gradient in zip(wrt, gradients, strict=True):
        if gradient is None:
            raise TenonError(f"{of!r} does not depend on {name!r} through any derivative")
    for mark in marks.values():
        _unmark(mark)
    return [*(builder[value] for value in results), *filter(None, gradients)]


def _callee(op: GradOp) -> FuncOp:
    callee = SymbolTable.lookup_symbol(op, op.callee)
    if not isinstance(callee, FuncOp) or len(callee.body.blocks) != 1 or callee.is_ancestor(op):
        raise TenonError(f"tenon.grad needs another function, with a body, as {op.callee}")
    return callee


def _simplified_copy(function: FuncOp, names: set[str]) -> FuncOp:
    """A canonical copy, in which each named tensor passes through a labelled identity."""
    if any(isinstance(op, GradOp) for op in function.walk()):
        rewrite_function(function, expand_grad, infer_types=False)
    copy = function.clone()
    for name, value in zip(sorted(names), find_tensors(copy, sorted(names)), strict=True):
        owner = value.owner
        point = (
            InsertPoint.at_start(owner) if isinstance(owner, Block) else InsertPoint.after(owner)
        )
        mark = IdentityOp.create(
            operands=[value],
            result_types=[value.type],
            properties=IdentityOp.wrap_properties({"label": name}),
        )
        Rewriter.insert_op(mark, point)
        value.replace_all_uses_with(mark.result)
        mark.set_operands([value])
    canonicalize(copy)
    return copy


def _unmark(mark: IdentityOp) -> None:
    """Lets rewrites remove the identity, and leaves the tensor its name."""
    name, source = mark.label, mark.data
    mark.properties.update(IdentityOp.wrap_properties({"label": ""}))
    if isinstance(source, OpResult) and not isinstance(source.op, WeightOp):
        set_tensor_name(source, name)


def _inherit_requirements(op: GradOp, primal: FuncOp, arguments: Sequence[SSAValue]) -> None:
    caller = op.parent_op()
    sizes = {
        name: size
        for parameter, argument in zip(primal.args, arguments, strict=False)
        for dim, size in zip(dims_of(parameter), dims_of(argument), strict=False)
        if (name := symbol_name(dim)) is not None
    }
    if isinstance(caller, FuncOp) and all(map(is_named, sizes.values())):
        inherited = (replace(r, condition=r.condition.at(sizes)) for r in requirements_of(primal))
        record_requirements(caller, inherited)


@dataclass(frozen=True)
class ExpandGradPass(ModulePass):
    """Expands each `tenon.grad` op."""

    name = "tenon-expand-grad"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            if any(isinstance(inner, GradOp) for inner in function.walk()):
                rewrite_function(function, expand_grad, infer_types=False)


@dataclass(frozen=True)
class GradPass(ModulePass):
    """Adds to the entry function the gradient of `of` for each name in `wrt`."""

    name = "tenon-grad"

    wrt: tuple[str, ...]
    of: str | None = None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        add_gradient(op, self.wrt, self.of)
