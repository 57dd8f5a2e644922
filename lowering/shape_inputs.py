"""Decides which dims the host computes for an engine.

TensorRT works out every shape before it launches a kernel. So a size that is read from a tensor
reaches it as a shape input from the host, and if an engine computes that tensor, the engine ends.
"""

from collections.abc import Iterable, Iterator, Sequence

from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.base import TensorOp, inputs_of
from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, Read, Symbol, at_most, leaves, substitute
from tenon.dialects.dtypes import BOOL, F32, INDICES
from tenon.dialects.tenon.constants import MAX_TRACKED_ELEMENTS, DimsOp, constant_of, elements_of
from tenon.dialects.trt.layer import TRT_DTYPES, U8, LayerOp, fits_a_layer
from tenon.dialects.types import dims_of, dtype_of, spec_of, static_shape, volume
from tenon.transforms.editing import erase_dead

ON_HOST = "tenon.host"
"""On an op that no engine computes: the reason."""
SHAPE_LAYER = "trt.shape_layer"
"""On a layer that computes a shape from other shapes."""
_SHAPE_DTYPES = INDICES | {BOOL, F32}
_MAX_SHAPE_LAYERS = 128


def is_shape_input(op: object) -> bool:
    return isinstance(op, DimsOp) and ON_HOST in op.attributes


def _keep_in_the_engines(value: SSAValue) -> bool:
    """Marks the layers that compute the value, if they read only shapes and constants."""
    layers, seen, pending = list[Operation](), set[SSAValue](), [value]
    while pending:
        if (value := pending.pop()) in seen or constant_of(value) is not None:
            continue
        seen.add(value)
        if isinstance(op := value.owner, DimsOp):
            pending += (source for read, source in _reads(op) if read.kind == "element")
        elif isinstance(op, LayerOp) and _computes_a_shape(op) and len(seen) <= _MAX_SHAPE_LAYERS:
            layers.append(op)
            pending += op.operands
        else:
            return False
    for layer in layers:
        layer.attributes[SHAPE_LAYER] = UnitAttr()
    return True


def _computes_a_shape(op: LayerOp) -> bool:
    is_fixed = all(constant_of(setting) is not None for setting in shape_operands(op))
    return op.COMPUTES_SHAPES and is_fixed and all(map(_is_small, (*op.operands, *op.results)))


def _is_small(value: SSAValue) -> bool:
    shape = static_shape(dims_of(value))
    fits = shape is not None and len(shape) < 2 and at_most(volume(shape), MAX_TRACKED_ELEMENTS)
    return fits and dtype_of(value) in _SHAPE_DTYPES


def _reads(op: DimsOp) -> Iterator[tuple[Read, SSAValue]]:
    for leaf in dict.fromkeys(leaf for value in op.values for leaf in leaves(value)):
        assert isinstance(leaf, Read)
        assert isinstance(leaf.source, int)
        yield leaf, op.operands[leaf.source]


def shape_operands(op: Operation) -> list[SSAValue]:
    positions = op.SHAPE_OPERANDS if isinstance(op, LayerOp) else ()
    return [operand for i, operand in enumerate(op.operands) if i in positions]


def add_shape_inputs(block: Block) -> None:
    made: dict[tuple[SSAValue, bool], SSAValue] = {}
    for outer in list(block.ops):
        for op in list(outer.walk()) if isinstance(outer, LayerOp) else ():
            for position, old in enumerate(tuple(op.operands)):
                is_shape = isinstance(op, LayerOp) and position in op.SHAPE_OPERANDS
                if not isinstance(op, DimsOp) and (is_shape or isinstance(old.owner, DimsOp)):
                    new = made.get((old, is_shape)) or _for_engine(old, is_shape, op, outer)
                    if new is not old:
                        op.operands[position] = new
                    if op is outer:
                        made[old, is_shape] = new
    erase_dead(list(block.walk()))


def _for_engine(value: SSAValue, is_shape: bool, user: Operation, outer: Operation) -> SSAValue:
    """A stand-in for a small integer tensor, in which the host supplies what TensorRT cannot."""

    def is_foreign(kind: str, source: SSAValue) -> bool:
        if kind == "dim":
            return not fits_a_layer(spec_of(source), TRT_DTYPES | {U8})
        return is_shape and not outer.is_ancestor(source.owner) and not _keep_in_the_engines(source)

    values = _entries(value)
    sources = {
        leaf: leaf.source
        for entry in values
        for leaf in leaves(entry)
        if isinstance(leaf, Read) and isinstance(leaf.source, SSAValue)
    }
    foreign = [read for read, source in sources.items() if is_foreign(read.kind, source)]
    if not foreign:
        return value
    host, inside = (TensorBuilder(InsertPoint.before(place)) for place in (outer, user))
    host.location = inside.location = user.location
    shape, dtype = static_shape(dims_of(value)), dtype_of(value)
    # The host cannot wait for the size of a layer's result without ending that layer's engine.
    late = {
        s for read, s in sources.items() if read not in foreign and isinstance(s.owner, LayerOp)
    }
    if not late or late <= _ancestors(sources[read] for read in foreign):
        return _mark(host.dims(values, shape, dtype).value)
    supplied = _mark(host.dims([read.as_dim() for read in foreign]).value)
    places: dict[Symbol | Read, Dim] = {
        read: Read("element", supplied, i).as_dim() for i, read in enumerate(foreign)
    }
    return inside.dims([substitute(entry, places.get) for entry in values], shape, dtype).value


def _ancestors(values: Iterable[SSAValue]) -> set[SSAValue]:
    """The values, and all that they are computed from."""
    found, pending = set(), list(values)
    while pending:
        if (value := pending.pop()) not in found:
            found.add(value)
            pending += inputs_of(value.owner) if isinstance(value.owner, Operation) else ()
    return found


def _entries(value: SSAValue) -> Sequence[Dim]:
    """The elements as reads of tensors, and not as the names that those sizes go by."""
    if not isinstance(op := value.owner, DimsOp):
        return elements_of(value) or ()
    reads: dict[Symbol | Read, Dim] = {
        read: Read(read.kind, source, read.index).as_dim() for read, source in _reads(op)
    }
    return [substitute(entry, reads.get) for entry in op.values]


def _mark(value: SSAValue) -> SSAValue:
    assert isinstance(value.owner, TensorOp)
    value.owner.attributes[ON_HOST] = StringAttr("a shape input")
    return value
