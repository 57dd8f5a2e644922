"""Random nests of branches and loops against plain Python, and what has no gradient."""

import pytest

import tenon
from support.compare import assert_gradient, assert_outputs
from support.control_programs import expected_output, random_feeds, random_module
from tenon.dialects.control_flow import MAX_LOOP_DEPTH, loop
from tenon.dialects.dtypes import I64

DEPTH = 2
X = {"x": ("float32", ["n"])}


@pytest.mark.parametrize("backend", ["trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("seed", range(8))
def test_values_and_gradients(seed, backend):
    module = tenon.grad(random_module(seed, DEPTH), wrt=["x", "h"], of="y")
    reference, lowered = tenon.compile(module, "numpy"), tenon.compile(module, backend)
    for feed in random_feeds():
        outputs = reference(feed, grad_y=feed["h"])
        assert_outputs(outputs, expected_output(seed, DEPTH, feed))
        assert_outputs(lowered(feed, grad_y=feed["h"]), outputs)


@pytest.mark.parametrize("seed", range(8))
def test_gradients_against_finite_differences(seed):
    assert_gradient(random_module(seed, DEPTH, "float64"), random_feeds("float64"), ["x", "h"], "y")


@pytest.mark.builder
@pytest.mark.parametrize("seed", [6, 10, 12])
def test_nests_that_the_builder_finds_hard(seed):
    module = tenon.grad(random_module(seed, DEPTH), wrt=["x", "h"], of="y")
    plan = tenon.build(module, dims=dict.fromkeys("nm", (1, 3, 5)), require_full=True)
    assert len(plan.engines) == 1


@pytest.mark.builder
def test_an_inner_loop_that_reads_nothing_of_the_outer_builds():
    def nest(x):
        def inner():
            return loop(length(x), [x], lambda counter, h: [h * x.gather(counter, 0)])[0]

        return {"y": loop(length(x), [x], lambda counter, h: [h * inner()])[0]}

    assert not tenon.build(tenon.trace(nest, X), dims={"n": (1, 3, 5)}).fallback_ops


def length(x):
    return x.builder.scalar(x.dims[0], I64)


def test_a_shape_that_changes_has_no_gradient():
    def doubling(x):
        return {"y": loop(length(x), [x], lambda counter, h: [h.builder.concat([h, h], 0)])[0]}

    with pytest.raises(tenon.TenonError, match="a carried shape changes"):
        tenon.grad(tenon.trace(doubling, X), wrt=["x"], of="y")


def test_loops_nest_only_to_a_limit():
    def nest(depth, x):
        return loop(length(x), [x], lambda counter, h: nest(depth - 1, h)) if depth else [x * x]

    with pytest.raises(tenon.TenonError, match=f"more than {MAX_LOOP_DEPTH} deep"):
        tenon.trace(lambda x: {"y": nest(MAX_LOOP_DEPTH + 1, x)[0]}, X)


@pytest.mark.builder
def test_the_host_drives_a_nest_that_would_crash_the_builder():
    def nest(x):
        def stacking(counter, h):
            return [loop(length(x), [h], lambda counter, g: [g * g, g])[1].sum([0])]

        return {"y": loop(length(x), [x], lambda counter, h: loop(length(x), [h], stacking))[0]}

    plan = tenon.build(tenon.trace(nest, X), dims={"n": (1, 3, 5)})
    assert list(plan.fallback_ops) == ["tenon.loop"]
