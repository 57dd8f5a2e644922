"""ONNX's node cases: none is wrong, none crashes, and enough are right."""

from collections import Counter

import onnx
import pytest

from support.node_suite import node_cases, run_case

COUNTED_RELEASE = "1.24"


def assert_outcomes(target, least_right, stride=1, dynamic=False):
    cases = list(node_cases().items())[::stride]
    outcomes = {name: run_case(case, target, dynamic) for name, case in cases}
    assert {n: o.reason for n, o in outcomes.items() if o.kind in ("wrong", "crash")} == {}
    if onnx.__version__.startswith(COUNTED_RELEASE):
        assert Counter(outcome.kind for outcome in outcomes.values())["right"] >= least_right


@pytest.mark.parametrize("backend", ["numpy", "trt-sim"])
def test_interpreted(backend):
    assert_outcomes(backend, 2100)


def test_a_sample_with_named_dims():
    assert_outcomes("trt-sim", 270, stride=7, dynamic=True)


@pytest.mark.builder
def test_a_sample_builds():
    assert_outcomes("built", 70, stride=23)


@pytest.mark.builder
@pytest.mark.models
def test_all_build():
    assert_outcomes("built", 1600)


@pytest.mark.gpu
def test_on_the_real_engine():
    assert_outcomes("tensorrt", 1950)
