"""Quantized models reach TensorRT as its own layers."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from onnx import numpy_helper
from onnxruntime.quantization import quantize_static

import tenon
from support.onnx_files import onnxruntime_model, to_onnx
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


@pytest.mark.builder
@pytest.mark.parametrize("is_symmetric", [True, False])
@pytest.mark.parametrize("precision", [None, "f16"])
def test_a_network_from_onnxruntimes_quantizer(tmp_path, is_symmetric, precision):
    model = parse_graph(
        """g (float[n, 4, 4, 4] x) => (float[n, 3] y) {
          c = Conv <pads = [1, 1, 1, 1]> (x, kernel, bias)
          r = Relu(c)
          p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r)
          f = Flatten(p)
          y = MatMul(f, w)
        }""",
        opset=21,
    )
    rng, feed = np.random.default_rng(1), {"x": X.reshape(3, 4, 4, 4)}
    for name, shape in {"kernel": (8, 4, 3, 3), "bias": (8,), "w": (32, 3)}.items():
        weight = rng.standard_normal(shape, np.float32) / 4
        model.graph.initializer.append(numpy_helper.from_array(weight, name))
    calibration = SimpleNamespace(get_next=partial(next, iter([feed]), None))
    options = {"ActivationSymmetric": is_symmetric}
    path = tmp_path / "q.onnx"
    quantize_static(model, path, calibration, per_channel=True, extra_options=options)
    module, expected = tenon.load(path), onnxruntime_model(path)(feed)["y"]
    actual = tenon.compile(module, "trt-sim", precision=precision)(feed)["y"]
    np.testing.assert_allclose(actual, expected, atol=0.3 if precision else 1e-5)
    np.testing.assert_allclose(onnxruntime_model(to_onnx(module))(feed)["y"], expected, atol=1e-5)
    assert not tenon.build(module, {"n": (1, 3, 8)}, precision=precision).fallback_ops
