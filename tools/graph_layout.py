"""Places the nodes of a graph on a grid, so that no edge runs through a node."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from typing import NamedTuple, TypeVar

NodeT = TypeVar("NodeT", bound=Hashable)

LONGEST_EDGE = 14
"""In rows. Drawing the longer ones too would make a gradient hundreds of columns wide."""


class Cell(NamedTuple):
    row: int
    column: int


def lay_out(sources: Mapping[NodeT, Sequence[NodeT]]) -> dict[NodeT, Cell]:
    """`sources` lists what each node reads, in topological order.

    An edge runs down its source's column, which stays empty as far as the row above its reader.
    """
    readers = defaultdict(list)
    rows: dict[NodeT, int] = {}
    for node, inputs in sources.items():
        rows[node] = max((rows[source] + 1 for source in inputs), default=0)
        for source in inputs:
            readers[source].append(node)
    # Then each node moves down to its first reader, so that side branches stay short.
    for node in reversed(list(sources)):
        rows[node] = min((rows[reader] - 1 for reader in readers[node]), default=rows[node])
    cells: dict[NodeT, Cell] = {}
    free_from: dict[int, int] = defaultdict(int)
    for node in sorted(sources, key=rows.__getitem__):
        row = rows[node]
        above = sorted(cells[s].column for s in sources[node] if row - rows[s] <= LONGEST_EDGE)
        column = next((c for c in above if free_from[c] <= row), None)
        if column is None:
            column = next(c for c in count() if free_from[c] <= row)
        drawn = (rows[reader] for reader in readers[node] if rows[reader] - row <= LONGEST_EDGE)
        free_from[column] = max(drawn, default=row + 1)
        cells[node] = Cell(row, column)
    return cells
