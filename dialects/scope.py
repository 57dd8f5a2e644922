"""The dim names of one function: which are taken, and which tensor each can be read from."""

from itertools import count

from xdsl.dialects.builtin import TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.dims import Dim, is_named, names_in, symbol, symbol_name
from tenon.dialects.dims.expr import complexity
from tenon.dialects.errors import TenonError
from tenon.dialects.types import DimsAttr, dims_of

MAX_TYPE_COMPLEXITY = 400
"""A longer expression gets a name, so that expressions cannot grow from op to op without end."""


def fits_a_type(dim: Dim) -> bool:
    return isinstance(dim, int) or (is_named(dim) and complexity(dim) <= MAX_TYPE_COMPLEXITY)


class DimScope:
    def __init__(self, in_order: bool = False) -> None:
        self._in_order = in_order
        """Whether each new tensor comes after those before it, which spares searches."""
        self._taken: set[str] | None = None
        self._counter = count()
        self._given: dict[Dim, str] = {}
        self._indexed: set[Block] = set()
        self._starts: dict[str, Operation | None] = {}
        """For a new name, an op before which no tensor has it."""
        self._witnesses: dict[tuple[Block, str], SSAValue] = {}

    def name(self, dim: Dim, point: InsertPoint) -> Dim:
        """`dim` if a type can state it, or else a name for it that is new to the function."""
        if fits_a_type(dim):
            return dim
        if dim not in self._given:
            if self._taken is None:
                self._taken = names_used(_enclosing_points(point)[0].block)
            names = (f"u{number}" for number in self._counter)
            self._given[dim] = next(name for name in names if name not in self._taken)
            following = point.insert_before
            self._starts[self._given[dim]] = following.prev_op if following else point.block.last_op
        elif not self._in_order:
            # The new tensor may come before the witness that was found for this name.
            self._starts.pop(self._given[dim], None)
            self._witnesses.pop((point.block, self._given[dim]), None)
        return symbol(self._given[dim])

    def witness(self, name: str, point: InsertPoint) -> tuple[SSAValue, int]:
        """The first tensor before `point` that has an axis of this name, and the axis."""
        dim = symbol(name)
        for place in _enclosing_points(point):
            if place.block not in self._indexed:
                self._index(place.block)
            value = self._witnesses.get((place.block, name))
            if value is None or not _is_live(value) or value.owner is place.insert_before:
                value = _first_with(dim, place, self._starts.get(name))
            if value is not None:
                self._witnesses[place.block, name] = value
                return value, dims_of(value).index(dim)
        raise TenonError(f"the dim {name!r} is not the size of any tensor's axis")

    def _index(self, block: Block) -> None:
        """Finds all witnesses in one walk, so that many names cost no more than one."""
        self._indexed.add(block)
        for value in (*block.args, *(result for op in block.ops for result in op.results)):
            if isinstance(encoding := getattr(value.type, "encoding", None), DimsAttr):
                for name in filter(None, map(symbol_name, filter(None, encoding.data))):
                    self._witnesses.setdefault((block, name), value)


def _enclosing_points(point: InsertPoint) -> list[InsertPoint]:
    """`point`, and its place in each block around it, from the function's own block inward."""
    points = [point]
    while (op := points[-1].block.parent_op()) and op.parent and not isinstance(op, FuncOp):
        points.append(InsertPoint.before(op))
    return points[::-1]


def _is_live(value: SSAValue) -> bool:
    assert isinstance(value, OpResult | BlockArgument)
    if isinstance(value, OpResult) and value.op.parent is None:
        return False
    siblings = value.op.results if isinstance(value, OpResult) else value.block.args
    return value.index < len(siblings) and siblings[value.index] is value


def _first_with(dim: Dim, point: InsertPoint, start: Operation | None) -> SSAValue | None:
    def find(values: tuple[SSAValue, ...]) -> SSAValue | None:
        for value in values:
            encoding = getattr(value.type, "encoding", None)
            if isinstance(encoding, DimsAttr) and dim in encoding.data:
                return value
        return None

    found = find(point.block.args)
    op = start if start is not None and start.parent is point.block else point.block.first_op
    while found is None and op is not None and op is not point.insert_before:
        found, op = find(tuple(op.results)), op.next_op
    return found


def names_used(block: Block) -> set[str]:
    values: list[SSAValue] = [arg for inner in block.walk_blocks() for arg in inner.args]
    values += (result for op in block.walk() for result in op.results)
    tensors = (value for value in values if isinstance(value.type, TensorType))
    return {name for tensor in tensors for name in names_in(*dims_of(tensor))}
