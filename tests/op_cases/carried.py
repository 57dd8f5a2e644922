"""Types and ranks that TensorRT lacks, and arithmetic that it has no layer for."""

import numpy as np

from support.cases import Input, case, fixed, floats, integers
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.bits import BitwiseOp
from tenon.dialects.tenon.normalization import SoftmaxOp

ONE_SIZE = [{"n": 3}]


def every(dtype, *dims):
    """From the whole range of the type."""
    limits = np.iinfo(dtype)
    return Input(
        dims, dtype, lambda rng, shape, _: rng.integers(limits.min, limits.max, shape, dtype)
    )


case(
    "narrow_integers_wrap",
    lambda a, b: ((a * b - a).maximum(b).sum([1]), (a + b).cast(np.dtype("uint16")), a < b),
    lambda a, b: (np.maximum(a * b - a, b).sum(1, "int8"), (a + b).astype("uint16"), a < b),
    every("int8", "n", 7),
    every("int8", 7),
)
case(
    "bytes_in_and_out",
    lambda x: (x + 200).transpose([1, 0]),
    lambda x: (x + 200).T,
    every("uint8", "n", 2),
)
case(
    "ui64",
    lambda a, b: (a / b, a.apply(ModOp, b), a.minimum(b), a < b, a.cast(np.dtype("float32"))),
    lambda a, b: (a // b, a % b, np.minimum(a, b), a < b, a.astype("float32")),
    every("uint64", 9, 1),
    fixed([1, 3, 2**40 + 1, 2**63 + 5, 2**64 - 1], "uint64"),
    sizes=ONE_SIZE,
)
case(
    "bits_of_ui64",
    lambda a, b: [
        a.apply(BitwiseOp, b, kind=kind) for kind in ("xor", "shift_left", "shift_right")
    ],
    lambda a, b: (a ^ b, a << b, a >> b),
    every("uint64", 9, 1),
    fixed([0, 1, 40, 63], "uint64"),
    sizes=ONE_SIZE,
)
case(
    "integer_power",
    lambda x, y: (x**y, x**3),
    lambda x, y: ([[0, 1, 9, -(3**13)], [-1, 1, 1, -1], [0, 1, 4, 2**13]], x**3),
    fixed([[-3], [-1], [2]], "int32"),
    fixed([-1, 0, 2, 13], "int32"),
    sizes=ONE_SIZE,
)
case(
    "integer_matmul",
    lambda a, b: a @ b,
    np.matmul,
    integers(2, "n", "m", low=-(2**29), high=2**29),
    integers("m", 3, low=-(2**29), high=2**29),
)
case(
    "matmul_of_bytes_in_runs",
    lambda a, b: a.cast(np.dtype("int32")) @ b.cast(np.dtype("int32")),
    lambda a, b: a.astype("int32") @ b.astype("int32"),
    integers("n", 701, low=250, high=256, dtype="uint8"),
    integers(701, 3, low=250, high=256, dtype="uint8"),
)
case(
    "float_remainder_is_exact",
    lambda x, y: x.apply(ModOp, y),
    np.mod,
    fixed([[1e30], [-7.5], [0.25], [6], [np.inf], [np.nan]], "float32"),
    fixed([3, -0.7, 0], "float32"),
    sizes=ONE_SIZE,
)

MANY = (2, 1, 2, 3, 2, 2, 1, 2, 2, 2, 2)
ORDER = (9, 0, 7, 2, 10, 4, 1, 8, 3, 6, 5, 11)
case(
    "transpose_through_twelve_axes",
    lambda x: x.reshape([*MANY, x.dims[1]]).transpose(ORDER).reshape(x.dims),
    lambda x: x.reshape([*MANY, x.shape[1]]).transpose(ORDER).reshape(x.shape),
    floats(768, "n"),
    sizes=[{"n": 2}, {"n": 0}],
)
case(
    "nine_axes_in_and_out",
    lambda x, y: ((x * y).slice(3, 1, 2), (x + 1).sum([0, 4])),
    lambda x, y: ((x * y)[:, :, :, 1:3], (x + 1).sum((0, 4))),
    floats("n", 1, 2, 3, 2, 1, 1, 2, 1),
    floats(2, 1, 3),
)
case(
    "softmax_of_a_vector",
    lambda x: x.apply(SoftmaxOp, axis=0),
    lambda x: np.exp(x) / np.exp(x).sum(),
    floats("m"),
)
