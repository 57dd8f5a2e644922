"""Recognition and the speed rewrites keep values, gradients, names and weights."""

import math
import re
from collections import Counter

import numpy as np
import pytest

import tenon
from support.compare import assert_outputs
from support.ir import parse, to_text
from tenon.dialects.functions import entry_function, output_names, set_tensor_name
from tenon.dialects.tenon.constants import DataOp
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.tenon.unary import ErfOp, IsNanOp, SigmoidOp, TanhOp
from tenon.dialects.types import rank_of
from tenon.optimizing import transformed
from tenon.runtime.interpreter import Interpreter
from tenon.transforms.pipeline import OptimizePass, SpeedPass

RNG = np.random.default_rng(0)
X = RNG.standard_normal((2, 5, 4), np.float32)


def traced(function, dtype="float32", width=4):
    return tenon.trace(lambda x: {"y": function(x)}, {"x": (dtype, ["batch", "length", width])})


def as_written(module, *arrays):
    function = entry_function(module)
    return dict(zip(output_names(function), Interpreter(module).run(function, arrays), strict=True))


def op_counts(module):
    return Counter(op.name.removeprefix("tenon.") for op in module.walk())


def weight(x, name, *shape):
    return x.builder.weight(name, RNG.standard_normal(shape).astype(x.dtype))


def stored(x, value):
    """A number as the dynamo exporter and tf2onnx keep it."""
    return x.builder.weight(str(value), np.array(value, x.dtype))


def mean(x):
    return x.mean([2], keepdims=True)


def attention(x, mask, scale=lambda scores: scores * 0.5, guard=lambda weights: weights):
    scores = scale(x.exp() @ x.transpose([0, 2, 1]))
    return guard(mask(scores).apply(SoftmaxOp, axis=2)) @ x


def hidden(x):
    """The first query sees no key."""
    positions = x.builder.iota(x.dims[1])
    return ~(positions < positions.unsqueeze(1))


def blocking(x):
    return hidden(x).where(x.builder.scalar(-np.inf, x.dtype), 0)


def keras_layer_norm(x):
    centre = mean(x)
    gain = 1 / (mean((x - centre) * (x - centre)) + stored(x, 1e-3)).sqrt() * weight(x, "g", 4)
    return x * gain + (weight(x, "b", 4) - centre * gain)


