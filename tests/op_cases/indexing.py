import numpy as np

from support.cases import case, fixed, floats, indices
from tenon.dialects.tenon.indexing import GatherElementsOp, GatherNDOp, ScatterNDOp

# The gradient of a gather is a scatter that adds.
SUMS_ON_HOST = {"on_host": ["tenon.scatter_nd"]}

case(
    "gather",
    lambda x, i: x.gather(i, 1),
    lambda x, i: x[:, i],
    floats(2, "m", 3),
    indices("n", 2, into="m"),
    **SUMS_ON_HOST,
)
case(
    "gather_elements",
    lambda x, i: x.apply(GatherElementsOp, i, axis=1),
    lambda x, i: np.take_along_axis(x, i, 1),
    floats("n", "m"),
    indices("n", 4, into="m"),
    **SUMS_ON_HOST,
)
case(
    "gather_nd",
    lambda x, i: x.apply(GatherNDOp, i),
    lambda x, i: x[i[:, 0], i[:, 1]],
    floats("m", "m", 2),
    indices("n", 2, into="m"),
    **SUMS_ON_HOST,
)
case(
    "gather_nd_to_scalar",
    lambda x, i: x.apply(GatherNDOp, i),
    lambda x, i: x[0, -1],
    floats("m", 4),
    fixed([0, -1]),
    **SUMS_ON_HOST,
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
