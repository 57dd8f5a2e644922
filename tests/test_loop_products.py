"""Products move out of loops, and the loops give what they gave."""

import numpy as np
import pytest

import tenon
from support.backends import every_backend
from support.compare import assert_outputs
from tenon.dialects.control_flow import loop
from tenon.dialects.dtypes import I64
from tenon.dialects.functions import entry_function, input_names, output_names
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.unary import TanhOp
from tenon.optimizing import transformed
from tenon.runtime.interpreter import Interpreter
from tenon.transforms.pipeline import OptimizePass, SpeedPass

RNG = np.random.default_rng(0)
INPUTS = {"x": ("float32", ["t", "n", 4]), "w": ("float32", [4, 4]), "h": ("float32", ["n", 4])}


def scanning(step, reverse=False, axis=0, trips=None):
    def function(x, w, h):
        rows, count = x.move_axis(0, axis), x.builder.scalar(trips or x.dims[0], I64)

        def body(counter, *state):
            return step(rows.gather(counter, axis), w, *state)

        results = loop(count, [h, w * 2], body, reverse=reverse)
        return dict(zip(["y", "total", "stack"], results, strict=False))

    return tenon.trace(function, INPUTS)


def outer(lhs, rhs):
    return lhs.apply(MatMulOp, rhs, transpose_lhs=True)


def cell(row, w, h, total):
    return [(row @ w + h.apply(MatMulOp, w, transpose_rhs=True)).apply(TanhOp), total]


def summing(row, w, h, total):
    return [h + row, outer(h, h) + (total + w) + outer(row, h), h]


def wide(row, w, h, total):
    matrix = row.builder.weight("wide", RNG.standard_normal((4, 100), np.float32))
    return [h + (row @ matrix).exp().mean([1], keepdims=True), total]


def own_weight(row, w, h, total):
    return [h + row @ row.builder.weight("own", np.float32(np.tri(4))), total]


CASES = {
    "cell": (scanning(cell), [1]),
    "backwards": (scanning(cell, reverse=True), [1]),
    "batch first": (scanning(cell, axis=1), [1]),
    "time last": (scanning(cell, axis=2), [2]),
    "weight in the body": (scanning(own_weight), [0]),
    "gradient": (tenon.grad(scanning(cell), ["x", "w", "h"], "y"), [1, 1]),
    "sums": (scanning(summing), [0]),
    "sums, batch first": (scanning(summing, reverse=True, axis=1), [0]),
    "stacked product": (scanning(lambda row, w, h, m: [h * row, m, h @ w]), [0]),
    "stacked and carried": (scanning(lambda row, w, h, m: [h := h @ w, m, h]), [1]),
    "some rows only": (scanning(cell, trips=2), [2]),
    "too large to stack": (scanning(wide), [1]),
    "changing matrix": (scanning(lambda row, w, h, m: [h + row @ m, m * 0.5]), [1]),
    "sum is read": (scanning(lambda row, w, h, m: [h * m.mean(), m + outer(row, row)]), [1]),
    "sum is stacked": (scanning(lambda row, w, h, m: [h, m := m + outer(row, row), m]), [1]),
    "sum decays": (scanning(lambda row, w, h, m: [h, m * 0.5 + outer(row, row)]), [1]),
}


@pytest.mark.parametrize("name", CASES)
def test_products_left_in_each_loop(name):
    module, expected = CASES[name]
    fast = transformed(module, OptimizePass(freeze=True), SpeedPass())
    fast.verify()
    loops = [op for op in fast.walk() if op.name == "tenon.loop"]
    assert [sum(isinstance(inner, MatMulOp) for inner in op.walk()) for op in loops] == expected


def feed_for(module, trips, batch):
    shapes = {"x": (trips, batch, 4), "w": (4, 4), "h": (batch, 4), "grad_y": (batch, 4)}
    names = input_names(entry_function(module))
    return {name: RNG.standard_normal(shapes[name], np.float32) for name in names}


@every_backend
@pytest.mark.parametrize("name", CASES)
def test_values(name, backend):
    module, _ = CASES[name]
    function, run = entry_function(module), tenon.compile(module, backend, require_full=True)
    for sizes in [(5, 2), (2, 0), *[(0, 2)] * (name != "some rows only")]:
        feed = feed_for(module, *sizes)
        expected = Interpreter(module).run(function, list(feed.values()))
        assert_outputs(run(feed), dict(zip(output_names(function), expected, strict=True)))


@pytest.mark.builder
@pytest.mark.parametrize("name", ["gradient", "sums, batch first"])
def test_builds(name):
    module, _ = CASES[name]
    examples = [feed_for(module, 0, 1), feed_for(module, 9, 8)]
    assert len(tenon.build(module, examples=examples, require_full=True).engines) == 1