SPELLINGS = {
    "gelu, halved first": ("gelu", lambda x: x * 0.5 * (1 + (x * 0.70710678).apply(ErfOp))),
    "gelu, by erfc": ("gelu", lambda x: 0.5 * x * (1 - (-x * math.sqrt(0.5)).apply(ErfOp))),
    "gelu, of weights": (
        "gelu",
        lambda x: x * (stored(x, 0.5) * ((x / stored(x, 2**0.5)).apply(ErfOp) + stored(x, 1))),
    ),
    "gelu, fast": (
        "gelu",
        lambda x: 0.5 * x * (1 + (x * 0.7978845608 * (1 + 0.044715 * x * x)).apply(TanhOp)),
    ),
    "silu": ("silu", lambda x: x.apply(SigmoidOp) * x),
    "softmax": ("softmax", lambda x: (powers := x.exp()) / powers.sum([1]).unsqueeze(1)),
    "rms norm, by a power": ("rms_norm", lambda x: x * (mean(x ** stored(x, 2)) + 1e-6) ** -0.5),
    "rms norm, by a sum": ("rms_norm", lambda x: x / ((x * x).sum([2], True) / 4 + 1e-6).sqrt()),
    "layer norm, of Keras": ("layer_norm", keras_layer_norm),
    "layer norm, of Flax": (
        "layer_norm",
        lambda x: (c := x - mean(x)) * (1 / (mean(c * c) + 1e-5).sqrt() * weight(x, "g", 4)),
    ),
    "attention, added mask": ("attention", lambda x: attention(x, lambda s: blocking(x) + s)),
    "attention, filled": ("attention", lambda x: attention(x, lambda s: hidden(x).where(-1e4, s))),
    "attention, guarded": (
        "attention",
        lambda x: attention(
            x, lambda s: s + blocking(x), guard=lambda w: w.apply(IsNanOp).where(0, w)
        ),
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_recognition_keeps_values(spelling):
    op, function = SPELLINGS[spelling]
    module = traced(function)
    counts = op_counts(tenon.optimize(module))
    assert counts[op] == 1
    assert not {"erf", "tanh", "sigmoid", "sqrt", "reduce", "matmul"} & counts.keys()
    special = X.copy()
    special[0, :3, 0] = np.nan, np.inf, -np.inf
    for backend in ("numpy", "trt-sim"):
        for x in (X, special):
            assert_outputs(tenon.compile(module, backend)(x=x), as_written(module, x))


def test_recognition_under_dims_with_no_name():
    text = re.sub(r", #tenon.dims<[^>]*>", "", to_text(traced(keras_layer_norm)))
    assert op_counts(tenon.optimize(parse(text)))["layer_norm"] == 1


def test_f64_keeps_constants_that_only_f32_takes_for_gelu():
    module = traced(SPELLINGS["gelu, halved first"][1], "float64")
    assert "gelu" not in op_counts(tenon.optimize(module))


def gradient(module, wrt):
    run = tenon.compile(tenon.grad(module, wrt, "y"), "numpy")
    return run(x=X, grad_y=X)[f"grad_{wrt}"]


def test_a_learned_temperature_keeps_its_gradient():
    module = traced(lambda x: attention(x, lambda s: s, lambda s: s / stored(x, 0.7)))
    optimized = tenon.optimize(module)
    assert op_counts(optimized)["attention"] == 1
    np.testing.assert_allclose(gradient(optimized, "0.7"), gradient(module, "0.7"), rtol=1e-4)


@pytest.mark.parametrize("name", ["gate", "0.5"])
def test_what_recognition_absorbs_is_differentiable_before_and_an_error_after(name):
    def gelu(x):
        gate = (x / math.sqrt(2)).apply(ErfOp)
        set_tensor_name(gate.value, "gate")
        return x * (gate + 1) * stored(x, 0.5)

    module = traced(gelu)
    y = as_written(module, X)["y"]
    expected = X * X / 2 if name == "gate" else (X * y * 2).sum()
    np.testing.assert_allclose(gradient(module, name), expected, rtol=1e-5)
    with pytest.raises(tenon.TenonError, match="differentiate before optimizing"):
        tenon.grad(tenon.optimize(module), name)


def merged_reshape(x):
    flat = x.reshape([x.dims[0], x.dims[1] * 4])
    set_tensor_name(flat.value, "bypassed")
    return flat.reshape(x.dims) * flat.sum()


def dropped_factor(x):
    ones = x.full_like(1)
    set_tensor_name(ones.value, "bypassed")
    return x * ones + ones.sum([0])


@pytest.mark.parametrize("function", [merged_reshape, dropped_factor])
def test_a_bypassed_tensor_loses_its_name(function):
    """Its gradient would silently lack the part that came through the rewritten reader."""
    with pytest.raises(tenon.TenonError, match="differentiate before optimizing"):
        tenon.grad(tenon.optimize(traced(function)), "bypassed")


def encoder(x):
    width = x.dims[2]
    q, k, v = (x @ weight(x, f"w{n}", width, width) + weight(x, f"b{n}", width) for n in "qkv")
    x += (q @ k.transpose([0, 2, 1]) / width).apply(SoftmaxOp, axis=2) @ v
    return x + (x @ weight(x, "w", width, width)).apply(TanhOp)


def fast(module):
    return transformed(module, OptimizePass(freeze=True), SpeedPass())


def test_siblings_merge_in_a_gradient_too():
    def dense_layers(module):
        return sum(op.name == "tenon.matmul" and rank_of(op.rhs) == 2 for op in module.walk())

    module = tenon.grad(traced(encoder), "x")
    assert (dense_layers(tenon.optimize(module)), dense_layers(fast(module))) == (8, 4)
    assert_outputs(as_written(fast(module), X, X), as_written(module, X, X))


@pytest.mark.parametrize("index", [0, -1])
def test_only_the_row_that_is_read_is_computed(index):
    def widths(module):
        ops = (op for op in module.walk() if op.name in ("tenon.tanh", "tenon.attention"))
        return {op.results[0].type.get_shape()[1] for op in ops}

    whole = traced(encoder)
    module = traced(lambda x: tenon.call(whole, x=x)["y"].gather(x.builder.constant(index), 1))
    assert widths(tenon.optimize(module)) == widths(tenon.grad(module, "x")) == {1}
    cotangent = np.zeros_like(X)
    cotangent[:, index] = X[:, 0]
    expected = as_written(tenon.grad(whole, "x"), X, cotangent)
    actual = tenon.compile(tenon.grad(module, "x"), "trt-sim")(x=X, grad_y=X[:, 0])
    assert_outputs(actual, {"y": expected["y"][:, index], "grad_x": expected["grad_x"]})


def test_dropping_rows_keeps_the_index_errors_of_the_others():
    def function(ids):
        table = ids.builder.weight("table", X[0])
        return {"y": (table.gather(ids, 0) @ weight(table, "w", 4, 4)).slice(0, 0, 1)}

    run = tenon.compile(tenon.trace(function, {"ids": ("int64", ["n"])}), "numpy")
    with pytest.raises(tenon.TenonError, match="index 5 is out of range"):
        run(ids=np.array([0, 5]))


def test_only_frozen_weights_fold():
    module = traced(lambda x: x * weight(x, "w", 4).exp())
    assert "exp" in op_counts(tenon.optimize(module))
    assert "exp" not in op_counts(tenon.optimize(module, freeze=True))


def test_equal_tables_merge_with_what_is_computed_from_them():
    def lookups(x):
        tables = [np.linspace(0, end, 400, dtype=np.float32) for end in (1, 2, 1)]
        return x.builder.concat([(x * x.builder.constant(table)).exp() for table in tables], 0)

    module, x = traced(lookups, width=400), RNG.standard_normal((2, 3, 400), np.float32)
    optimized = tenon.optimize(module)
    assert op_counts(optimized)["exp"] == 2
    assert_outputs(as_written(optimized, x), as_written(module, x))


def test_no_large_weight_is_copied():
    module = traced(encoder, width=320)
    originals = list(tenon.weights(module).values())
    large = [op.data.array for op in fast(module).walk() if isinstance(op, DataOp)]
    large = [array for array in large if array.size > 4096]
    assert len(large) == 4
    assert all(any(np.shares_memory(array, weight) for weight in originals) for array in large)


def test_awkward_widths_are_padded_in_f16():
    module = traced(lambda x: x @ weight(x, "w", 257, 300), "float16", width=257)
    (product,) = (op for op in fast(module).walk() if op.name == "tenon.matmul")
    assert product.rhs.type.get_shape() == (264, 304)
    x = RNG.standard_normal((1, 2, 257)).astype(np.float16)
    assert_outputs(as_written(fast(module), x), as_written(module, x), rtol=2e-3, atol=1e-3)


def test_each_operand_of_a_wide_op_is_rewritten():
    module = traced(lambda x: x.builder.concat([(x + n % 50) * 1 for n in range(100)], 2))
    optimized = tenon.optimize(module)
    assert (op_counts(optimized)["add"], op_counts(optimized)["mul"]) == (50, 0)
    assert_outputs(as_written(optimized, X), as_written(module, X))


def test_an_empty_slice_of_a_single_row_stays_empty():
    module = traced(lambda x: (x.sum([1], keepdims=True) @ weight(x, "w", 4, 4)).slice(1, 0, 0))
    assert tenon.compile(module, "numpy")(x=X)["y"].shape == (2, 0, 4)
