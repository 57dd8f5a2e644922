"""Products that need not wait for the trip before become one product outside the loop.

In the gradient of an LSTM, that leaves one product to each trip back in place of three.
"""

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.control_flow import stack_rows
from tenon.dialects.tenon.binary import AddOp
from tenon.dialects.tenon.constants import elements_of
from tenon.dialects.tenon.control import LoopOp
from tenon.dialects.tenon.indexing import GatherOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import dims_of, rank_of, typical_bytes, volume
from tenon.transforms.editing import erase_dead, redirect
from tenon.transforms.speed.weights import is_fixed, restated

_MOST_GROWTH = 8
"""New stacks take at most this many times the memory of those that the loop reads and writes."""


def batch_loop_products(function: FuncOp) -> None:
    """Leaves idle values for canonicalization. TensorRT limits the stacks of inner loops."""
    builder = TensorBuilder(InsertPoint.at_end(function.body.block))
    for op in list(function.body.ops):
        if isinstance(op, LoopOp) and not op.conditional and not op.has_uneven_trips:
            _Batching(op, builder).run()


class _Batching:
    def __init__(self, loop: LoopOp, builder: TensorBuilder) -> None:
        self.loop, self.builder = loop, builder
        reads = (op.result for op in loop.body.ops if isinstance(op, GatherOp))
        rows = {*filter(self._row_read, reads), *loop.rows}
        self.spare_bytes = _MOST_GROWTH * sum(map(typical_bytes, rows))

    def run(self) -> None:
        products = [op for op in self.loop.body.ops if isinstance(op, MatMulOp)]
        for op in filter(self._applies_one_matrix, products):
            if read := self._row_read(op.lhs):
                self._multiply_before(op, read)
            elif op.result.has_one_use() and op.result in self.loop.rows:
                self._multiply_after(op)
        for position, op in self._summed_products():
            self._sum_after(position, op)

    def _row_read(self, value: SSAValue) -> GatherOp | None:
        """The op that takes the value from a stack with one row for each trip."""
        loop, op = self.loop, value.owner
        if not isinstance(op, GatherOp) or op.indices is not loop.body.block.args[0]:
            return None
        is_whole = (dims_of(op.data)[op.axis],) == elements_of(loop.count)
        return op if is_whole and not loop.is_ancestor(op.data.owner) else None

    def _affords(self, rows: Sequence[SSAValue]) -> bool:
        if (cost := sum(map(typical_bytes, rows))) > self.spare_bytes:
            return False
        self.spare_bytes -= cost
        return True

    def _applies_one_matrix(self, op: MatMulOp) -> bool:
        """Whether the product of a stack of its left operands is the stack of its results."""
        matrix = self.builder[op.rhs]
        is_steady = not self.loop.is_ancestor(op.rhs.owner) or is_fixed(matrix)
        return is_steady and matrix.rank == 2 and not op.transpose_lhs

    def _on_all_rows(self, op: MatMulOp, stack: Tensor) -> Tensor:
        self.builder.location, matrix = op.location, self.builder[op.rhs]
        matrix = restated(matrix) if self.loop.is_ancestor(op.rhs.owner) else matrix
        return stack.apply(MatMulOp, matrix, transpose_rhs=op.transpose_rhs)

    def _multiply_before(self, op: MatMulOp, read: GatherOp) -> None:
        builder = self.builder
        if read.axis < rank_of(op.lhs) and self._affords(op.results):
            builder.move_before(self.loop)
            stack = self._on_all_rows(op, builder[read.data])
            builder.move_before(op)
            redirect(op, [stack.gather(builder[read.indices], read.axis).value], builder)

    def _multiply_after(self, op: MatMulOp) -> None:
        if stacks := self._stacks_after_loop([op.lhs]):
            self._stack_of(op.result).replace_all_uses_with(self._on_all_rows(op, *stacks).value)

    def _summed_products(self) -> list[tuple[int, MatMulOp]]:
        """The terms `a.T @ b` of each carried value that only gathers a sum, after its position."""
        found = []
        for position, (total, updated) in enumerate(
            zip(self.loop.carried, self.loop.updated, strict=True)
        ):
            terms, pending = [], [updated]
            while pending:
                if (term := pending.pop()).has_one_use() and dims_of(term) == dims_of(total):
                    terms.append(term)
                    pending += term.owner.operands if isinstance(term.owner, AddOp) else ()
            if total in terms and len(dims_of(total)) == 2:
                ops = (term.owner for term in terms if self.loop.is_ancestor(term.owner))
                products = (op for op in ops if isinstance(op, MatMulOp) and op.transpose_lhs)
                found += [(position, op) for op in products if not op.transpose_rhs]
        return found

    def _sum_after(self, position: int, op: MatMulOp) -> None:
        """The trips join the contraction."""
        if not (stacks := self._stacks_after_loop(op.operands)):
            return
        self.builder.location, final = op.location, self.builder[self.loop.results[position]]
        lhs, rhs = (stack.reshape([volume(stack.dims[:-1]), stack.dims[-1]]) for stack in stacks)
        total = (final + lhs.apply(MatMulOp, rhs, transpose_lhs=True)).value
        final.value.replace_uses_with_if(total, lambda use: use.operation is not total.owner)
        add = op.result.get_user_of_unique_use()
        assert isinstance(add, AddOp)
        add.result.replace_all_uses_with(add.lhs if add.rhs is op.result else add.rhs)
        erase_dead([add])

    def _stacks_after_loop(self, rows: Sequence[SSAValue]) -> list[Tensor]:
        """Leaves the builder there. Gives nothing if the stacks would take too much memory."""
        loop, builder = self.loop, self.builder
        new = [row for row in dict.fromkeys(rows) if not (self._row_read(row) or row in loop.rows)]
        if not self._affords(new):
            return []
        stack_rows(loop, new, builder.scope)
        builder.point = InsertPoint.after(loop)
        return [
            builder[read.data].move_axis(read.axis, 0) if read else builder[self._stack_of(row)]
            for row, read in zip(rows, map(self._row_read, rows), strict=True)
        ]

    def _stack_of(self, row: SSAValue) -> SSAValue:
        return self.loop.results[len(self.loop.carried) + self.loop.rows.index(row)]
