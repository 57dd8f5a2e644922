"""Quantized models reach TensorRT as its own layers."""

import numpy as np
import pytest
from onnx import numpy_helper

import tenon
from support.onnx_text import parse_graph
from tenon.lowering.capabilities import builds_quantized

X = np.random.default_rng(0).standard_normal((3, 64), np.float32)
each_layout = pytest.mark.parametrize(
    ("activations", "weights", "layout", "scales"),
    [
        ("int8", "int8", "axis = 1", (16,)),
        ("float8_e4m3fn", "float8_e4m3fn", "axis = 1", ()),
        ("int8", "int4", "axis = 0, block_size = 32", (2, 16)),
    ],
)


def quantized_product(activations, weights, layout, scales):
    model = parse_graph(f"""g (float[n, 64] x) => (y) <float step = {{0.03}}> {{
      q = QuantizeLinear(x, step, zero)
      d = DequantizeLinear(q, step, zero)
      w = DequantizeLinear <{layout}> (codes, scale)
      y = MatMul(d, w)
    }}""")
    rng = np.random.default_rng(1)
    arrays = {
        "zero": np.zeros((), activations),
        "codes": rng.integers(-8, 8, (64, 16)).astype(weights),
        "scale": np.asarray(rng.uniform(0.1, 0.2, scales), np.float32),
    }
    model.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in arrays.items())
    return tenon.load(model)


@pytest.mark.builder
@each_layout
def test_builds_with_quantize_layers(activations, weights, layout, scales):
    if not all(builds_quantized(np.dtype(codes)) for codes in (activations, weights)):
        pytest.skip("this TensorRT builds no such layers here")
    plan = tenon.build(quantized_product(activations, weights, layout, scales), {"n": (1, 2, 8)})
    names = [op.name for op in plan.program.module.walk()]
    assert (names.count("trt.quantize"), names.count("trt.dequantize")) == (1, 2)
    assert not plan.fallback_ops


@pytest.mark.parametrize("backend", ["trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)])
@each_layout
def test_values(backend, activations, weights, layout, scales):
    module = quantized_product(activations, weights, layout, scales)
    actual, expected = (tenon.compile(module, name)(x=X)["y"] for name in (backend, "numpy"))
    np.testing.assert_allclose(actual, expected, atol=0.05)
