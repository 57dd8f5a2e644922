"""The gradient checker: it passes right rules, finds wrong ones, and is not fooled by kinks."""

import numpy as np
import pytest

import tenon
from support.cases import all_cases
from support.two_layers import X, mlp
from tenon.dialects.dtypes import I64
from tenon.dialects.tenon import unary
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.transforms import derivation
from tenon.transforms.backward import GRADIENTS

FEED = {"x": X.astype(np.float32)}


def check(function, *values):
    module = tenon.trace(lambda x: {"y": function(x)}, {"x": ("float32", ["n"])})
    return tenon.check_grad(module, {"x": list(values)})


@pytest.fixture
def wrong_rule(monkeypatch):
    def install(op_type, rule):
        find = GRADIENTS.rules_for
        monkeypatch.setattr(GRADIENTS, "rules_for", lambda t: [rule] if t is op_type else find(t))

    return install


def test_a_right_model():
    report = tenon.check_grad(mlp(np.float32), FEED)
    assert (report.wrt, report.ops, report.kinks) == (["x", "w1", "w2"], 5, [])
    assert report.error < 1e-6
    assert tenon.check_grad(mlp(np.float32), FEED, wrt="w2", of="y").ops == 1


@pytest.mark.parametrize("factor", [1.002, 0, np.nan])
def test_names_the_op_whose_rule_is_wrong(wrong_rule, factor):
    wrong_rule(unary.TanhOp, lambda step, x: step.cotangent * (1 - step.result**2) * factor)
    with pytest.raises(tenon.TenonError, match=r"rule of node 'squash' \(tenon.tanh\) disagrees"):
        tenon.check_grad(mlp(np.float32), FEED)


def test_finds_a_wrong_rule_beside_a_kink_or_behind_a_tiny_factor(wrong_rule):
    wrong_rule(unary.ReluOp, lambda step, x: step.cotangent)
    with pytest.raises(tenon.TenonError, match=r"tenon\.relu"):
        check(lambda x: x + x.apply(unary.ReluOp) * 1e-9, 0, 1, -1)


def test_finds_a_fault_between_the_rules(monkeypatch):
    add_input = derivation.Derivation.add_input
    monkeypatch.setattr(derivation.Derivation, "add_input", lambda *args: add_input(*args) * 2)
    with pytest.raises(tenon.TenonError, match="but the whole gradient has a relative error"):
        tenon.check_grad(mlp(np.float32), FEED)


@pytest.mark.parametrize(
    ("function", "op"),
    [
        (lambda x: x.apply(unary.ReluOp) - (-x).apply(unary.ReluOp), "tenon.relu"),
        (lambda x: x.apply(unary.SignOp) + x, "tenon.sign"),
        (lambda x: x.apply(unary.FloorOp) * x, "tenon.floor"),
        (lambda x: x.sqrt().sum(), "tenon.sqrt"),
        (lambda x: x.reduce("max"), "tenon.reduce"),
        (lambda x: x * tenon.stop_gradient(x), "tenon.stop_gradient"),
    ],
)
def test_kinks_are_reported_and_not_blamed(function, op):
    assert op in check(function, 0, 0.3, 2, 2, 2).kinks


def test_masked_and_flat_values_are_no_kinks():
    report = check(lambda x: (x + 1).apply(SoftmaxOp, axis=0), -np.inf, -3e38, 0.5, 2)
    assert report.kinks == []
    assert report.error < 1e-6
    assert check(lambda x: x.apply(SoftmaxOp, axis=0).sum(), 0.5, 2).kinks == []


def test_skips_integers_and_floats_that_decide_shapes():
    def first_rows(x, count, rows):
        return {"y": x.gather(rows, 0).slice(0, 0, count.cast(I64).elements[0]).exp()}

    inputs = {"x": ("float32", [3, 4]), "count": ("float32", []), "rows": ("int64", [3])}
    report = tenon.check_grad(
        tenon.trace(first_rows, inputs), FEED | {"count": 2, "rows": [2, 2, 0]}
    )
    assert report.wrt == ["x"]
    assert report.error < 1e-6


def test_no_false_alarm_on_any_op_case():
    for case in all_cases():
        if case.differentiable and case.float_inputs:
            assert tenon.check_grad(case.module(), case.feeds()[0]).wrt, case.name


def test_bad_arguments():
    with pytest.raises(tenon.TenonError, match="no input or weight is named 'h'"):
        tenon.check_grad(mlp(np.float32), FEED, wrt="h")
    with pytest.raises(tenon.TenonError, match="missing input 'x'"):
        tenon.check_grad(mlp(), {})
