"""What the node suite leaves out: dynamic sizes, run-time axes, and gradients at hard points."""

import itertools

import numpy as np
import pytest

import tenon
from support.onnx_files import onnxruntime_model
from support.onnx_text import parse_graph, run

BACKENDS = ("numpy", "trt-sim")


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def gradient(body, x, constants=""):
    """Of the sum of `y`, which `body` computes from `x`."""
    shape = ", ".join(map(str, np.shape(x)))
    model = parse_graph(
        f"g (float[{shape}] x) => (loss) <{constants}> "
        f"{{ {body} \n loss = ReduceSum <keepdims = 0> (y) }}".replace("<>", ""),
        opset=29,
    )
    module = tenon.grad(tenon.load(model), wrt=["x"], of="loss")
    return tenon.compile(module, "trt-sim")(x=np.float32(x))["grad_x"]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("step", [-2, -1, 1, 3])
def test_slices_clamp_as_onnxruntime_does(backend, step):
    model = parse_graph(
        f"""g (float[n] x, int64[1] a, int64[1] b) => (float[?] y)
        <int64[1] axes = {{0}}, int64[1] by = {{{step}}}> {{ y = Slice(x, a, b, axes, by) }}"""
    )
    ours, theirs = tenon.compile(tenon.load(model), backend), onnxruntime_model(model)
    for size, a, b in itertools.product((1, 4), *[(-(2**62), -5, -2, 0, 3, 4, 2**62)] * 2):
        feed = {"x": noise(size), "a": np.int64([a]), "b": np.int64([b])}
        np.testing.assert_array_equal(ours(feed)["y"], theirs(feed)["y"], f"{size}, {a}, {b}")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("mode", ["constant", "reflect", "edge", "wrap"])
def test_run_time_pads_may_crop_or_exceed_the_axis(backend, mode):
    model = parse_graph(f'g (float[n] x, int64[2] p) => (y) {{ y = Pad <mode = "{mode}"> (x, p) }}')
    compiled, x = tenon.compile(tenon.load(model), backend), noise(4)
    for before, after in itertools.product((-1, 0, 2, 9), repeat=2):
        kept = x[max(-before, 0) : 4 + min(after, 0)]
        expected = np.pad(kept, (max(before, 0), max(after, 0)), mode)
        np.testing.assert_array_equal(compiled(x=x, p=np.int64([before, after]))["y"], expected)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("iji,jk,k->j", [(2, 3, 2), (3, 4), (4,)]),
        ("Ab,c", [(2, 3), (4,)]),
        ("ij,ij->", [(1, 3), (2, 3)]),
    ],
)
def test_einsum(equation, shapes):
    feed = {f"x{i}": noise(*shape) for i, shape in enumerate(shapes)}
    inputs = ", ".join(f"float{list(x.shape)} {name}" for name, x in feed.items())
    body = f'y = Einsum <equation = "{equation}"> ({", ".join(feed)})'
    result = run(parse_graph(f"g ({inputs}) => (y) {{ {body} }}"), "trt-sim", **feed)
    np.testing.assert_allclose(result, np.einsum(equation, *feed.values()), 1e-4, 1e-5)


@pytest.mark.parametrize("backend", BACKENDS)
def test_scans_along_a_dynamic_axis(backend):
    model = parse_graph(
        """g (float[2, n] x) => (products, logs) <int64 axis = {1}> {
          products = CumProd(x, axis)
          logs = LogCumSumExp <axis = 1> (x)
        }""",
        opset=29,
    )
    compiled = tenon.compile(tenon.load(model), backend)
    for x in (noise(2, 0), noise(2, 1), noise(2, 9), np.float32([[-np.inf] * 2, [200, 200]])):
        outputs = compiled(x=x)
        np.testing.assert_allclose(outputs["products"], x.cumprod(1), 1e-5)
        np.testing.assert_allclose(outputs["logs"], np.logaddexp.accumulate(x, 1), 1e-5, 1e-6)


