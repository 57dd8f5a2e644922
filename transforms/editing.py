"""Changes to a function that keep its types and its tensor names true."""

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import ModuleOp, NoneAttr, StringAttr, SymbolRefAttr, TensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import TensorOp, inputs_of
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, is_named, symbol, symbol_name
from tenon.dialects.functions import (
    input_names,
    returned_values,
)
from tenon.dialects.scope import fits_a_type, names_used
from tenon.dialects.tenon.constants import ConstantOp, WeightOp
from tenon.dialects.tenon.control import AnyLoopOp
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.types import DimsAttr, Spec, dims_of, spec_of, tensor_type
from tenon.formats.names import UniqueNames
from tenon.transforms.tensor_names import update_tensor_names


def has_fixed_type(value: SSAValue) -> bool:
    """Whether an op of another dialect reads the value, and so relies on its exact type."""
    return any(not isinstance(use.operation, TensorOp | ReturnOp) for use in value.uses)


def as_type(value: SSAValue, type: Attribute, builder: TensorBuilder) -> SSAValue:
    if value.type == type:
        return value
    identity = IdentityOp.create(operands=[value], result_types=[type], location=builder.location)
    builder.insert(identity)
    return identity.result


def refine_types(
    op: TensorOp, specs: Sequence[Spec], builder: TensorBuilder, keep_names: bool = True
) -> bool:
    """Gives the op's results the inferred types, and tells whether any changed."""

    def refined(inferred: Dim, declared: Dim) -> Dim:
        defines_name = not is_named(declared) or symbol_name(declared) is not None
        return declared if keep_names and defines_name and not fits_a_type(inferred) else inferred

    changed = False
    for result, inferred in zip(op.results, specs, strict=True):
        declared = spec_of(result)
        if declared == inferred or has_fixed_type(result):
            continue
        dims = tuple(map(refined, inferred.dims, declared.dims))
        if (inferred.dtype, dims) != declared:
            Rewriter.replace_value_with_new_type(
                result, builder.type_for(Spec(inferred.dtype, dims))
            )
            changed = True
    return changed


def refine_carried_types(op: AnyLoopOp, builder: TensorBuilder) -> bool:
    """Renames the sizes of the body's arguments whose old names a rewrite has done away with."""
    pairs = zip(op.initial, op.carried, strict=True)
    differing = [(first, carried) for first, carried in pairs if first.type != carried.type]
    is_known, changed = op.outer_dims() if differing else is_named, False
    for initial, argument in differing:
        dtype, stated = spec_of(argument)
        dims = tuple(
            first if is_named(first) and is_named(dim) and not is_known(dim) else dim
            for first, dim in zip(dims_of(initial), stated, strict=True)
        )
        if dims != stated:
            Rewriter.replace_value_with_new_type(argument, builder.type_for(Spec(dtype, dims)))
            changed = True
    return changed


def replace_op(op: Operation, values: Sequence[SSAValue], builder: TensorBuilder) -> None:
    """Replaces `op` by values that `builder` made for it, or that were there before."""
    update_tensor_names(op, values, set(builder.created))
    redirect(op, values, builder)


def redirect(op: Operation, values: Sequence[SSAValue], builder: TensorBuilder) -> None:
    """Makes the readers of `op` read `values`, and erases it."""
    for result, value in zip(op.results, values, strict=True):
        if value.type != result.type and has_fixed_type(result):
            value = as_type(value, result.type, builder)
        result.replace_all_uses_with(value)
    erase_dead([op, *builder.created], force=op)


def freeze(weight: WeightOp) -> ConstantOp:
    """Makes the weight a constant for all its readers at once. It loses its name."""
    constant = ConstantOp.create(
        result_types=weight.result_types,
        properties={"data": weight.properties["data"]},
        location=weight.location,
    )
    Rewriter.replace_op(weight, constant)
    return constant


def erase_dead(candidates: Iterable[Operation], force: Operation | None = None) -> None:
    """Erases the candidates that nothing reads, and then whatever only they read."""
    pending = list(candidates)
    while pending:
        op = pending.pop()
        if op.parent is not None and (op is force or _is_dead(op)):
            pending += (value.op for value in inputs_of(op) if isinstance(value, OpResult))
            Rewriter.erase_op(op)


def _is_dead(op: Operation) -> bool:
    return all(result.first_use is None for result in op.results) and _is_removable(op)


def _is_removable(op: Operation) -> bool:
    is_labelled = isinstance(op, IdentityOp) and op.label
    return isinstance(op, TensorOp) and bool(op.results) and not is_labelled


def dead_ops(block: Block) -> list[TensorOp]:
    """The block's own ops that nothing needs, in order."""
    needed, dead = set[SSAValue](), []
    for op in reversed(block.ops):
        if needed.isdisjoint(op.results) and isinstance(op, TensorOp) and _is_removable(op):
            dead.append(op)
        else:
            needed.update(inputs_of(op))
    return dead[::-1]


def inline(block: Block, arguments: Sequence[SSAValue], builder: TensorBuilder) -> list[SSAValue]:
    """Copies a block's ops to the builder's place, and gives the values that the block returns."""
    copies: dict[SSAValue, SSAValue] = dict(zip(block.args, arguments, strict=True))
    *body, terminator = block.ops
    for op in body:
        copy = op.clone(copies) if op.regions else op.clone_without_regions(copies)
        builder.insert(copy)
        for inner in copy.walk(region_first=True):
            if isinstance(inner, TensorOp):
                # New names, since two copies of an op need not give the same size.
                refine_types(inner, inner.infer(), builder, keep_names=False)
        copies.update(zip(op.results, copy.results, strict=True))
    return [copies.get(value, value) for value in terminator.operands]


def name_input_dims(function: FuncOp) -> None:
    """Gives each plain `?` of an input a name, so that conditions on it can be recorded."""
    unnamed = [
        (argument, name)
        for argument, name in zip(function.args, input_names(function), strict=True)
        if isinstance(argument.type, TensorType)
        and isinstance(argument.type.encoding, DimsAttr | NoneAttr)
        and not all(map(is_named, dims_of(argument)))
        and argument.first_use is not None
        and not has_fixed_type(argument)
    ]
    if not unnamed or may_be_called(function):
        return
    names = UniqueNames(names_used(function.body.block))
    for argument, name in unnamed:
        dtype, dims = spec_of(argument)
        named = (
            d if is_named(d) else symbol(names.claim(f"{name}_{i}")) for i, d in enumerate(dims)
        )
        Rewriter.replace_value_with_new_type(argument, tensor_type(dtype, named))
    function.update_function_type()


def settle_signature(function: FuncOp) -> None:
    """Makes the function's result types agree with what it now returns."""
    terminator = function.body.block.last_op
    declared = function.function_type.outputs.data
    if not isinstance(terminator, ReturnOp) or tuple(terminator.operand_types) == declared:
        return
    if not may_be_called(function):
        function.update_function_type()
        return
    builder = TensorBuilder(InsertPoint.before(terminator))
    pairs = zip(returned_values(function), declared, strict=True)
    terminator.set_operands([as_type(value, type, builder) for value, type in pairs])


def may_be_called(function: FuncOp) -> bool:
    """A private function is there to be called, and a search for each would be quadratic."""
    if function.sym_visibility == StringAttr("private") and function.sym_name.data != "main":
        return True
    module, symbol = function.parent_op(), SymbolRefAttr(function.sym_name)
    return isinstance(module, ModuleOp) and any(
        symbol in (*op.properties.values(), *op.attributes.values())
        for op in module.walk()
        if not isinstance(op, TensorOp)
    )
