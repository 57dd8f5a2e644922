"""What can be proved of the elements of an integer tensor, from the layers that compute it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeGuard

from xdsl.ir import Block, Operation, SSAValue

from tenon.dialects.dims import Dim, Shape, at_most, bounds, floor_div, is_named, maximum, minimum
from tenon.dialects.dims.expr import complexity
from tenon.dialects.dtypes import FLOATS, extremes
from tenon.dialects.scope import MAX_TYPE_COMPLEXITY
from tenon.dialects.tenon.constants import DimsOp, constant_of, elements_of
from tenon.dialects.tenon.control import NO_LIMIT, AnyLoopOp
from tenon.dialects.trt.arithmetic import CumulativeLayer, ReduceLayer
from tenon.dialects.trt.boundary import ConvertOp
from tenon.dialects.trt.indexing import GatherLayer, GuardLayer, ScatterLayer
from tenon.dialects.trt.movement import ConcatenationLayer, FillLayer, ShuffleLayer, SliceLayer
from tenon.dialects.trt.pointwise import CastLayer, ElementwiseLayer, SelectLayer
from tenon.dialects.trt.selection import TopKLayer
from tenon.dialects.types import dims_of, dtype_of, volume

MAX_VISITED = 64


class Range(NamedTuple):
    """Both ends are included."""

    low: Dim
    high: Dim

    def is_within(self, low: Dim, high: Dim) -> bool:
        return at_most(low, self.low) and at_most(self.high, high)

    def numbers(self) -> tuple[int, int]:
        return bounds(self.low)[0], bounds(self.high)[1]


def value_range(value: SSAValue) -> Range:
    return _Analysis().of(value)


def _hull(ranges: Iterable[Range]) -> Range:
    lows, highs = zip(*ranges, strict=True)
    return Range(minimum(*lows), maximum(*highs))


class _Analysis:
    def __init__(self) -> None:
        self._found: dict[SSAValue, Range] = {}

    def of(self, value: SSAValue) -> Range:
        if value not in self._found:
            whole = self._found[value] = Range(*map(int, extremes(dtype_of(value))))
            if len(self._found) < MAX_VISITED:
                owner = value.owner
                found = (
                    self._of_result(owner, value)
                    if isinstance(owner, Operation)
                    else _of_argument(owner, value)
                )
                # A range that passes the type's own means that the layer may overflow.
                if found and Range(*found.numbers()).is_within(*whole):
                    self._found[value] = found
        return self._found[value]

    def _of_result(self, op: Operation, value: SSAValue) -> Range | None:
        if (array := constant_of(value)) is not None:
            return Range(int(array.min()), int(array.max())) if array.size else Range(0, 0)
        match op:
            case DimsOp() if all(map(is_named, elements := op.symbolic_elements())):
                return _of_dims(elements)
            case FillLayer() if is_named(length := dims_of(value)[0]):
                return Range(0, length - 1)
            case ShuffleLayer() | SliceLayer() | GatherLayer():
                return self.of(op.data)
            case CastLayer() | ConvertOp() if dtype_of(op.data) not in FLOATS:
                return self.of(op.data)
            case TopKLayer() if value is op.indices and is_named(length := dims_of(op.data)[-1]):
                return Range(0, length - 1)
            case ReduceLayer(kind="sum"):
                return _summed(self.of(op.data), volume(dims_of(op.data)[axis] for axis in op.axes))
            case CumulativeLayer():
                return _summed(self.of(op.data), dims_of(op.data)[op.axis])
            case GuardLayer():
                return _hull([self.of(op.indices), Range(0, 0)])
            case ConcatenationLayer():
                return _hull(map(self.of, op.parts))
            case ScatterLayer():
                return _hull(map(self.of, (op.data, op.updates)))
            case SelectLayer():
                return _hull(map(self.of, (op.on_true, op.on_false)))
            case ElementwiseLayer() if dtype_of(op.lhs) == dtype_of(value):
                return self._of_remainder(op) or _combined(op.operation, *map(self.of, op.operands))
        return None

    def _of_remainder(self, op: ElementwiseLayer) -> Range | None:
        """Recognizes `x - (x // m) * m`."""
        product = op.rhs.owner
        if op.operation == "SUB" and _is_operation(product, "PROD"):
            quotient, modulus = product.operands
            division = quotient.owner
            if _is_operation(division, "FLOOR_DIV") and tuple(division.operands) == (
                op.lhs,
                modulus,
            ):
                low, high = self.of(modulus)
                return Range(0, high - 1) if at_most(1, low) else None
        return None


def _of_dims(elements: Shape) -> Range:
    """The least of many long expressions would take a proof for each pair."""
    ranges = [Range(element, element) for element in dict.fromkeys(elements)]
    if len(ranges) > 1 and sum(complexity(each.low) for each in ranges) > MAX_TYPE_COMPLEXITY:
        ranges = [Range(*each.numbers()) for each in ranges]
    return _hull(ranges)


def _of_argument(block: Block, value: SSAValue) -> Range | None:
    """A loop that is still being built has no count yet."""
    loop = block.parent_op()
    if isinstance(loop, AnyLoopOp) and loop.operands and value is block.args[0]:
        (count,) = elements_of(loop.count) or ()
        return Range(0, count - 1 if is_named(count) else NO_LIMIT)
    return None


def _is_operation(owner: object, operation: str) -> TypeGuard[ElementwiseLayer]:
    return isinstance(owner, ElementwiseLayer) and owner.operation == operation


def _summed(terms: Range, count: Dim) -> Range | None:
    """Of at most `count` terms."""
    return Range(0, terms.high * count) if at_most(0, terms.low) and is_named(count) else None


def _combined(operation: str, lhs: Range, rhs: Range) -> Range | None:
    match operation:
        case "SUM":
            return Range(lhs.low + rhs.low, lhs.high + rhs.high)
        case "SUB":
            return Range(lhs.low - rhs.high, lhs.high - rhs.low)
        case "MIN" | "MAX":
            return Range(*map(minimum if operation == "MIN" else maximum, lhs, rhs))
        case "PROD" if at_most(0, lhs.low) and at_most(0, rhs.low):
            return Range(lhs.low * rhs.low, lhs.high * rhs.high)
        case "PROD":
            corners = [left * right for left in lhs.numbers() for right in rhs.numbers()]
            return Range(min(corners), max(corners))
        case "DIV" | "FLOOR_DIV" if at_most(0, lhs.low) and at_most(1, rhs.low):
            return Range(0, floor_div(lhs.high, rhs.low))
    return None
