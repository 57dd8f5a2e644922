"""The modes of differentiation, and what `wrt` and `of` may name."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tenon
from support.cases import all_cases
from support.compare import assert_outputs
from support.two_layers import W1, W2, X, mlp, mlp_gradients, run
from tenon.dialects.functions import entry_function, input_names, output_names
from tenon.dialects.tenon.control import LoopOp
from tenon.dialects.tenon.unary import FloorOp

EXPECTED = mlp_gradients(X)
SLOPE = 1 - np.tanh(X @ W1) ** 2
PER_SAMPLE = np.einsum("ih,bh,ho->boi", W1, SLOPE, W2)
"""The Jacobian of each row of `y` with respect to its row of `x`."""
DIRECTION = np.random.default_rng(5).standard_normal(X.shape)

backends = pytest.mark.parametrize(
    "backend", ["numpy", "trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)]
)


def names(module):
    return input_names(entry_function(module)), output_names(entry_function(module))


def of_vector(function):
    return tenon.trace(lambda x: {"y": function(x)}, {"x": ("float64", ["n"])})


@pytest.mark.parametrize(
    ("wrt", "found"),
    [
        ("x", ["x"]),
        (["h", "w1", "a", "y"], ["h", "w1", "a", "y"]),
        ("*", ["w1", "w2"]),
        (["w[2-9]", "x", "w2"], ["w2", "x"]),
    ],
)
def test_wrt_names_inputs_weights_patterns_and_inner_tensors(wrt, found):
    actual = run(tenon.grad(mlp(), wrt, of="loss"), x=X)
    assert list(actual) == ["y", "loss", *(f"grad_{name}" for name in found)]
    assert_outputs(actual, {f"grad_{name}": EXPECTED[name] for name in found})


def test_cotangents_of_several_tensors_add_up():
    actual = run(tenon.grad(mlp(), "x", of=["loss", "h"]), x=X, grad_h=EXPECTED["h"])
    assert_allclose(actual["grad_x"], 2 * EXPECTED["x"])


def test_any_order_with_numbered_names():
    module, x = of_vector(lambda x: (x**5).sum()), np.array([0.0, -1.5, 2.0])
    for of in ("y", "grad_x", "grad_x_2", "grad_x_3"):
        module = tenon.grad(module, "x", of)
    inputs, outputs = names(module)
    assert inputs == ["x", "grad_grad_x", "grad_grad_x_2", "grad_grad_x_3"]
    assert outputs == ["y", "grad_x", "grad_x_2", "grad_x_3", "grad_x_4"]
    actual = run(module, **dict.fromkeys(inputs, np.ones(3)) | {"x": x})
    assert_allclose(
        [actual[name] for name in outputs[1:]], [5 * x**4, 20 * x**3, 60 * x**2, 120 * x]
    )


def test_weights_can_be_named_in_a_second_gradient():
    slopes = tenon.grad(mlp(), "x", of="loss")
    actual = run(tenon.grad(slopes, "w1", of="grad_x"), x=X, grad_grad_x=DIRECTION)["grad_w1"]
    above, below = (mlp_gradients(X + step * DIRECTION)["w1"] for step in (1e-6, -1e-6))
    assert_allclose(actual, (above - below) / 2e-6, rtol=1e-5)


def test_a_derivative_that_is_zero_everywhere():
    steps = tenon.grad(of_vector(lambda x: x.apply(FloorOp).sum()), "x")
    assert_allclose(run(steps, x=[0.5, 2])["grad_x"], [0, 0])
    linear = tenon.grad(tenon.grad(of_vector(lambda x: x.sum()), "x"), "x", of="grad_x")
    assert_allclose(run(linear, x=[0.5, 2], grad_grad_x=[1, 1])["grad_x_2"], [0, 0])


@backends
def test_jvp_and_hvp(backend):
    module = tenon.hvp(tenon.jvp(mlp(np.float32), "x", of="y"), "x", of="loss")
    assert names(module) == (["x", "tangent_x", "tangent_x_2"], ["y", "loss", "tangent_y", "hvp_x"])
    feed = dict(zip(names(module)[0], np.float32([X, DIRECTION, DIRECTION]), strict=True))
    above, below = (mlp_gradients(X + step * DIRECTION)["x"] for step in (1e-6, -1e-6))
    expected = {
        "tangent_y": np.einsum("boi,bi->bo", PER_SAMPLE, DIRECTION),
        "hvp_x": (above - below) / 2e-6,
    }
    assert_outputs(tenon.compile(module, backend)(feed), expected, atol=1e-4)


def test_jvp_is_the_transpose_of_grad_for_every_op():
    rng = np.random.default_rng(0)
    for case in all_cases():
        if not (case.differentiable and case.float_inputs):
            continue
        module, feed, wrt = case.module("float64"), case.feeds("float64")[0], case.float_inputs
        tangents = {f"tangent_{name}": rng.random(feed[name].shape) for name in wrt}
        pushed = run(tenon.jvp(module, wrt, "y0"), **feed, **tangents)["tangent_y0"]
        seed = {"grad_y0": rng.random(pushed.shape)} if pushed.ndim else {}
        pulled = run(tenon.grad(module, wrt, "y0"), **feed, **seed)
        expected = sum(np.vdot(pulled[f"grad_{name}"], tangents[f"tangent_{name}"]) for name in wrt)
        assert_allclose(
            np.sum(pushed * seed.get("grad_y0", 1)), expected, atol=1e-9, err_msg=case.name
        )


@backends
@pytest.mark.parametrize("mode", ["forward", "reverse"])
@pytest.mark.parametrize("rows", [3, 1, 0])
def test_jacobians(backend, mode, rows):
    module = tenon.jacobian(mlp(np.float32), ["x", "w2"], of="y", mode=mode)
    module = tenon.jacobian(module, "x", of="y", mode=mode, batch_dims=1)
    expected = {
        "jacobian_x": np.einsum("boi,bc->boci", PER_SAMPLE[:rows], np.eye(rows)),
        "jacobian_w2": np.einsum("bh,op->bohp", np.tanh(X[:rows] @ W1), np.eye(2)),
        "jacobian_x_2": PER_SAMPLE[:rows],
    }
    assert_outputs(tenon.compile(module, backend)(x=np.float32(X[:rows])), expected)


def test_a_hessian_is_the_jacobian_of_a_gradient():
    slopes = tenon.grad(of_vector(lambda x: x.reduce("prod")), "x")
    hessian = run(tenon.jacobian(slopes, "x", of="grad_x"), x=[2, 0, 5])["jacobian_x"]
    assert_allclose(hessian, [[0, 5, 0], [5, 0, 2], [0, 2, 0]])


def test_the_mode_with_fewer_passes_is_chosen():
    def spread(few, many):
        return {"wide": few.sum() * many, "narrow": few * many.sum()}

    module = tenon.trace(spread, {"few": ("float32", [2]), "many": ("float32", ["n"])})
    for wrt, of, loops in (("few", "wide", 0), ("many", "narrow", 0), ("many", "wide", 1)):
        assert sum(isinstance(op, LoopOp) for op in tenon.jacobian(module, wrt, of).walk()) == loops


@pytest.mark.builder
@pytest.mark.parametrize("mode", ["forward", "reverse"])
def test_jacobians_build(mode):
    module = tenon.jacobian(mlp(np.float32), ["x", "w1"], of="y", mode=mode)
    plan = tenon.build(module, {"batch": (1, 4, 8)})
    assert (len(plan.engines), plan.fallback_ops) == (1, [])


def test_stop_gradient():
    stopped = tenon.grad(tenon.stop_gradient(mlp(), at="h"), ["w2", "x"], of="loss")
    assert_outputs(run(stopped, x=X), {"grad_w2": EXPECTED["w2"], "grad_x": 0 * X})
    traced = tenon.grad(of_vector(lambda x: (x * tenon.stop_gradient(x)).sum()), "x")
    assert_allclose(run(traced, x=[3, 4])["grad_x"], [3, 4])


def test_the_backward_graph_is_lean():
    def counts(wrt):
        ops = entry_function(tenon.optimize(tenon.grad(mlp(), wrt, of="loss"))).body.ops
        return Counter(op.name for op in ops)

    assert [counts(wrt)["tenon.matmul"] for wrt in ("w2", "x", "*", ["x", "*"])] == [3, 4, 5, 6]
    assert counts(["x", "*"])["tenon.tanh"] == 1


@pytest.mark.parametrize(
    "folder", sorted((Path(__file__).parent / "cases").glob("grad_*")), ids=lambda path: path.name
)
@backends
def test_stored_gradients(folder, backend):
    stored = [
        (dict(np.load(path)), np.load(folder / path.name.replace("in_", "grad_")))
        for path in sorted(folder.glob("in_*.npz"))
    ]
    module = tenon.grad(tenon.load(folder / "model.onnxtxt"), list(stored[0][1]), of="loss")
    compiled = tenon.compile(module, backend, require_full=True)
    for feed, gradients in stored:
        assert_outputs(compiled(feed), {f"grad_{name}": gradients[name] for name in gradients})


def lookup(table, rows, unused):
    return {"picked": table.gather(rows, 0), "total": table.sum() + unused.full_like(1).sum()}


LOOKUP = {"table": ("float32", [4]), "rows": ("int64", [2]), "unused": ("float32", ["n"])}


@pytest.mark.parametrize(
    ("mode", "arguments", "message"),
    [
        (tenon.grad, ("tabel", "total"), "is named 'tabel'; did you mean 'table'"),
        (tenon.grad, ("table", "totl"), "is named 'totl'; did you mean 'total'"),
        (tenon.grad, ("rows", "picked"), "'rows' holds i64, and only floats have derivatives"),
        (
            tenon.jvp,
            ("unused", "total"),
            "'total' does not depend on 'unused'; it depends on 'table'",
        ),
        (tenon.hvp, ("table",), "say which output to differentiate with of=: picked, total"),
        (tenon.grad, ([], "total"), "wrt is empty"),
        (tenon.grad, (0, "total"), "tensors are given by name, not as 0"),
        (tenon.jacobian, ("table", ["total", "picked"]), "a Jacobian is of one tensor"),
        (tenon.stop_gradient, (), "say with at= which tensors"),
    ],
)
def test_errors(mode, arguments, message):
    with pytest.raises(tenon.TenonError, match=message):
        mode(tenon.trace(lookup, LOOKUP), *arguments)


def test_jacobian_options_are_checked():
    with pytest.raises(
        tenon.TenonError, match=r"'w1' is f64\[4, 8\], which does not share 1 batch"
    ):
        tenon.jacobian(mlp(), "w1", "y", batch_dims=1)
    with pytest.raises(tenon.TenonError, match="no mode is named 'backward'"):
        tenon.jacobian(mlp(), "x", "y", mode="backward")
