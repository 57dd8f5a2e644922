"""A model is a `func.func` whose inputs, outputs and inner tensors keep their own names."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, TensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from tenon.dialects.dims import symbol_name
from tenon.dialects.errors import TenonError
from tenon.dialects.types import dims_of

NAME = "tenon.name"
"""On a function's argument or result."""
RESULT_NAMES = "tenon.names"
"""On an op: the model's name for each result, or "" where it has none."""


def functions_in(module: ModuleOp) -> list[FuncOp]:
    return [op for op in module.ops if isinstance(op, FuncOp) and op.body.blocks]


def entry_function(module: ModuleOp) -> FuncOp:
    """The function called `main`, or else the only public one."""
    functions = functions_in(module)
    candidates = [f for f in functions if f.sym_name.data == "main"] or [
        f for f in functions if f.sym_visibility != StringAttr("private")
    ]
    if len(candidates) != 1 or len(candidates[0].body.blocks) != 1:
        raise TenonError("the module needs a function @main, or one public function, of one block")
    return candidates[0]


def enclosing_function(op: Operation) -> FuncOp:
    parent = op.parent_op()
    assert parent is not None
    return parent if isinstance(parent, FuncOp) else enclosing_function(parent)


def make_function(
    block: Block,
    input_names: Sequence[str],
    outputs: Iterable[tuple[str, SSAValue]],
    name: str = "main",
) -> FuncOp:
    """Ends `block` by returning the outputs, and wraps it in a function."""
    named = list(outputs)
    values = [value for _, value in named]
    block.add_op(ReturnOp(*values))
    function = FuncOp(name, (block.arg_types, [value.type for value in values]), Region(block))
    set_names(function, input_names, [output_name for output_name, _ in named])
    return function


def set_names(function: FuncOp, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    def attributes(names: Sequence[str]) -> ArrayAttr[DictionaryAttr] | None:
        return ArrayAttr(DictionaryAttr({NAME: StringAttr(n)}) for n in names) if names else None

    function.arg_attrs, function.res_attrs = attributes(inputs), attributes(outputs)


def returned_values(function: FuncOp) -> Sequence[SSAValue]:
    terminator = function.body.block.last_op
    assert terminator is not None
    return tuple(terminator.operands)


def input_names(function: FuncOp) -> list[str]:
    """An argument with no `tenon.name` goes by its SSA name, or else by its position."""
    return _names(function.arg_attrs, function.args, "arg")


def output_names(function: FuncOp) -> list[str]:
    return _names(function.res_attrs, returned_values(function), "output")


@contextmanager
def output_names_kept(functions: Iterable[FuncOp]) -> Iterator[None]:
    """An output that goes by its SSA name would lose it when another value takes its place."""
    before = {f: output_names(f) for f in functions if len(f.body.blocks) == 1}
    yield
    for function, names in before.items():
        if len(after := output_names(function)) == len(names) and after != names:
            set_names(function, input_names(function), names)


def _names(
    attributes: ArrayAttr[DictionaryAttr] | None, values: Sequence[SSAValue], prefix: str
) -> list[str]:
    names: dict[str, None] = {}
    stated = [entry.data.get(NAME) for entry in attributes or ()]
    for position, value in enumerate(values):
        given = stated[position] if position < len(stated) else None
        name = given.data if isinstance(given, StringAttr) else value.name_hint
        names[name if name and name not in names else f"{prefix}{position}"] = None
    return list(names)


def input_dim_names(function: FuncOp) -> list[str]:
    """The names that stand for a whole axis of an input, so that a call gives them a value."""
    tensors = (arg for arg in function.args if isinstance(arg.type, TensorType))
    names = (symbol_name(dim) for tensor in tensors for dim in dims_of(tensor))
    return list(dict.fromkeys(name for name in names if name is not None))


def tensor_name(value: SSAValue) -> str | None:
    if isinstance(value, OpResult):
        names = value.op.attributes.get(RESULT_NAMES)
        if isinstance(names, ArrayAttr) and value.index < len(names):
            name = names.data[value.index]
            return name.data or None if isinstance(name, StringAttr) else None
    return None


def set_tensor_name(value: OpResult, name: str | None) -> None:
    op = value.op
    names = [name if result is value else tensor_name(result) for result in op.results]
    if any(names):
        op.attributes[RESULT_NAMES] = ArrayAttr(StringAttr(name or "") for name in names)
    else:
        op.attributes.pop(RESULT_NAMES, None)


def named_tensors(function: FuncOp) -> Iterator[tuple[str, SSAValue]]:
    """The inner tensors that still mean what the model's name for them means."""
    for op in function.body.ops:
        for result in op.results:
            if (name := tensor_name(result)) is not None:
                yield name, result
