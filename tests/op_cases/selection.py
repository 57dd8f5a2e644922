import numpy as np

from support.cases import Input, booleans, case, floats, integers
from tenon.dialects.dims import minimum
from tenon.dialects.selecting import arg_max, top_k
from tenon.dialects.tenon.selection import NonZeroOp


def leading(x, k, axis, largest=True):
    keys = np.where(np.isnan(x), np.inf, x).astype(np.float64)
    indices = np.argsort(-keys if largest else keys, axis, stable=True).take(range(k), axis)
    return np.take_along_axis(x, indices, axis), indices


def tied(*dims):
    choices = [-np.inf, -1, 0, 1, np.inf, np.nan]
    return Input(dims, "float32", lambda rng, shape, sizes: rng.choice(choices, shape))


LENGTHS = ({"n": 9}, {"n": 4}, {"n": 16}, {"n": 1}, {"n": 0}, {"n": 33})

case("top_k", lambda x: top_k(x, 3, 0), lambda x: leading(x, 3, 0), floats(5, "n"))
case(
    "top_k_of_a_long_vector",
    lambda x: top_k(x, 70, 0, largest=False),
    lambda x: leading(x, 70, 0, largest=False),
    tied(300),
)
case(
    "top_k_of_what_there_is",
    lambda x: top_k(x, minimum(x.dims[1], 5), 1),
    lambda x: leading(x, min(x.shape[1], 5), 1),
    tied(2, "n"),
    sizes=LENGTHS,
)
case(
    "top_k_past_the_limit_of_the_layer",
    lambda x: top_k(x, 4000, 0),
    lambda x: leading(x, 4000, 0),
    integers(4100, low=-500, high=500),
    sizes=[{}],
)
case(
    "sort",
    lambda x: top_k(x, x.dims[1], 1, largest=False),
    lambda x: leading(x, x.shape[1], 1, largest=False),
    tied(3, "n"),
    sizes=LENGTHS,
)
case("arg_max", lambda x: arg_max(x, 1), lambda x: leading(x, 1, 1)[1], tied("n", "m", 2))
case("nonzero", lambda mask: mask.apply(NonZeroOp), np.flatnonzero, booleans("n"), sizes=LENGTHS)