@pytest.mark.parametrize("length", [1, 7, 600, 1031, 16000])
def test_fourier_transforms_of_any_length(length):
    model = parse_graph(f"g (float[2, {length}, 1] x) => (y) {{ y = DFT <onesided = 1> (x) }}")
    x = noise(2, length, 1)
    result = run(model, "trt-sim", x=x) @ [1, 1j]
    np.testing.assert_allclose(result, np.fft.rfft(x[..., 0]), atol=1e-5 * length**0.5)


@pytest.mark.parametrize("size", [0, 1, 3, 6])
def test_determinants(size):
    model = parse_graph(f"g (float[n, {size}, {size}] x) => (y) {{ y = Det(x) }}")
    x = noise(3, size, size)
    np.testing.assert_allclose(run(model, "trt-sim", x=x), np.linalg.det(x), 1e-4)


def test_attention_with_a_cache_and_shared_heads_at_any_size():
    model = parse_graph("""g (float[b, s, 16] q, float[b, s, 8] k, float[b, 2, p, 4] past)
        => (float[b, s, 16] y, float[b, 2, t, 4] keys, float[b, 2, t, 4] values) {
          y, keys, values = Attention <q_num_heads = 4, kv_num_heads = 2, is_causal = 1>
            (q, k, k, , past, past)
        }""")
    ours, theirs = tenon.compile(tenon.load(model), "trt-sim"), onnxruntime_model(model)
    for batch, count, past in ((2, 3, 2), (1, 1, 5)):
        feed = {"q": noise(batch, count, 16), "k": noise(batch, count, 8)}
        feed["past"] = noise(batch, 2, past, 4)
        np.testing.assert_allclose(ours(feed)["y"], theirs(feed)["y"], 1e-4, 1e-5)


@pytest.mark.parametrize(
    ("body", "constants", "x", "expected"),
    [
        ("y = Elu(x)", "", [200, -200], [1, 0]),
        ("y = Mish(x)", "", [200, -200], [1, 0]),
        ("y = Log1p(x)", "", [0, 1e30], [1, 0]),
        ("y = Expm1(x)", "", [0, -200], [1, 0]),
        ("y = ReduceL2(x)", "", [0, 0], [0, 0]),
        ("y = ReduceLogSumExp(x)", "", [500, -np.inf], [1, 0]),
        ("y = LogSoftmax(x)", "", [500, -500], [-1, 1]),
        ("y = LogCumSumExp(x)", "", [0, 0], [1.5, 0.5]),
        ("y = Clip(x, low)", "float low = {0}", [0, -1], [1, 0]),
        ("y = CumProd(x, axis)", "int64 axis = {0}", [2, 0, 3], [1, 8, 0]),
        ("y = Det(x)", "", [[0, 2], [0, 3]], [[3, 0], [-2, 0]]),
        (
            "q = QuantizeLinear(x, s, z) \n y = DequantizeLinear(q, s, z)",
            "float s = {0.5}, int8 z = {0}",
            [0.3, 63.7, 64, -70],
            [1, 1, 0, 0],
        ),
    ],
)
def test_gradients_at_hard_points(body, constants, x, expected):
    np.testing.assert_allclose(gradient(body, x, constants), expected, atol=1e-6)


NOISE = """g (float[n] x) => (a, b) {
  a = RandomNormalLike <mean = 3.0, scale = 2.0> (x)
  b = RandomNormalLike <mean = 3.0, scale = 2.0> (x)
}"""


@pytest.mark.parametrize("backend", [*BACKENDS, pytest.param("tensorrt", marks=pytest.mark.gpu)])
def test_each_random_node_draws_anew_at_each_call(backend):
    compiled = tenon.compile(tenon.load(parse_graph(NOISE)), backend)
    draws = [draw for _ in range(4) for draw in compiled(x=noise(20_000)).values()]
    np.testing.assert_allclose([(x.mean(), x.std()) for x in draws], [(3, 2)] * 8, atol=0.12)
    np.testing.assert_allclose(np.corrcoef(draws), np.eye(8), atol=0.06)


