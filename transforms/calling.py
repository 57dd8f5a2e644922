"""Copying one function into another, with its weights, tensor names and conditions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from weakref import WeakKeyDictionary

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.checks import Requirement
from tenon.dialects.dims import Dim, evaluate, is_named, symbol_name
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.functions import input_names, set_tensor_name, tensor_name
from tenon.dialects.requirements import requirements_of
from tenon.dialects.tenon.constants import WeightOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import Spec, dims_of, spec_of
from tenon.transforms.editing import inline


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, or else the first of `name_2`, `name_3` and so on that is not taken."""
    return _numbered(name, _free_number(name, taken))


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}_{number}"


def _free_number(name: str, taken: Collection[str], start: int = 1) -> int:
    return next(number for number in count(start) if _numbered(name, number) not in taken)


def weights_of(body: Block) -> dict[str, WeightOp]:
    return {op.label: op for op in body.ops if isinstance(op, WeightOp)}


def call_by_name(
    callee: FuncOp, tensors: Mapping[str, Tensor], builder: TensorBuilder
) -> list[Tensor]:
    """`tensors` gives every input, and may give what to use in place of a weight."""
    inputs, weights = input_names(callee), weights_of(callee.body.block)
    for name in tensors:
        if name not in inputs and name not in weights:
            raise unknown_name("input or weight", name, [*inputs, *weights])
    if missing := [name for name in inputs if name not in tensors]:
        raise TenonError(f"missing input {', '.join(map(repr, missing))}")
    replaced = {name: tensor for name, tensor in tensors.items() if name not in inputs}
    for name, tensor in replaced.items():
        if spec_of(tensor.value) != (wanted := spec_of(weights[name].result)):
            raise TenonError(f"the weight {name!r} is {wanted}, not {spec_of(tensor.value)}")
    return call_function(callee, [tensors[name] for name in inputs], builder, replaced)


def call_function(
    callee: FuncOp,
    arguments: Sequence[Tensor],
    builder: TensorBuilder,
    weights: Mapping[str, Tensor] | None = None,
) -> list[Tensor]:
    """Copies `callee` to the builder's place.

    Copies of one weight are shared. Any other name that the caller already has gets a suffix.
    """
    conditions = list(_conditions(callee, arguments))
    if builder.point.block is (body := _function_body(builder.point.block)):
        builder.assumed += conditions
    names = _CALLERS.setdefault(builder, _CallerNames())
    names.catch_up(body)
    start = len(builder.created)
    results = inline(callee.body.block, [argument.value for argument in arguments], builder)
    stand_ins = {}
    for op in builder.created[start:]:
        if isinstance(op, WeightOp):
            if weights and op.label in weights:
                stand_ins[op.results[0]] = weights[op.label].value
            elif (
                (twin := names.weights.get(op.label))
                and twin.parent is body
                and twin.data == op.data
            ):
                body.detach_op(twin)
                Rewriter.insert_op(twin, InsertPoint.at_start(body))
                stand_ins[op.results[0]] = twin.result
        if stand_ins.keys().isdisjoint(op.results):
            names.claim(op, body)
    for copy, value in stand_ins.items():
        copy.replace_all_uses_with(value)
        Rewriter.erase_op(copy.op)
    return [builder[stand_ins.get(v, v) if isinstance(v, OpResult) else v] for v in results]


def _function_body(block: Block) -> Block:
    while (op := block.parent_op()) and op.parent and not isinstance(op, FuncOp):
        block = op.parent
    return block


class _CallerNames:
    """The names in a function, kept from call to call so that each call costs only its own ops."""

    def __init__(self) -> None:
        self.weights: dict[str, WeightOp] = {}
        self._taken: set[str] = set()
        self._numbers: dict[str, int] = {}
        self._last_seen: Operation | None = None

    def catch_up(self, body: Block) -> None:
        """Notes the ops that were added at the end since the last call."""
        seen = self._last_seen
        op = seen.next_op if seen is not None and seen.parent is body else body.first_op
        while op is not None:
            self._note(op)
            self._last_seen, op = op, op.next_op

    def claim(self, op: Operation, body: Block) -> None:
        if isinstance(op, WeightOp):
            op.properties.update(op.wrap_properties({"label": self._free(op.label)}))
        for result in op.results:
            if (name := tensor_name(result)) is not None:
                set_tensor_name(result, self._free(name))
        if op.parent is body:
            self._note(op)

    def _free(self, name: str) -> str:
        self._numbers[name] = _free_number(name, self._taken, self._numbers.get(name, 1))
        return _numbered(name, self._numbers[name])

    def _note(self, op: Operation) -> None:
        self._taken.update(filter(None, map(tensor_name, op.results)))
        if isinstance(op, WeightOp):
            self._taken.add(op.label)
            self.weights[op.label] = op


_CALLERS = WeakKeyDictionary[TensorBuilder, _CallerNames]()


def _conditions(callee: FuncOp, arguments: Sequence[Tensor]) -> Iterator[Requirement]:
    """What the callee asks of its arguments' sizes, in the caller's names."""
    sizes: dict[str, Dim] = {}
    for parameter, argument in zip(callee.args, arguments, strict=True):
        for dim, size in zip(dims_of(parameter), argument.dims, strict=False):
            if (name := symbol_name(dim)) is not None:
                sizes.setdefault(name, size)
    wanted = [replace(r, condition=r.condition.at(sizes)) for r in requirements_of(callee)]
    for name, parameter, argument in zip(input_names(callee), callee.args, arguments, strict=True):
        wanted += _fitting(name, spec_of(parameter), spec_of(argument.value), sizes)
    for requirement in wanted:
        condition = requirement.condition
        if (holds := condition.decide()) is False:
            raise requirement.error({})
        if holds is None and is_named(condition.lhs) and is_named(condition.rhs):
            yield requirement


def _fitting(name: str, wanted: Spec, given: Spec, sizes: Mapping[str, Dim]) -> list[Requirement]:
    problem = f"the model takes {wanted}, and is given {given}"
    if wanted.dtype != given.dtype or len(wanted.dims) != len(given.dims):
        raise TenonError(f"input {name!r}: {problem}")
    return [
        Requirement(
            Condition(size, Relation.EQUALS, evaluate(dim, sizes)), f"input {name!r}", problem
        )
        for dim, size in zip(wanted.dims, given.dims, strict=True)
        if is_named(dim)
    ]
