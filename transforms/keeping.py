"""Which values a forward pass keeps for a later backward pass, which recomputes the rest."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tenon.dialects.dims import typical_size
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.control import ControlOp
from tenon.dialects.tenon.convolution import FilteringOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.types import dims_of, typical_bytes, volume
from tenon.transforms.derivation import Derivation
from tenon.transforms.selection import element_sources

MOST_CHEAP_TERMS = 16
"""A sum of this many products costs less than writing it to memory and reading it back."""


@collector_paused()
def with_kept_values(function: FuncOp, inputs: Iterable[int], outputs: Iterable[int]) -> FuncOp:
    """A copy with more outputs: what the gradients of some outputs at some inputs should be given.

    Both go by position, as in `pullback_of`.
    """
    derivation = Derivation.of_copy(function, inputs, outputs)
    forward, builder = derivation.ops(), derivation.builder
    # These gradients only show what a backward pass reads. Nothing returns them.
    found = derivation.gradients([target.full_like(1) for target in derivation.targets.values()])
    gradients = [gradient.value for gradient in found.values()]
    keepable = [v for op in forward for v in op.results if all(map(derivation.decides, dims_of(v)))]
    costly = {value for value in keepable if _is_costly(value.op)}
    kept = _moved_downstream(costly, keepable, _readers(gradients, costly))
    read = _readers(gradients, kept)
    values = (value for value in keepable if value in kept and value in read)
    derivation.add_outputs("kept_", {str(i): builder[value] for i, value in enumerate(values)})
    derivation.finish()
    return derivation.function


def _is_costly(op: Operation) -> bool:
    match op:
        case MatMulOp():
            return typical_size(op.summed_sizes[0]) > MOST_CHEAP_TERMS
        case FilteringOp():
            data, kernel = (dims_of(operand) for operand in op.operands[:2])
            return typical_size(data[1] * volume(kernel[2:])) > MOST_CHEAP_TERMS * op.groups
    return isinstance(op, AttentionOp | ControlOp)


def _readers(
    results: Iterable[SSAValue], given: Collection[SSAValue]
) -> dict[SSAValue, set[Operation]]:
    """Who reads each value, if the results are computed from the inputs and the `given` values."""
    readers, pending = defaultdict[SSAValue, set[Operation]](set), list(results)
    while pending:
        if (value := pending.pop()) not in given and isinstance(op := value.owner, Operation):
            for source in element_sources(op):
                if source not in readers:
                    pending.append(source)
                readers[source].add(op)
    return dict(readers)


def _moved_downstream(
    costly: Collection[SSAValue],
    keepable: Sequence[SSAValue],
    readers: dict[SSAValue, set[Operation]],
) -> set[SSAValue]:
    """A value gives way to its only reader's result, if that is no larger.

    So a product stays fused with its bias and activation, and two that are added are kept as one.
    """
    kept, allowed = set(costly), set(keepable)
    for value in keepable:
        if value in kept:
            size = typical_bytes(value)
            match [result for op in readers.get(value, ()) for result in op.results]:
                case [result] if result in allowed and typical_bytes(result) <= size:
                    kept.remove(value)
                    kept.add(result)
    return kept
