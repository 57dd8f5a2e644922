import numpy as np

from support.cases import case, fixed, floats, indices
from tenon.dialects.tenon.indexing import GatherElementsOp, GatherNDOp, ScatterNDOp

case(
    "gather",
    lambda x, i: x.gather(i, 1),
    lambda x, i: x[:, i],
    floats(2, "m", 3),
    indices("n", 2, into="m"),
)
case(
    "gather_elements",
    lambda x, i: x.apply(GatherElementsOp, i, axis=1),
    lambda x, i: np.take_along_axis(x, i, 1),
    floats("n", "m"),
    indices("n", 4, into="m"),
)
case(
    "gather_nd",
    lambda x, i: x.apply(GatherNDOp, i),
    lambda x, i: x[i[:, 0], i[:, 1]],
    floats("m", "m", 2),
    indices("n", 2, into="m"),
)
case(
    "gather_nd_to_scalar",
    lambda x, i: x.apply(GatherNDOp, i),
    lambda x, i: x[0, -1],
    floats("m", 4),
    fixed([0, -1]),
)


def overwritten(x, positions, updates):
    result = x.copy()
    result[positions[:, 0]] = updates
    return result


case(
    "scatter_nd",
    lambda x, i, updates: x.apply(ScatterNDOp, i, updates),
    overwritten,
    floats(4, "m"),
    fixed([[2], [-1]]),
    floats(2, "m"),
)


def scatter_case(name, reduction, data, index, updates, **options):
    """`index` is an input, or else a constant."""

    def reference(x, values, positions=index):
        result, positions = x.copy(), np.asarray(positions)
        ScatterNDOp.REDUCTIONS[reduction].at(result, tuple(np.moveaxis(positions, -1, 0)), values)
        return result

    def build(x, values, positions=None):
        positions = positions or x.builder.constant(index)
        return x.apply(ScatterNDOp, positions, values, reduction=reduction)

    inputs = [data, updates] if isinstance(index, list) else [data, updates, index]
    case(f"scatter_{reduction}_{name}", build, reference, *inputs, **options)


scatter_case("rows", "add", floats("m", 2), indices("n", 3, 1, into="m"), floats("n", 3, 2))
scatter_case("few_rows", "add", floats(3, "m"), indices("n", 1, into=3), floats("n", "m"))
scatter_case("few_updates", "add", floats("m", "m"), indices(4, 2, into="m"), floats(4))
scatter_case("constant", "add", floats(4, "n"), [[3], [0], [-1], [3], [1], [1]], floats(6, "n"))
for kind in ("mul", "min", "max"):
    scatter_case("rows", kind, floats("m", 2), indices("n", 1, into="m"), floats("n", 2))


def expanded_rows(x, rows, updates):
    wide = rows.unsqueeze(1, 2).broadcast_to(updates.dims)
    summed = x.apply(ScatterNDOp, wide.as_index_tuples(0), updates, reduction="add")
    return summed.apply(GatherElementsOp, wide, axis=0)


def expanded_rows_reference(x, rows, updates):
    np.add.at(x := x.copy(), rows, updates)
    return x[rows]


case(
    "expanded_row_indices",
    expanded_rows,
    expanded_rows_reference,
    floats("m", 2, 3),
    indices("n", into="m"),
    floats("n", 2, 3),
)
