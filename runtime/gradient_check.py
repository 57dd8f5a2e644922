"""Checks a model's gradients at one feed: each op's rule where it runs, and then their chain."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tenon.dialects.base import TensorOp
from tenon.dialects.dims import Read, leaves
from tenon.dialects.dtypes import F64, Array
from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.functions import entry_function, input_names
from tenon.dialects.locations import describe
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.constants import constant_of
from tenon.dialects.tensor import Tensor
from tenon.dialects.tracing import trace
from tenon.dialects.types import dtype_of
from tenon.runtime.differences import Comparison, compare
from tenon.runtime.interpreter import Interpreter
from tenon.runtime.signature import Signature
from tenon.runtime.swapping import lift_weights
from tenon.transforms.backward import active_values, is_differentiable
from tenon.transforms.canonicalize import canonicalize
from tenon.transforms.derivation import pull_back
from tenon.transforms.grad import flat_entry_function, pullback_of, select_outputs
from tenon.transforms.pipeline import OptimizePass
from tenon.transforms.selection import TensorNames, ancestors, floats
from tenon.transforms.widening import WIDENED, widen_to_f64


class GradientMismatchError(TenonError):
    """A gradient disagrees with finite differences."""


@dataclass(frozen=True)
class GradientCheck:
    wrt: list[str]
    """The inputs and weights that were varied."""
    ops: int
    """How many ops had their rule checked."""
    error: float | None
    """Of the whole gradient, relative. None if kinks left nothing to compare."""
    kinks: list[str]
    """The ops that stand at a kink, a jump or a pole, or that stop gradients."""


def check_gradients(
    module: ModuleOp, feed: Mapping[str, Any], wrt: Sequence[str], of: Sequence[str]
) -> GradientCheck:
    """Rewrites the module in place."""
    function = flat_entry_function(module)
    signature = Signature.of(function)
    arguments = signature.arrays(feed)
    signature.sizes([array.shape for array in arguments])
    names = TensorNames(function)
    targets = names.targets(of or list(floats(names.outputs)))
    varied = _varied(function, names, wrt, targets)
    select_outputs(function, targets)
    arguments += lift_weights(module, [name for name in varied if name in names.weights]).values()
    arguments = [array.astype(F64) if array.dtype in WIDENED else array for array in arguments]
    widen_to_f64(function)
    canonicalize(function)
    positions = [i for i, name in enumerate(input_names(function)) if name in varied]

    rules = _RuleChecker(
        active_values(list(function.body.ops), [function.args[i] for i in positions])
    )
    Interpreter(module, observer=rules.observe).run(function, arguments)
    whole = _compare_whole(module, arguments, positions)
    if not whole.agrees and whole.is_smooth and not rules.kinks:
        raise GradientMismatchError(
            "each op's rule agrees with finite differences, "
            f"but the whole gradient has a relative error of {whole.error:.2g}"
        )
    error = whole.error if whole.agrees and (whole.error or whole.is_smooth) else None
    return GradientCheck(varied, len(rules.checked), error, rules.kinks)


def _varied(
    function: FuncOp, names: TensorNames, wrt: Sequence[str], targets: dict[str, SSAValue]
) -> list[str]:
    given = floats(names.inputs | names.weights)
    if wrt:
        chosen = list(names.sources(wrt, targets))
        if inner := [name for name in chosen if name not in given]:
            raise unknown_name("input or weight", inner[0], given)
        return chosen
    read = ancestors(targets.values()) - ancestors(_shape_values(function))
    if not (chosen := [name for name, value in given.items() if value in read]):
        raise TenonError("the outputs depend on no float input or weight")
    return chosen


def _shape_values(function: FuncOp) -> set[SSAValue]:
    """The tensors whose elements are sizes of others."""
    specs = (spec for op in function.walk() if isinstance(op, TensorOp) for spec in op.infer())
    reads = (leaf for spec in specs for dim in spec.dims for leaf in leaves(dim))
    sources = (r.source for r in reads if isinstance(r, Read) and r.kind == "element")
    return {source for source in sources if isinstance(source, SSAValue)}


def _run(module: ModuleOp, arguments: Sequence[Array]) -> list[Array]:
    return Interpreter(module).run(entry_function(module), arguments)


def _replaced(
    arrays: Sequence[Array], positions: Sequence[int], new: Sequence[Array]
) -> list[Array]:
    changed = dict(zip(positions, new, strict=True))
    return [np.asarray(changed.get(position, array)) for position, array in enumerate(arrays)]


def _compare_whole(module: ModuleOp, arguments: list[Array], positions: list[int]) -> Comparison:
    function = entry_function(module)
    backward = ModuleOp(
        [pullback_of(function, positions, range(len(function.function_type.outputs)))]
    )
    OptimizePass().apply(Context(), backward)
    return compare(
        lambda varied: _run(module, _replaced(arguments, positions, varied)),
        lambda cotangents: _run(backward, [*arguments, *cotangents]),
        [arguments[position] for position in positions],
    )


class _RuleChecker:
    """Checks each active op the first time that it runs."""

    def __init__(self, active: Collection[SSAValue]) -> None:
        self._active = active
        self.checked: set[Operation] = set()
        self.kinks: list[str] = []

    def observe(self, op: Operation, operands: Sequence[Array], results: Sequence[Array]) -> None:
        if not isinstance(op, TensorOp) or op.regions or op in self.checked:
            return
        positions = [i for i, operand in enumerate(op.operands) if self._varies(operand, op)]
        if not positions or not any(map(is_differentiable, op.results)):
            return
        self.checked.add(op)
        rounds = any(
            is_differentiable(v) and dtype_of(v) != F64 for v in (*op.operands, *op.results)
        )
        if rounds or isinstance(op, StopGradientOp):
            self.kinks.append(describe(op))
            return
        comparison = _compare_op(op, operands, results, positions)
        if not comparison.is_smooth:
            self.kinks.append(describe(op))
        # At a pole, even a cotangent of 0 gives NaN.
        if not comparison.agrees and (comparison.is_smooth or np.isfinite(comparison.error)):
            raise GradientMismatchError(
                f"the gradient rule of {describe(op)} disagrees with finite differences: "
                f"the relative error is {comparison.error:.2g}"
            )

    def _varies(self, operand: SSAValue, op: Operation) -> bool:
        if not is_differentiable(operand) or constant_of(operand) is not None:
            return False
        outer = op
        while (parent := outer.parent_op()) and not isinstance(parent, FuncOp):
            outer = parent
        return any(value in self._active for value in ([operand] if outer is op else outer.results))


def _compare_op(
    op: TensorOp, operands: Sequence[Array], results: Sequence[Array], positions: list[int]
) -> Comparison:
    point = [operands[position] for position in positions]
    outputs = [result.index for result in op.results if is_differentiable(result)]

    def forward(varied: Sequence[Array]) -> list[Array]:
        values = op.run(_replaced(operands, positions, varied))
        return [values[index] for index in outputs]

    def backward(*tensors: Tensor) -> dict[str, Tensor]:
        builder, varied = tensors[0].builder, dict(zip(positions, tensors, strict=False))
        given = (varied.get(i) or builder.constant(array) for i, array in enumerate(operands))
        values = builder.emit_all(type(op), *given, **op.plain_properties())
        floats, wrt = [values[i] for i in outputs], {str(i): x for i, x in varied.items()}
        cotangents = [c.reshape(y.dims) for c, y in zip(tensors[len(point) :], floats, strict=True)]
        return pull_back(builder, list(builder.created), floats, cotangents, wrt)

    arrays = [*point, *(results[index] for index in outputs)]
    module = trace(backward, {str(i): (array.dtype, array.shape) for i, array in enumerate(arrays)})
    return compare(forward, lambda cotangents: _run(module, [*point, *cotangents]), point)
