"""Calls, ranges and their errors, which are the same on every back end."""

import logging

import numpy as np
import pytest

import tenon
from support.backends import every_backend
from support.compare import assert_outputs
from support.ir import parse, to_text
from support.small_models import W1, W2, mlp, mlp_output, rows, stored_case
from tenon.runtime.backends import gpu_problem, say_once


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@every_backend
def test_takes_any_size_when_no_range_is_given(backend):
    run = tenon.compile(mlp(), backend)
    for count in (0, 3, 1, 40, 0, 3):
        assert_close(run(x=rows(count))["y"], mlp_output(rows(count)))


@every_backend
def test_takes_lists_and_strided_arrays(backend):
    run, x = tenon.compile(mlp(), backend), rows(6)
    for given in (x.tolist(), np.asfortranarray(x), np.repeat(x, 2, axis=1)[:, ::2]):
        assert_close(run({"x": given})["y"], mlp_output(x))


@every_backend
def test_outputs_are_the_callers_own(backend):
    def outputs(x):
        return {"same": x, "a": (twice := x + x), "b": twice, "one": x.builder.constant(W1)}

    run, x = tenon.compile(tenon.trace(outputs, {"x": ("float32", [6, 4])}), backend), rows(6)
    for _ in range(5):
        results = run(x=x)
        for name, expected in {"same": rows(6), "a": 2 * x, "b": 2 * x, "one": W1}.items():
            assert_close(results[name], expected)
            results[name].fill(7)


@every_backend
@pytest.mark.parametrize("count", [1, 6])
def test_outputs_are_row_major(backend, count):
    def outputs(x):
        return {"reversed": (-x).slice(0, count - 1, count, -1), "turned": (x + x).move_axis(0, 1)}

    module = tenon.trace(outputs, {"x": ("float32", [count, 4])})
    for result in tenon.compile(module, backend)(x=rows(count)).values():
        assert result.flags.c_contiguous
        assert min(result.strides) > 0


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        ({"z": rows(2)}, "no input is named 'z'; the model has 'x'"),
        ({}, "missing input 'x'"),
        ({"x": rows(2).astype(float)}, r"input 'x' holds f64, but the model takes f32\[batch, 4\]"),
        ({"x": rows(2)[:, :3]}, r"input 'x' has the shape \[2, 3\]"),
        ({"x": rows(2)[0]}, r"input 'x' has the shape \[4\]"),
        ({"x": [[1], [2, 3]]}, "input 'x' cannot be read as an array"),
        ({"x": None}, "input 'x' holds object"),
        ({"x": rows(9)}, "batch = 9, outside the range 1 to 8"),
        (rows(2), "expected a dict of inputs by name"),
    ],
)
@every_backend
def test_a_bad_call_is_refused_by_name(backend, feed, message):
    run = tenon.compile(mlp(), backend, dims={"batch": (1, 4, 8)})
    with pytest.raises(tenon.TenonError, match=message):
        run(feed)
    assert_close(run(x=rows(8))["y"], mlp_output(rows(8)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "cuda"}, "no back end is named 'cuda'"),
        ({"dims": {"bach": (1, 2, 3)}}, "did you mean 'batch'"),
        ({"dims": {"batch": (4, 2, 3)}}, "min <= opt <= max"),
        ({"dims": {"batch": (1, 2.5, 3)}}, "whole numbers"),
        ({"dims": [1, 2, 3]}, "dims must be a dict"),
        ({"examples": {"x": rows(1)}}, "examples must be a list"),
        ({"dims": {"batch": 2}, "examples": [{"x": rows(3)}]}, "batch = 3, outside the range"),
        ({"precision": "f8"}, "f8"),
        ({"device": "cuda:0"}, "the number of a GPU"),
        ({"backend": "tensorrt", "device": 99}, "needs a usable GPU"),
        ({"swappable": ["w3"]}, "no weight is named 'w3'"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, message):
    with pytest.raises(tenon.TenonError, match=message):
        tenon.compile(mlp(), **{"backend": "numpy", **options})


