"""Split products, on a simulator that rounds each product's operands as TF32 hardware does."""

import numpy as np
import pytest

import tenon
from support.compare import relative_error
from support.ir import assert_tensorrt_infers_our_types
from tenon.dialects.functions import entry_function
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.verification import verify
from tenon.lowering.passes import PartitionPass
from tenon.lowering.products import PRODUCTS, SplitProductsPass, WidenAccumulatorsPass
from tenon.optimizing import transformed
from tenon.runtime.interpreter import Interpreter

RNG = np.random.default_rng(0)
MATRIX = RNG.standard_normal((300, 300), np.float32)
KERNEL = RNG.standard_normal((6, 3, 3, 3), np.float32)
WINDOW = Window([Slide(3), Slide(3)])


def to_tf32(array):
    bits = (np.array(array).view(np.uint32) + 0x1000) & 0xFFFFE000
    return np.where(np.isfinite(array), bits.view(np.float32), array)


@pytest.fixture
def run_rounding(monkeypatch):
    def rounding(evaluate):
        return lambda op, lhs, rhs, *bias: evaluate(op, to_tf32(lhs), to_tf32(rhs), *bias)

    def run(module, *arrays):
        with monkeypatch.context() as patch:
            for layer in PRODUCTS:
                patch.setattr(layer, "evaluate", rounding(layer.evaluate))
            return Interpreter(module).run(entry_function(module), arrays)[0]

    return run


def constant(x, array):
    return x.builder.constant(array, x.dtype)


PROGRAMS = {
    "weights": (lambda x: x @ constant(x, MATRIX), (5, 300)),
    "tensors": (lambda x: x @ x.transpose([0, 2, 1]), (2, 40, 50)),
    "conv": (
        lambda x: sliding.conv(x, constant(x, KERNEL), WINDOW, 2, constant(x, MATRIX[0, :6])),
        (2, 6, 8, 8),
    ),
    "deconv": (
        lambda x: sliding.conv_transpose(x, constant(x, KERNEL), WINDOW, (10, 10), 1),
        (2, 6, 8, 8),
    ),
}


def traced(name, dtype="float32"):
    program, shape = PROGRAMS[name]
    return tenon.trace(lambda x: {"y": program(x)}, {"x": (dtype, ["n", *shape[1:]])})


def product_count(module):
    return sum(isinstance(op, PRODUCTS) for op in module.walk())


@pytest.mark.parametrize(
    ("name", "scale"), [*((name, 1) for name in PROGRAMS), ("tensors", 1e-12), ("tensors", 1e12)]
)
def test_split_products_have_the_accuracy_of_f32(name, scale, run_rounding):
    x = RNG.standard_normal(PROGRAMS[name][1], np.float32) * np.float32(scale)
    exact = tenon.compile(traced(name, "float64"), "numpy")(x=x.astype(np.float64))["y"]
    plain = transformed(traced(name), PartitionPass())
    verify(split := transformed(plain, SplitProductsPass()))
    assert product_count(split) == 3
    assert relative_error(run_rounding(plain, x), exact) > 5e-5
    assert relative_error(run_rounding(split, x), exact) < 5e-7


def test_inf_and_nan_come_out_as_from_one_product(run_rounding):
    values = np.array([np.inf, -np.inf, np.nan, 0, 1, -1.0003, 0.9999, 1e36], np.float32)
    spec = {"a": ("float32", [8, 1]), "b": ("float32", [1, 8])}
    for product in (lambda a, b: a @ b, lambda a, b: a @ constant(a, values[None])):
        module = tenon.trace(lambda a, b, product=product: {"y": product(a, b)}, spec)
        split = transformed(module, PartitionPass(), SplitProductsPass())
        with np.errstate(all="ignore"):
            expected = np.outer(values, values)
        actual = run_rounding(split, values[:, None], values[None])
        np.testing.assert_allclose(actual, expected, rtol=1e-3)


def test_weights_that_tf32_holds_need_one_product_less():
    whole = MATRIX.round()
    module = tenon.trace(lambda x: {"y": x @ constant(x, whole)}, {"x": ("float32", [5, 300])})
    assert product_count(transformed(module, PartitionPass(), SplitProductsPass())) == 2


def test_widened_products_are_not_split():
    widened = transformed(traced("weights", "float16"), PartitionPass(), WidenAccumulatorsPass())
    assert product_count(transformed(widened, SplitProductsPass())) == 1


@pytest.mark.builder
@pytest.mark.parametrize("name", PROGRAMS)
def test_tensorrt_takes_the_layers(name):
    for dtype, rewrite in (("float32", SplitProductsPass()), ("float16", WidenAccumulatorsPass())):
        assert_tensorrt_infers_our_types(transformed(traced(name, dtype), PartitionPass(), rewrite))
    for precision in ("f32", "f16", "bf16"):
        assert tenon.build(traced(name), {"n": (1, 2, 4)}, precision=precision).fallback_ops == []
