"""Ops in and next to branches and loops, where TensorRT's builder has its faults.

The quick run takes the cases that once failed. The `models` marker takes them all.
"""

from dataclasses import replace

import numpy as np
import onnx.parser
import pytest

import tenon
from support.cases import all_cases, floats
from support.compare import assert_outputs, with_cotangent
from tenon.dialects.control_flow import branch, loop
from tenon.dialects.dtypes import FLOATS, I64
from tenon.dialects.trt.interpolating import ResizeLayer

pytestmark = pytest.mark.builder

ONCE_FAILED = {
    "broadcast_decided_at_run_time",
    "broadcast_to",
    "collapse_sum_like",
    "grid_sample_2d",
    "if_with_shapes_that_differ",
    "reduce_mean",
    "resize_cubic",
}


def as_list(results):
    return list(results) if isinstance(results, list | tuple) else [results]


def recomputed(x):
    return x * 0.25 + x * 0.75 if x.dtype in FLOATS else x


def trips(steps):
    return steps.builder.scalar(steps.dims[0], I64)


def after_a_loop(build, steps, x, *others):
    return build(*loop(trips(steps), [x], lambda _, x: [recomputed(x)]), *others)


def in_a_loop(build, steps, x, *others):
    return loop(trips(steps), [x], lambda _, x: [recomputed(x), *as_list(build(x, *others))])[1:]


def in_a_branch(build, steps, x, *others):
    sides = [lambda x=x: as_list(build(x, *others)), lambda: as_list(build(recomputed(x), *others))]
    return branch(steps.sum() > 0, *sides)


def assert_builds(module, feeds):
    reference, simulated = (tenon.compile(module, backend) for backend in ("numpy", "trt-sim"))
    for feed in feeds:
        assert_outputs(simulated(feed), reference(feed))
    return tenon.build(module, examples=feeds)


@pytest.mark.parametrize("place", [after_a_loop, in_a_loop, in_a_branch])
@pytest.mark.parametrize(
    "case",
    [
        pytest.param(
            case, id=case.name, marks=[pytest.mark.models] * (case.name not in ONCE_FAILED)
        )
        for case in all_cases()
        if case.inputs and case.differentiable and case.inputs[0].dtype is None
    ],
)
def test_a_case_and_its_gradient_build(case, place):
    placed = replace(
        case,
        build=lambda *tensors: place(case.build, *tensors),
        inputs=[floats("trips"), *case.inputs],
        sizes=[{**sizes, "trips": 2 + i} for i, sizes in enumerate(case.sizes)],
    )
    module, feeds = placed.module(), placed.feeds()
    plan = assert_builds(module, feeds)
    if case.name in ONCE_FAILED:
        assert plan.fallback_ops == []
    run = tenon.compile(module, "numpy")
    seeded = [with_cotangent(feed, "y0", run(feed)["y0"]) for feed in feeds]
    assert_builds(tenon.grad(module, placed.float_inputs[1:], "y0"), seeded)


def load(graph):
    return tenon.load(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21]> {graph}'))


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize("length", [20, "n"])
def test_a_tiny_recurrent_cell_before_a_resize(length):
    module = load(f"""
        g (float[{length}, 1, 4] x, float[1, 16, 4] w, float[1, 16, 4] r) => (float[?, ?, ?, ?] y)
        <float[4] scales = {{1, 1, 1, 2}}> {{
            h = LSTM<hidden_size = 4>(x, w, r)
            turned = Transpose<perm = [1, 2, 3, 0]>(h)
            y = Resize(turned, , scales)
        }}""")
    weights = {"w": noise(1, 16, 4), "r": noise(1, 16, 4)}
    feeds = [{"x": noise(n, 1, 4), **weights} for n in ([20, 2] if length == "n" else [20])]
    plan = assert_builds(module, feeds)
    assert any(isinstance(op, ResizeLayer) for op in plan.module.walk()) == (length != "n")


MASKED_LOOP = """
    g (float[n] x, bool runs) => (float[?] y) <int64 trips = {3}, float zero = {0}> {
        positive = Greater(x, zero)
        kept = Compress(x, positive)
        y = Loop<body = step (int64 i, bool flag, float[?] v) => (bool goes_on, float[?] next) {
            goes_on = Identity(flag)
            %s
        }>(trips, runs, kept)
    }"""
MASKED_FEEDS = [
    {"x": np.abs(noise(3)), "runs": np.array(True)},
    {"x": np.abs(noise(9)), "runs": np.array(False)},
]


def test_a_loop_carries_a_size_that_depends_on_data():
    body = "dims = Shape(v)  f = Cast<to = 1>(i)  g = Expand(f, dims)  next = Add(g, v)"
    assert assert_builds(load(MASKED_LOOP % body), MASKED_FEEDS).fallback_ops == []


def test_a_host_loop_takes_its_ranges_from_an_example_that_runs_it():
    body = "wide = Cast<to = 11>(v)  e = Sin(wide)  f = Cast<to = 1>(e)  next = Add(f, kept)"
    assert "tenon.loop" in assert_builds(load(MASKED_LOOP % body), MASKED_FEEDS).fallback_ops
