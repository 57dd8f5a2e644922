"""Random nests of branches and loops, each as a traced function and as plain Python."""

import random
from types import SimpleNamespace

import numpy as np

import tenon
from tenon.dialects.control_flow import branch, loop
from tenon.dialects.dtypes import BOOL, I64
from tenon.dialects.tenon.unary import TanhOp


def _python_loop(count, carried, body, conditional=False, reverse=False):
    rows = []
    for counter in range(count)[:: -1 if reverse else 1]:
        if conditional and not carried[0]:
            break
        results = body(counter, *carried)
        carried = results[: len(carried)]
        rows.insert(0 if reverse else len(rows), results[len(carried) :])
    return [*carried, *map(np.array, zip(*rows, strict=True))]


PYTHON = SimpleNamespace(
    branch=lambda condition, on_true, on_false: on_true() if condition else on_false(),
    loop=_python_loop,
    tanh=np.tanh,
    row=lambda x, counter: x[counter],
    size=len,
    true=lambda like: True,
    total=lambda rows: rows.sum(0),
)
TRACED = SimpleNamespace(
    branch=branch,
    loop=loop,
    tanh=lambda x: x.apply(TanhOp),
    row=lambda x, counter: x.gather(counter, 0),
    size=lambda x: x.builder.scalar(x.dims[0], I64),
    true=lambda like: like.builder.scalar(True, BOOL),
    total=lambda rows: rows.sum([0]),
)


def _vector(ops, seed, depth, x, known):
    """A vector computed from the matrix `x` and the `known` vectors."""
    rng = random.Random(seed)
    a, b = rng.choice(known), rng.choice(known[-2:])
    first, second = rng.random(), rng.random()

    def inner(seed, *more):
        return _vector(ops, seed, depth - 1, x, [*known, *more])

    if depth == 0:
        return rng.choice([lambda: b, lambda: ops.tanh(a * b), lambda: ops.tanh(a) - b * 0.5])()
    match rng.choice(["data", "sizes", "carry", "stack", "until", "chain"]):
        case "data" | "sizes" as kind:
            condition = b.sum() > 0.1 if kind == "data" else ops.size(x) > 2
            p, q = ops.branch(condition, lambda: [inner(first), a], lambda: [b, inner(second)])
            return p + ops.tanh(q)
        case "carry":

            def swap(counter, p, q):
                return [q, inner(first, p, ops.row(x, counter))]

            p, q = ops.loop(ops.size(x), [a, b], swap, reverse=second < 0.5)
            return p * 0.5 + q
        case "stack":

            def stack(counter, p):
                return [inner(first, ops.row(x, counter), p), p]

            last, rows = ops.loop(ops.size(x), [b], stack, reverse=second < 0.5)
            return last + ops.total(rows * x)
        case "until":

            def until(counter, goes_on, p):
                return [p.sum() > -0.5, inner(first, p) * 0.9]

            return ops.loop(ops.size(x), [ops.true(x), b], until, conditional=True)[1]
    return inner(second, inner(first))


def _program(ops, seed, depth, x, h):
    vector = _vector(ops, seed, depth, x, [ops.total(x), h])
    return vector * h + ops.total(x)


def random_module(seed, depth, dtype="float32", dims=("n", "m")):
    inputs = {"x": (dtype, dims), "h": (dtype, dims[1:])}
    return tenon.trace(lambda x, h: {"y": _program(TRACED, seed, depth, x, h)}, inputs)


def random_feeds(dtype="float32"):
    rng = np.random.default_rng(0)
    return [
        {
            "x": rng.uniform(-1, 1, dims).astype(dtype),
            "h": rng.uniform(-1, 1, dims[1]).astype(dtype),
        }
        for dims in [(3, 2), (1, 4)]
    ]


def expected_output(seed, depth, feed):
    return {"y": _program(PYTHON, seed, depth, **feed)}
