"""xDSL copies all of an op's operands to change one, so changing each in turn is quadratic."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from xdsl.dialects.func import ReturnOp
from xdsl.ir import Operation, SSAValue

from tenon.dialects.base import TensorOp
from tenon.dialects.tenon.movement import IdentityOp

_WIDE = 64


@contextmanager
def parked_operands(ops: Iterable[Operation]) -> Iterator[Callable[[Operation], None]]:
    """Hands each operand of the wide ones among `ops` to a stand-in, which is in no block.

    An op gets back what its stand-ins then read when it is passed to the yielded function,
    or else at the end.
    """
    stand_ins: dict[Operation, list[IdentityOp]] = {}
    for op in ops:
        if len(op.operands) > _WIDE and isinstance(op, TensorOp | ReturnOp):
            stand_ins[op] = [IdentityOp.create(operands=[value]) for value in op.operands]
            op.set_operands(())

    def restore(op: Operation) -> None:
        if (readers := stand_ins.pop(op, None)) is not None:
            op.set_operands([reader.operands[0] for reader in readers])
            for reader in readers:
                reader.drop_all_references()

    try:
        yield restore
    finally:
        for op in list(stand_ins):
            restore(op)


def parked_readers(values: Iterable[SSAValue]) -> AbstractContextManager[object]:
    return parked_operands({use.operation: None for value in values for use in value.uses})


def move_readers(old: SSAValue, new: SSAValue) -> None:
    move_all_readers([old], [new])


def move_all_readers(old: Sequence[SSAValue], new: Sequence[SSAValue]) -> None:
    with parked_readers(old):
        for before, after in zip(old, new, strict=True):
            before.replace_all_uses_with(after)
