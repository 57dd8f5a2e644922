"""Mixed precision: what runs narrow, and what stays in range."""

import numpy as np
import pytest

import tenon
from support.cases import all_cases
from support.compare import relative_error
from support.ir import parse, to_text
from support.two_layers import X, mlp
from tenon.dialects.control_flow import loop
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.types import dtype_of
from tenon.dialects.verification import verify
from tenon.optimizing import transformed
from tenon.transforms.precision import PrecisionPass

TOLERANCES = {"f16": 3e-3, "bf16": 3e-2}
ROWS = X.astype(np.float32)
MIXER = np.random.default_rng(1).standard_normal((4, 4), np.float32)
LOWEST = float(np.finfo(np.float32).min)

narrow = pytest.mark.parametrize("precision", TOLERANCES)


def assert_close_to_f32(module, feed, precision, backend="trt-sim"):
    expected = tenon.compile(module, "numpy")(feed)
    actual = tenon.compile(module, backend, precision=precision)(feed)
    for name, wanted in expected.items():
        assert actual[name].dtype == wanted.dtype
        error = relative_error(actual[name].astype(np.float64), wanted.astype(np.float64))
        assert error < TOLERANCES[precision], name


def of_rows(function):
    return tenon.trace(lambda x: {"y": function(x)}, {"x": ("float32", ["n", 4])})


def mixed(x, factor=1):
    return x @ x.builder.constant(MIXER * np.float32(factor))


def product_types(module, precision):
    verify(narrowed := transformed(tenon.optimize(module), PrecisionPass(precision)))
    return [dtype_of(op.result).name for op in narrowed.walk() if isinstance(op, MatMulOp)]


@narrow
@pytest.mark.parametrize(
    "backend", ["numpy", "trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)]
)
def test_a_network_and_its_gradients(precision, backend):
    module = tenon.grad(mlp(np.float32), wrt=["x", "*"], of="loss")
    assert_close_to_f32(module, {"x": ROWS}, precision, backend)


def test_which_products_narrow():
    module = tenon.grad(mlp(np.float32), wrt="x", of="loss")
    assert product_types(module, "tf32") == ["float32"] * 4
    assert product_types(module, "f16") == ["float16", "float16", "float32", "float32"]
    assert product_types(module, "bf16") == ["bfloat16"] * 4
    assert product_types(mlp(np.float64), "f16") == ["float64"] * 2


@narrow
@pytest.mark.parametrize("size", [1e-20, 1e-7, 1e9])
def test_cotangents_of_any_size(precision, size):
    module = tenon.grad(mlp(np.float32), wrt=["x", "*"], of="y")
    assert_close_to_f32(module, {"x": ROWS, "grad_y": ROWS[:, :2] * np.float32(size)}, precision)


@pytest.mark.parametrize("form", ["renamed", "without locations"])
def test_vanishing_gradients_survive_f16(form):
    def fading(x):
        for _ in range(6):
            x = mixed(x, 0.01) + 1
        return x.sum()

    module = gradient = tenon.grad(of_rows(fading), wrt="x")
    if form == "renamed":
        module = of_rows(lambda x: tenon.call(gradient, x=x)["grad_x"])
    else:
        module = parse(to_text(gradient))
    assert_close_to_f32(module, {"x": ROWS}, "f16")


def masked_softmax(x):
    scores = mixed(x) + (x < 0).cast(x.dtype) * LOWEST
    return mixed(scores.apply(SoftmaxOp, axis=1) + 1)


def in_a_loop(x):
    return loop(x.builder.constant(2), [x], lambda _, state: [mixed(state)])[0]


RANGES = {
    "mask": masked_softmax,
    "large factor": lambda x: mixed(mixed(x) * 1e6),
    "tiny factor": lambda x: mixed(mixed(x) * 1e-9),
    "large weights": lambda x: mixed(mixed(x, 1e6)),
    "tiny weights": lambda x: mixed(mixed(x, 1e-9)),
    "squares": lambda x: (wide := mixed(x, 300)) * wide,
    "long sum": lambda x: mixed(x).maximum(1).broadcast_to([70000, *x.dims]).sum([0]),
    "loop": in_a_loop,
    "large before a loop": lambda x: mixed(in_a_loop(x * 1e6)),
}


@narrow
@pytest.mark.parametrize("name", RANGES)
def test_values_stay_in_range(precision, name):
    assert_close_to_f32(of_rows(RANGES[name]), {"x": np.vstack([ROWS, -abs(ROWS)])}, precision)


def test_a_softmax_or_a_bound_ends_the_doubt():
    assert product_types(of_rows(masked_softmax), "f16") == ["float16"] * 2
    assert product_types(of_rows(lambda x: mixed(x.minimum(-LOWEST) + 1e-12)), "f16") == ["float16"]


@narrow
@pytest.mark.parametrize(("boolean", "low"), [(True, LOWEST), (False, LOWEST), (False, -1e4)])
def test_attention_masks_saturate(precision, boolean, low):
    def attend(x, keep):
        mask = keep if boolean else keep.where(x.builder.scalar(0, x.dtype), low)
        return {"y": x.apply(AttentionOp, -x, x, mask, fill=low)}

    module = tenon.trace(attend, {"x": ("float32", [3, 4]), "keep": ("bool", [3, 3])})
    feed = {"x": ROWS, "keep": np.array([[1, 1, 0], [0, 1, 1], [0, 0, 0]], bool)}
    expected = tenon.compile(module, "numpy")(feed)["y"]
    actual = tenon.compile(module, "trt-sim", precision=precision)(feed)["y"]
    assert 0 < relative_error(actual, expected) < TOLERANCES[precision]


def test_every_op_case_stays_valid():
    for case in all_cases():
        verify(transformed(case.module(), PrecisionPass("f16")))


@pytest.mark.builder
@pytest.mark.parametrize("precision", ["f32", "tf32", "f16", "bf16"])
def test_builds(precision):
    module = tenon.grad(mlp(np.float32), wrt=["x", "*"], of="loss")
    assert tenon.build(module, {"batch": (1, 4, 8)}, precision=precision).fallback_ops == []


def test_unknown_precision():
    with pytest.raises(
        tenon.TenonError, match="no precision is named 'fp16'; choose from f32, tf32"
    ):
        tenon.compile(mlp(), "numpy", precision="fp16")
