"""Calling a module on the tensors of a trace."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tenon
from support.two_layers import W1, W2, X, mlp, mlp_gradients, run
from tenon.dialects.dims import floor_div

ROWS = {"rows": ("float64", ["n", 4])}


def test_weights_and_inner_tensors_keep_their_names():
    def with_loss(rows):
        y = tenon.call(mlp(), x=rows)["y"]
        return {"total": (y * y).sum()}

    module = tenon.grad(tenon.trace(with_loss, ROWS), wrt=["rows", "w1", "h", "y"])
    actual, expected = run(module, rows=X), mlp_gradients(X)
    assert_allclose(actual["grad_rows"], expected["x"])
    for name in ("w1", "h", "y"):
        assert_allclose(actual[f"grad_{name}"], expected[name])


def test_two_calls_share_weights_and_number_their_tensors():
    model = mlp()

    def twice(rows):
        return {"total": tenon.call(model, x=rows)["loss"] + tenon.call(model, x=-rows / 2)["loss"]}

    module = tenon.trace(twice, ROWS)
    assert sorted(tenon.weights(module)) == ["w1", "w2"]
    actual = run(tenon.grad(module, wrt=["w2", "h", "h_2"]), rows=X)
    first, second = mlp_gradients(X), mlp_gradients(-X / 2)
    assert_allclose(actual["grad_w2"], first["w2"] + second["w2"])
    assert_allclose(actual["grad_h"], first["h"])
    assert_allclose(actual["grad_h_2"], second["h"])


def test_a_tensor_takes_the_place_of_a_weight():
    module = tenon.trace(lambda w: tenon.call(mlp(), x=X, w2=w), {"w": ("float64", [8, 2])})
    assert list(tenon.weights(module)) == ["w1"]
    assert_allclose(run(module, w=3 * W2)["y"], np.tanh(X @ W1) @ W2 * 3)


def test_conditions_outlast_the_ops_that_stated_them():
    def in_threes(x):
        return {"y": x.reshape([floor_div(x.dims[0], 3), 3]).reshape(x.dims)}

    inner = tenon.optimize(tenon.trace(in_threes, {"x": ("float64", ["m"])}))
    outer = tenon.trace(lambda v: tenon.call(inner, x=v), {"v": ("float64", ["n"])})
    assert_allclose(run(outer, v=np.ones(6))["y"], np.ones(6))
    with pytest.raises(tenon.TenonError, match="n = 4"):
        run(outer, v=np.ones(4))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda rows: {"xx": rows}, "no input or weight is named 'xx'; did you mean 'x'"),
        (lambda rows: {"w1": rows}, "missing input 'x'"),
        (lambda rows: {"x": rows, "w1": rows}, r"the weight 'w1' is f64\[4, 8\], not f64\[n, 4\]"),
        (lambda rows: {"x": rows.sum([1])}, r"takes f64\[batch, 4\], and is given f64\[n\]"),
        (lambda rows: {"x": rows.slice(1, 0, 3)}, r"takes f64\[batch, 4\], and is given f64\[n, 3"),
        (lambda rows: {"x": X}, "for arrays use tenon.compile"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(tenon.TenonError, match=message):
        tenon.trace(lambda rows: tenon.call(mlp(), arguments(rows)), ROWS)
