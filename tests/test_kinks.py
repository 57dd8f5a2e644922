"""Gradients at kinks, ties, zeros and saturated inputs. The expected values are PyTorch's."""

import numpy as np
import onnx
import pytest

import tenon
from tenon.dialects.tenon import unary
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.dialects.tenon.normalization import LayerNormOp

INF = np.inf
_GUARDED_SOFTMAX = "p = Softmax(x) bad = IsNaN(p) y = Where(bad, zero, p)"

# An ONNX graph from x to y, a point, and the gradient of sum(y * [1, 2, 3, ...]) there.
POINTS = {
    "relu": ("y = Relu(x)", [-1, 0, 1], [0, 0, 3]),
    "leaky relu": ("y = LeakyRelu<alpha = 0.5>(x)", [-1, 0, 1], [0.5, 1, 3]),
    "elu": ("y = Elu(x)", [-INF, 0, 1000], [0, 2, 3]),
    "abs": ("y = Abs(x)", [-1, 0, 1], [-1, 0, 3]),
    "clip": ("y = Clip(x, zero, one)", [-1, 0, 1, 2], [0, 2, 3, 0]),
    "max": ("y = Max(x, one)", [0, 1, 2], [0, 1, 3]),
    "min": ("y = Min(x, one)", [0, 1, 2], [1, 1, 0]),
    "reduce max": ("y = ReduceMax(x)", [2, -INF, 2], [0.5, 0, 0.5]),
    "where": ("big = Greater(x, one) y = Where(big, x, zero)", [-INF, 1, INF], [0, 0, 3]),
    "sqrt": ("y = Sqrt(x)", [0, 4], [INF, 0.5]),
    "log": ("y = Log(x)", [0, INF], [INF, 0]),
    "x ** 0": ("y = Pow(x, zero)", [0, INF, -2], [0, 0, 0]),
    "x ** 1": ("y = Pow(x, one)", [0, -2], [1, 2]),
    "x ** 3": ("y = Pow(x, three)", [0, -2], [0, 24]),
    "0 ** x": ("y = Pow(zero, x)", [0, 2], [0, 0]),
    "x ** x": ("y = Pow(x, x)", [0, 1], [0, 2]),
    "norm": ("y = ReduceL2(x)", [0, 0], [0, 0]),
    "norm by hand": ("s = Mul(x, x) t = ReduceSum(s) y = Sqrt(t)", [0, 0], [0, 0]),
    "3-norm": (
        "a = Abs(x) p = Pow(a, three) s = ReduceSum(p) r = Reciprocal(three) y = Pow(s, r)",
        [0, 0],
        [0, 0],
    ),
    "deviation": (
        "m = ReduceMean(x) d = Sub(x, m) s = Mul(d, d) v = ReduceMean(s) u = Mul(v, three)"
        " y = Sqrt(u)",
        [2, 2],
        [0, 0],
    ),
    "product, one zero": ("y = ReduceProd(x)", [2, 0, 3], [0, 6, 0]),
    "product, two zeros": ("y = ReduceProd(x)", [0, 0, 3], [0, 0, 0]),
    "softmax": ("y = Softmax(x)", [0, -INF, 0], [-0.5, 0, 0.5]),
    "softmax with its NaN replaced": (_GUARDED_SOFTMAX, [0, -INF, 0], [-0.5, 0, 0.5]),
    "the same, all masked": (_GUARDED_SOFTMAX, [-INF, -INF], [0, 0]),
    "log softmax": ("y = LogSoftmax(x)", [0, -INF, -1000], [-5, 2, 3]),
    "log of softmax": ("p = Softmax(x) y = Log(p)", [0, -INF, -1000], [-5, 2, 3]),
    "log of a softmax that is tested for NaN": (
        "p = Softmax(x) bad = IsNaN(p) l = Log(p) y = Where(bad, zero, l)",
        [0, -INF, -1000],
        [-5, 2, 3],
    ),
    "log sum exp": ("y = ReduceLogSumExp(x)", [1000, -INF, 1000], [0.5, 0, 0.5]),
    "log sigmoid": ("p = Sigmoid(x) y = Log(p)", [-1000, 0, 1000], [1, 1, 0]),
    "log of 1 - sigmoid": ("p = Sigmoid(x) q = Sub(one, p) y = Log(q)", [-99, 0, 99], [0, -1, -3]),
    "atan2": ("q = Div(one, x) y = Atan(q)", [0, -1, 2], [-1, -1, -0.6]),
    "sigmoid": ("y = Sigmoid(x)", [-INF, 0, 1000], [0, 0.5, 0]),
    "tanh": ("y = Tanh(x)", [-INF, 0, 1000], [0, 2, 0]),
    "softplus": ("y = Softplus(x)", [-1000, 0, 1000], [0, 1, 3]),
    "gelu": ("y = Gelu(x)", [-1e20, 0, 1e20], [0, 1, 3]),
}

backends = pytest.mark.parametrize(
    "backend", ["numpy", "trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)]
)


@backends
@pytest.mark.parametrize("name", POINTS)
def test_gradient_at(name, backend):
    nodes, x, expected = POINTS[name]
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["" : 20]>
        kink (float[n] x) => (float[m] y)
        <float zero = {{0}}, float one = {{1}}, float three = {{3}}>
        {{ {nodes} }}""")
    size = 1 if "Reduce" in nodes else len(x)
    run = tenon.compile(tenon.grad(tenon.load(model), "x"), backend)
    actual = run(x=x, grad_y=list(range(1, size + 1)))["grad_x"]
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


def gradient_of_sum(function, x):
    module = tenon.trace(lambda x: {"y": function(x).sum()}, {"x": (x.dtype, x.shape)})
    return tenon.compile(tenon.grad(module, "x"), "trt-sim")(x=x)["grad_x"]


@pytest.mark.parametrize(
    ("reduction", "expected"),
    [("max", [1 / 3, 0, 1 / 3, 1 / 3, 1, 0]), ("mul", [4, 0, 4, 4, 0, 15])],
)
def test_scatters_share_ties_and_mind_zeros(reduction, expected):
    def scatter(x):
        rows = x.builder.constant([[0], [0], [1], [1]])
        return x.slice(0, 0, 2).apply(ScatterNDOp, rows, x.slice(0, 2, 4), reduction=reduction)

    np.testing.assert_allclose(
        gradient_of_sum(scatter, np.float32([2, 3, 2, 2, 5, 0])), expected, 1e-6
    )


def test_f16_statistics_do_not_overflow():
    def layer_norm(x):
        one = x.builder.scalar(1, x.dtype)
        return x.apply(LayerNormOp, one, one, axes=[0], epsilon=1e-5).slice(0, 0, 1)

    many, far = np.ones(2**17, np.float16), np.float16([-1000, 0, 1000])
    assert (gradient_of_sum(lambda x: x.mean(), many) == 2.0**-17).all()
    assert (gradient_of_sum(lambda x: x.reduce("max"), many) == 2.0**-17).all()
    np.testing.assert_allclose(
        gradient_of_sum(layer_norm, far), [2.041e-4, -4.082e-4, 2.041e-4], 2e-3
    )
    gelu = gradient_of_sum(lambda x: x.apply(unary.GeluOp, approximate=True), far)
    assert gelu.tolist() == [0, 0.5, 1]
