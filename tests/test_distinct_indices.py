"""A gather's gradient has a reduction unless its indices cannot repeat."""

import numpy as np
import pytest

import tenon
from support.backends import every_backend
from tenon.dialects.dtypes import I32
from tenon.dialects.selecting import take_along, top_k
from tenon.dialects.tenon.binary import ModOp
from tenon.dialects.tenon.indexing import GatherNDOp
from tenon.dialects.tenon.selection import NonZeroOp
from tenon.formats.onnx_import.converters.selection import coordinates

SHAPE = (4, 5, 3)
KEYS = np.random.default_rng(0).standard_normal(SHAPE, np.float32)
LABELS = np.array([1, -4, 1, -1])


def best(keys, axis):
    return top_k(keys, 2, axis)[1]


def at(x, *columns):
    """`x[columns]`."""
    dims = sum(columns[1:], columns[0]).dims
    parts = [column.broadcast_to(dims).unsqueeze(-1) for column in columns]
    return x.apply(GatherNDOp, x.builder.concat(parts, len(dims)))


def masked(x, mask):
    rows = x.builder.concat([row.unsqueeze(0) for row in coordinates(mask)], 0)
    return x.apply(GatherNDOp, rows.transpose([1, 0]))


def batch(x):
    return x.builder.iota(x.dims[0])


def plane(keys):
    return keys.sum([2])


def constant(x, *values):
    return x.builder.constant(np.array(values))


def digits(x, number, base):
    return at(x, number / base, number.apply(ModOp, base))


DISTINCT = {
    "labels": lambda x, keys, labels: take_along(plane(x), labels.unsqueeze(1).cast(I32), 1),
    "labels of a part": lambda x, keys, labels: take_along(x, labels.unsqueeze(1, 2), 1),
    "labels by position": lambda x, keys, labels: at(x, batch(x), labels),
    "top k": lambda x, keys, labels: take_along(x, best(keys, 1), 1),
    "top k, turned": lambda x, keys, labels: take_along(
        x, best(keys.transpose([0, 2, 1]), 2).transpose([0, 2, 1]), 1
    ),
    "top tokens": lambda x, keys, labels: take_along(
        x, best(plane(keys), 1).unsqueeze(2).broadcast_to([x.dims[0], 2, 3]), 1
    ),
    "top tokens by position": lambda x, keys, labels: at(
        x, batch(x).unsqueeze(1), best(plane(keys), 1)
    ),
    "top columns": lambda x, keys, labels: x.gather(best(keys.sum([0, 2]), 0).flip(0), 1),
    "masked rows": lambda x, keys, labels: x.gather((labels > -2).apply(NonZeroOp), 0),
    "mask": lambda x, keys, labels: masked(x, keys > 0),
    "mask by columns": lambda x, keys, labels: at(x, *coordinates(plane(keys) > 0)),
}
REPEATING = {
    "plain labels": lambda x, keys, labels: x.gather(labels, 1),
    "two names": lambda x, keys, labels: at(x, constant(x, -4, 0), constant(x, 1)),
    "top k of another axis": lambda x, keys, labels: take_along(x, best(keys, 2), 1),
    "top k of each row": lambda x, keys, labels: x.gather(best(plane(keys), 1), 1),
    "top k, flattened": lambda x, keys, labels: x.gather(best(keys, 1).reshape([x.dims[0] * 6]), 1),
    "one position, many times": lambda x, keys, labels: x.gather(batch(x).slice(0, 1, 3, 0), 0),
    "labels across": lambda x, keys, labels: at(x, batch(x).unsqueeze(1), labels),
    "part of a mask": lambda x, keys, labels: at(x, *coordinates(keys > 0)[:2]),
    "digits of one number": lambda x, keys, labels: digits(
        x, labels.sum() + 5, labels.full_like(3)
    ),
    "digits in two bases": lambda x, keys, labels: digits(x, batch(x) + 1, batch(x) + 1),
}


def gradient_of(name):
    inputs = dict.fromkeys(["x", "keys"], ("float32", ["n", *SHAPE[1:]]))
    function = (DISTINCT | REPEATING)[name]
    module = tenon.trace(lambda *xs: {"y": function(*xs)}, inputs | {"labels": ("int64", ["n"])})
    return module, tenon.grad(module, "x")


@pytest.mark.parametrize("name", DISTINCT | REPEATING)
def test_sums_only_what_may_repeat(name):
    assert ("reduction = add" in str(gradient_of(name)[1])) == (name in REPEATING)


@every_backend
@pytest.mark.parametrize("name", DISTINCT | REPEATING)
def test_gradient_is_the_transpose(name, backend):
    module, gradient = gradient_of(name)
    forward, feed = tenon.compile(module, "numpy"), {"keys": KEYS, "labels": LABELS}
    units = np.eye(KEYS.size, dtype=np.float32).reshape(-1, *SHAPE)
    columns = np.stack([forward(x=unit, **feed)["y"] for unit in units])
    cotangent = np.random.default_rng(1).standard_normal(columns.shape[1:], np.float32)
    actual = tenon.compile(gradient, backend)(x=KEYS, grad_y=cotangent, **feed)["grad_x"]
    expected = np.tensordot(columns, cotangent, cotangent.ndim).reshape(SHAPE)
    np.testing.assert_allclose(actual, expected, atol=1e-5)
