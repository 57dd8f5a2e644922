"""Adding derivatives to a function: what all modes of differentiation share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tenon.dialects.base import TensorOp
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, is_named, names_in, symbol, symbol_name
from tenon.dialects.functions import (
    input_dim_names,
    input_names,
    output_names,
    set_names,
    set_tensor_name,
)
from tenon.dialects.requirements import record_requirements
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.tenon.reshapes import ReshapeLikeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import tensor_type
from tenon.transforms.backward import backpropagate
from tenon.transforms.calling import free_name
from tenon.transforms.canonicalize import simplify
from tenon.transforms.editing import erase_dead
from tenon.transforms.selection import TensorNames
from tenon.transforms.stabilizing import stabilize
from tenon.transforms.wide_ops import move_readers, parked_readers


def interpose(value: SSAValue, op_type: type[TensorOp], **properties: object) -> TensorOp:
    """Makes all readers of `value` read it through a new op, which is not folded."""
    owner = value.owner
    op = op_type.create(result_types=[value.type], properties=op_type.wrap_properties(properties))
    if isinstance(owner, Block):
        Rewriter.insert_op(op, InsertPoint.at_start(owner))
    else:
        op.location = owner.location
        Rewriter.insert_op(op, InsertPoint.after(owner))
    move_readers(value, op.results[0])
    op.set_operands([value])
    return op


class Derivation:
    """A function without calls, made canonical, to whose end derivatives are being added.

    Until `finish`, each tensor in `sources` and `targets` is the result of a labelled identity,
    so that no rewrite computes around it.
    """

    def __init__(self, function: FuncOp, wrt: Sequence[str], of: Sequence[str]) -> None:
        self.function, self._block = function, function.body.block
        self._inputs, self._outputs = input_names(function), output_names(function)
        set_names(function, self._inputs, self._outputs)
        names = TensorNames(function)
        targets = names.targets(of)
        sources = names.sources(wrt, targets)
        labels = {value: name for name, value in (*targets.items(), *sources.items())}
        with parked_readers(labels):
            marks = {v: interpose(v, IdentityOp, label=repr(name)) for v, name in labels.items()}
        self._marks = {marks[value]: name for value, name in labels.items()}
        simplify(function)
        stabilize(function)
        self._dim_names = set(input_dim_names(function))
        assert self._block.last_op is not None
        self._terminator = self._block.last_op
        self.builder = TensorBuilder(InsertPoint.before(self._terminator))
        self.sources, self.targets = (
            {name: self.builder[marks[value].results[0]] for name, value in group.items()}
            for group in (sources, targets)
        )

    @classmethod
    def of_copy(cls, function: FuncOp, inputs: Iterable[int], outputs: Iterable[int]) -> Self:
        """Leaves the function as it is, and takes its sources and targets by position."""
        sources, targets = input_names(function), output_names(function)
        return cls(function.clone(), [sources[i] for i in inputs], [targets[i] for i in outputs])

    def ops(self) -> list[Operation]:
        """All that the function computes so far."""
        return list(self._block.ops)[:-1]

    def decides(self, dim: Dim) -> bool:
        """Whether the shapes of the inputs give this size."""
        return is_named(dim) and self._dim_names.issuperset(names_in(dim))

    def add_input(self, name: str, like: Tensor) -> Tensor:
        """A size that the other inputs do not decide is the caller's to give, under a new name."""
        name, known = free_name(name, self._inputs), self._dim_names

        def stated(axis: int, dim: Dim) -> Dim:
            return dim if self.decides(dim) else symbol(free_name(f"{name}_{axis}", known))

        dims = tuple(stated(axis, dim) for axis, dim in enumerate(like.dims))
        argument = self._block.insert_arg(tensor_type(like.dtype, dims), len(self._inputs))
        self._inputs.append(name)
        known.update(filter(None, map(symbol_name, dims)))
        given = self.builder[argument]
        return given if dims == like.dims else given.apply(ReshapeLikeOp, like)

    def add_outputs(self, prefix: str, tensors: Mapping[str, Tensor]) -> None:
        taken = {*self._inputs, *self._outputs}
        for name in tensors:
            self._outputs.append(free_name(prefix + name, taken))
            taken.add(self._outputs[-1])
        values = (tensor.value for tensor in tensors.values())
        self._terminator.set_operands([*self._terminator.operands, *values])

    def cotangents(self) -> list[Tensor]:
        """For each target, 1 if it has rank 0, and otherwise a new input."""
        return [
            self.add_input(f"grad_{name}", target) if target.rank else target.full_like(1)
            for name, target in self.targets.items()
        ]

    def tangents(self) -> list[Tensor]:
        """A new input for each source."""
        return [self.add_input(f"tangent_{name}", like) for name, like in self.sources.items()]

    def gradients(self, cotangents: Sequence[Tensor]) -> dict[str, Tensor]:
        """The sources' cotangents, given those of the targets."""
        targets = list(self.targets.values())
        return pull_back(self.builder, self.ops(), targets, cotangents, self.sources)

    def finish(self) -> None:
        set_names(self.function, self._inputs, self._outputs)
        self.function.update_function_type()
        names = TensorNames(self.function)
        known = names.inner | names.weights | names.inputs
        with parked_readers(mark.results[0] for mark in self._marks):
            for mark, name in self._marks.items():
                if known.get(name) is mark.operands[0]:
                    Rewriter.replace_op(mark, [], mark.operands)
                else:
                    mark.properties.update(mark.wrap_properties({"label": ""}))
                    set_tensor_name(mark.results[0], name)
        erase_dead(list(self._block.walk()))
        self.function.update_function_type()
        record_requirements(self.function)


def pull_back(
    builder: TensorBuilder,
    ops: Sequence[Operation],
    results: Sequence[Tensor],
    cotangents: Sequence[Tensor],
    wrt: Mapping[str, Tensor],
) -> dict[str, Tensor]:
    """`backpropagate` for tensors by name, with its zeros spelt out."""
    seeds = [(result.value, seed) for result, seed in zip(results, cotangents, strict=True)]
    parts = backpropagate(builder, ops, seeds, [tensor.value for tensor in wrt.values()])
    return {
        name: builder[tensor.value].full_like(0) if part is None else part
        for (name, tensor), part in zip(wrt.items(), parts, strict=True)
    }