def test_a_seed_fixes_the_sequence_of_draws():
    module = tenon.load(parse_graph("g () => (y) { y = RandomUniform <shape=[4], seed=7.0> () }"))
    first, second = (tenon.compile(module, backend) for backend in BACKENDS)
    draws = [first()["y"].tolist() for _ in range(2)]
    assert draws[0] != draws[1]
    assert [second()["y"].tolist() for _ in range(2)] == draws


def test_discrete_samples_follow_their_chances():
    chances = np.float32([0.1, 0, 0.9])
    model = parse_graph("g (float[1, 3] x) => (y) { y = Multinomial <sample_size = 20000> (x) }")
    with np.errstate(divide="ignore"):
        chosen = run(model, "trt-sim", x=np.log(chances)[None])
    np.testing.assert_allclose(np.bincount(chosen[0]) / 20_000, chances, atol=0.02)
    model = parse_graph("g (float[n, 3] x) => (y) { y = Bernoulli(x) }")
    flips = run(model, "trt-sim", x=np.tile(chances, (20_000, 1)))
    np.testing.assert_allclose(flips.mean(0), chances, atol=0.02)


def test_the_gradient_of_dropout_uses_the_same_mask():
    model = parse_graph(
        "g (float[64] x) => (y) <float r = {0.5}, bool t = {1}> { y = Dropout(x, r, t) }"
    )
    compiled = tenon.compile(tenon.grad(tenon.load(model), wrt=["x"], of="y"), "trt-sim")
    outputs = compiled(x=np.ones(64, np.float32), grad_y=np.ones(64, np.float32))
    assert set(outputs["y"]) == {0, 2}
    np.testing.assert_array_equal(outputs["grad_x"], outputs["y"])


@pytest.mark.parametrize(
    "body",
    [
        "y = ai.onnx.ml.Scaler <offset = [1.0, 0.0, 5.0], scale = [2.0, 3.0, 4.0]> (x)",
        'y = ai.onnx.ml.Normalizer <norm = "L1"> (x)',
        'y = ai.onnx.ml.Normalizer <norm = "L2"> (x)',
        'y = ai.onnx.ml.Normalizer <norm = "MAX"> (x)',
        "y = ai.onnx.ml.LinearRegressor <targets = 2, intercepts = [1.0, 2.0], "
        "coefficients = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> (x)",
    ],
)
def test_the_steps_of_a_scikit_learn_pipeline(body):
    model = parse_graph(
        f"g (float[n, 3] x) => (float[n, ?] y) {{ {body} }}", 21, ', "ai.onnx.ml" : 3'
    )
    x = np.float32([[1, -2, 4], [0, 0, 0]])
    np.testing.assert_allclose(
        run(model, "trt-sim", x=x), onnxruntime_model(model)({"x": x})["y"], 1e-6
    )


@pytest.mark.parametrize("backend", BACKENDS)
def test_axes_that_come_at_run_time(backend):
    model = parse_graph("""g (float[a, b, c, 2] x, int64[3] axes) => (sums, wide, again) {
      sums = ReduceSum <keepdims = 0> (x, axes)
      wide = Unsqueeze(x, axes)
      again = Squeeze(wide, axes)
    }""")
    compiled, x = tenon.compile(tenon.load(model), backend), noise(3, 4, 5, 2)
    for axes in ((0, 1, 2), (-1, 0, 2), (3, -3, 2)):
        outputs = compiled(x=x, axes=np.int64(axes))
        np.testing.assert_allclose(outputs["sums"], x.sum(axes), 1e-5, 1e-5)
        np.testing.assert_array_equal(outputs["wide"], np.expand_dims(x, axes), strict=True)
        np.testing.assert_array_equal(outputs["again"], x, strict=True)
    with pytest.raises(tenon.TenonError, match="out of range"):
        compiled(x=x, axes=np.int64([0, 1, 9]))
