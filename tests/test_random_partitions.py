"""Random graphs that mix layers, host ops, carried types and sizes that depend on values."""

import random

import numpy as np
import pytest

import tenon
from support.compare import assert_outputs
from tenon.dialects.control_flow import branch, loop
from tenon.dialects.dims import clamp, minimum
from tenon.dialects.dtypes import F32, F64, I64
from tenon.dialects.selecting import top_k
from tenon.dialects.tenon.selection import NonZeroOp


def count_positive(x):
    return (x > 0).cast(I64).sum().elements[0]


def through(dtype):
    return lambda x, y: (x.cast(I64).cast(np.dtype(dtype)) * 3).flip(0).cast(F32) / 64


def through_nine_axes(x, y):
    spread = x.reshape([x.dims[0], *[1] * 7, 2]) + x.builder.constant([[0], [1]], F32)
    return spread.sum(range(1, 8))


def repeated(x, y):
    trips = x.builder.scalar(minimum(y.dims[0], 3), I64)
    return loop(trips, [x], lambda counter, state: [state.flip(0) - x])[0]


STEPS = [
    lambda x, y: x + y.sum([0]),
    lambda x, y: (x.cast(F64) * 0.5).cast(F32),
    lambda x, y: x.gather((x.sum([1]) > 0).apply(NonZeroOp), 0),
    lambda x, y: x.slice(0, 0, clamp(count_positive(y), 0, x.dims[0])),
    lambda x, y: x.builder.concat([x, y], 0),
    lambda x, y: x.pad(0, 1, clamp(count_positive(y), 0, 3), 1),
    lambda x, y: top_k(x, minimum(x.dims[0], 3), 0)[0],
    lambda x, y: x.sum([0]).broadcast_to(y.dims),
    lambda x, y: x.transpose([1, 0]).reshape(x.dims),
    lambda x, y: x * x.builder.scalar(y.dims[0], F32),
    lambda x, y: branch(y.sum() > 0, lambda: [x + 1], lambda: [x.flip(0)])[0],
    *map(through, ("int8", "uint8", "uint16")),
    through_nine_axes,
    repeated,
]
"""Each takes two matrices of two columns, and gives one. All are exact, so no comparison flips."""


def random_model(seed):
    rng = random.Random(seed)

    def build(*inputs):
        pool = list(inputs)
        for _ in range(rng.randint(2, 6)):
            pool.append(rng.choice(STEPS)(rng.choice(pool[-2:]), rng.choice(pool)))
        return {"y": pool[-1], "other": rng.choice(pool)}

    return tenon.trace(build, {"a": ("float32", ["n", 2]), "b": ("float32", ["m", 2])})


def random_feeds(seed):
    rng = np.random.default_rng(seed)
    return [
        {
            name: rng.integers(-4, 5, (rows, 2)).astype(F32)
            for name, rows in zip("ab", sizes, strict=True)
        }
        for sizes in ((4, 3), (1, 5), (0, 2), (3, 0))
    ]


@pytest.mark.parametrize("seed", range(25))
def test_partitioning_keeps_the_values(seed):
    module = random_model(seed)
    simulated, reference = (tenon.compile(module, backend) for backend in ("trt-sim", "numpy"))
    for feed in random_feeds(seed):
        assert_outputs(simulated(feed), reference(feed))


@pytest.mark.builder
@pytest.mark.parametrize("backend", ["trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("seed", range(25, 30))
def test_the_engines_build(seed, backend):
    module, feeds = random_model(seed), random_feeds(seed)
    run, reference = (
        tenon.build(module, examples=feeds).load(backend),
        tenon.compile(module, "numpy"),
    )
    for feed in feeds:
        assert_outputs(run(feed), reference(feed))