@every_backend
def test_examples_span_the_ranges(backend):
    run = tenon.compile(mlp(), backend, examples=[{"x": rows(5)}, {"x": rows(2)}])
    assert_close(run(x=rows(3))["y"], mlp_output(rows(3)))
    with pytest.raises(tenon.TenonError, match="batch = 6, outside the range 2 to 5"):
        run(x=rows(6))


@every_backend
def test_a_broken_condition_names_the_sizes(backend):
    module = tenon.trace(lambda x: {"y": x.reshape([-1, 3]) + 1}, {"x": ("float32", ["n"])})
    run = tenon.compile(module, backend)
    with pytest.raises(tenon.TenonError, match="the inputs have n = 7"):
        run(x=np.ones(7, np.float32))
    assert [run(x=np.ones(n, np.float32))["y"].shape for n in (3, 30)] == [(1, 3), (10, 3)]


@every_backend
def test_an_index_out_of_range_is_an_error(backend):
    module, feeds, outputs = stored_case("gather_runtime_negative_indices")
    run = tenon.compile(module, backend)
    bad = {name: a + 1000 if a.dtype.kind == "i" else a for name, a in feeds[0].items()}
    for _ in range(4):
        with pytest.raises(tenon.TenonError, match=r"range|bounds"):
            run(bad)
        assert_outputs(run(feeds[0]), outputs[0])


@every_backend
def test_weights_are_swapped_all_or_none(backend):
    run, x = tenon.compile(mlp(), backend, swappable=True), rows(3)
    for step in range(5):
        run.set_weights({"w2": (new := W2 + step)})
        new.fill(0)
        assert_close(run(x=x)["y"], mlp_output(x, w2=W2 + step))
    with pytest.raises(tenon.TenonError, match=r"weight 'w2' has the shape \[2, 32\]"):
        run.set_weights({"w1": 0 * W1, "w2": W2.T})
    assert_close(run(x=x)["y"], mlp_output(x, w2=W2 + 4))


def test_only_swappable_weights_can_be_set():
    run = tenon.compile(tenon.grad(mlp(), "w1", "y"), "numpy", swappable=["w1"])
    assert list(run.signature.inputs) == ["x", "grad_y"]
    with pytest.raises(tenon.TenonError, match=r"swappable=\['w2'\]"):
        run.set_weights({"w2": W2})


@pytest.mark.builder
def test_an_unnamed_size_is_named_after_its_input():
    module = parse("""
        func.func @main(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
          %y = arith.addf %x, %x : tensor<?x3xf32>
          func.return %y : tensor<?x3xf32>
        }""")
    before = to_text(module)
    assert tenon.build(module, dims={"x_0": (1, 2, 4)}).fallback_ops == []
    assert to_text(module) == before


@pytest.mark.parametrize("backend", ["numpy", "trt-sim"])
def test_require_full_refuses_a_host_op(backend):
    module = tenon.trace(lambda x: {"y": x * x}, {"x": ("float64", [2])})
    with pytest.raises(tenon.TenonError, match=r"tenon\.mul"):
        tenon.compile(module, backend, require_full=True)


def test_auto_says_once_which_back_end_it_took(caplog):
    say_once.cache_clear()
    with caplog.at_level(logging.WARNING, "tenon"):
        backends = {tenon.compile(mlp()).backend for _ in range(2)}
    (message,) = caplog.messages
    assert backends == {"numpy" if gpu_problem() else "tensorrt"}
    assert ("on NumPy" if gpu_problem() else "on TensorRT") in message


def test_reads_torch_tensors_on_the_cpu():
    torch = pytest.importorskip("torch")
    module = tenon.trace(lambda x: {"y": x + x}, {"x": ("bfloat16", [2])})
    x = torch.tensor([1.5, -2], dtype=torch.bfloat16, requires_grad=True)
    assert tenon.compile(module, "numpy")(x=x)["y"].tolist() == [3, -4]
