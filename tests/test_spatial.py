"""What random draws miss: ties, extremes, sizes that change, bad nodes and folded weights."""

import numpy as np
import onnx
import pytest

import tenon
from support.compare import assert_outputs
from support.onnx_files import onnxruntime_model
from tenon.dialects.spatial import numerics
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.constants import DataOp
from tenon.optimizing import transformed
from tenon.transforms.pipeline import OptimizePass

both_backends = pytest.mark.parametrize("backend", ["numpy", "trt-sim"])


def model(inputs, body, **weights):
    text = f'<ir_version: 10, opset_import: ["" : 21]> g ({inputs}) => (float y) {{ {body} }}'
    proto = onnx.parser.parse_model(text)
    proto.graph.output[0].ClearField("type")
    proto.graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in weights.items())
    return proto


def noise(*shape):
    return np.random.default_rng(shape).uniform(0.5, 2, shape).astype(np.float32)


def signal(*values):
    return np.float32([[values]])


@both_backends
@pytest.mark.parametrize(
    ("node", "x", "expected"),
    [
        ("MaxPool <kernel_shape = [2]>", [3, 3, 3, 1], [1, 1, 1, 0]),
        ("MaxPool <kernel_shape = [2], pads = [1, 1]>", [0, 0], [2, 1]),
        ("MaxPool <kernel_shape = [2], pads = [1, 0]>", [-np.inf, -np.inf], [2, 0]),
        ("MaxPool <kernel_shape = [3]>", [1, np.nan, 2], [0, 1, 0]),
        ("GlobalMaxPool", [1, 4, 4], [0, 1, 0]),
        ("LpPool <kernel_shape = [2], strides = [2]>", [0, 0, 3, -4], [0, 0, 0.6, -0.8]),
    ],
)
def test_gradients_at_kinks_are_pytorchs(backend, node, x, expected):
    module = tenon.load(
        model("float[1, 1, n] x", f"p = {node} (x) y = ReduceSum <keepdims = 0> (p)")
    )
    gradient = tenon.compile(tenon.grad(module, "x"), backend)(x=signal(*x))
    assert_outputs(gradient, {"grad_x": signal(*expected)})


@both_backends
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_far_points_read_zeros_beside_an_infinite_border(backend, mode):
    proto = model("float[1, 1, 2] x, float[1, 3, 1] g", f'y = GridSample <mode = "{mode}"> (x, g)')
    feed = {"x": signal(np.inf, np.inf), "g": np.float32([[[-9], [1e20], [-np.inf]]])}
    assert_outputs(tenon.compile(tenon.load(proto), backend)(feed), {"y": signal(0, 0, 0)})


@both_backends
def test_one_module_serves_odd_and_even_sizes(backend):
    body = """
        a = Conv <auto_pad = "SAME_UPPER", strides = [2, 2]> (x, w)
        b = AveragePool <kernel_shape = [2, 3], strides = [2, 2], ceil_mode = 1> (a)
        c = Conv <auto_pad = "SAME_LOWER", strides = [2, 1]> (b, one_tap)
        d = ConvTranspose <auto_pad = "SAME_UPPER", strides = [2, 2]> (c, w)
        e = Resize <mode = "linear"> (d, , scales)
        sizes = Shape (x)
        y = Resize <mode = "cubic", antialias = 1> (e, , , sizes)
    """
    weights = {"w": noise(2, 2, 3, 3), "one_tap": noise(2, 2, 1, 1)}
    proto = model("float[n, 2, h, w] x", body, **weights, scales=np.float32([1, 1, 3.3, 0.7]))
    run, reference = tenon.compile(tenon.load(proto), backend), onnxruntime_model(proto)
    for height, width in ((5, 8), (6, 11), (12, 21), (13, 22)):
        feed = {"x": noise(2, 2, height, width)}
        assert_outputs(run(feed), reference(feed))


def test_a_window_wider_than_the_channels_is_cut_to_them():
    proto = model("float[1, 2, 1] x", "y = LRN <size = 2000000000, alpha = 2e9, beta = 1.0> (x)")
    result = tenon.compile(tenon.load(proto), "numpy")(x=np.float32([[[1], [2]]]))
    assert_outputs(result, {"y": np.float32([[[1], [2]]]) / 6})


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_boxes_far_larger_than_the_image(mode):
    inputs = "float[1, 1, 3, 2] x, float[n, 4] boxes, int64[n] images"
    proto = model(inputs, f'y = RoiAlign <mode = "{mode}", output_width = 2> (x, boxes, images)')
    boxes = np.float32([[-70, -31, 20, 45], [0, -50, 1, 2], [1, 1, 1, 1]])
    run = tenon.compile(tenon.load(proto), "numpy")
    feed = {"x": noise(1, 1, 3, 2), "boxes": boxes, "images": np.zeros(3, np.int64)}
    assert_outputs(run(feed), onnxruntime_model(proto)(feed), atol=1e-7)
    assert run(feed | {"boxes": boxes[:0], "images": feed["images"][:0]})["y"].shape == (0, 1, 1, 2)


@pytest.mark.builder
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_gradients_of_a_narrow_convolution_build(dtype):
    inputs = f"{dtype}[n, 2, h, 8] x, {dtype}[4, 1, 3, 3] w"
    module = tenon.load(model(inputs, "y = Conv <group = 2, strides = [2, 2]> (x, w)"))
    plan = tenon.build(tenon.grad(module, ["x", "w"]), dims={"n": (1, 2, 4), "h": (3, 8, 16)})
    assert (len(plan.engines), plan.fallback_ops) == (1, [])


def batch_norm_block():
    """Its kernel is too large for the constant folder."""
    body = "h = Conv (x, w) y = BatchNormalization (h, v, v, v, v)"
    return tenon.load(model("float[n, 300, 2] x", body, w=noise(300, 300, 1), v=noise(300)))


def test_both_directions_share_one_folded_kernel():
    module = tenon.grad(batch_norm_block(), "x")
    ops = list(transformed(module, OptimizePass(freeze=True)).walk())
    assert "tenon.mul" not in {op.name for op in ops}
    assert sum(isinstance(op, DataOp) and op.data.shape == (300, 300, 1) for op in ops) == 1


def test_optimize_leaves_the_gradients_of_weights_as_they_were():
    module, feed = batch_norm_block(), {"x": noise(2, 300, 2), "grad_y": noise(2, 300, 2)}
    before, after = (
        tenon.compile(tenon.grad(form, ["w", "v"]), "numpy")(feed)
        for form in (module, tenon.optimize(module))
    )
    assert_outputs(after, before)


@pytest.mark.parametrize(
    ("node", "problem"),
    [
        ("MaxPool <kernel_shape = [2]> (x)", "kernel of 1 axes cannot slide over 2"),
        ("MaxPool <kernel_shape = [5, 5]> (x)", "window must fit"),
        ("Conv <strides = [0, 1]> (x, x)", "strides must be 2 numbers of at least 1"),
        ('Conv <auto_pad = "SAME"> (x, x)', "auto_pad must be one of"),
        ("Conv (x, scales)", "kernel of 0 axes"),
        ("Resize (x)", "needs either scales or sizes"),
        ("Resize (x, , scales)", "scale must be positive"),
        ("GridSample (x, x)", "coordinate for each spatial axis"),
        ("RoiAlign (x, x, x)", "boxes of 4 numbers"),
    ],
)
def test_a_bad_node_is_refused(node, problem):
    with pytest.raises(tenon.TenonError, match=problem):
        tenon.load(model("float[1, 1, 4, 4] x", f"y = {node}", scales=np.float32([1, 1, 0, 2])))


@pytest.mark.parametrize("seed", range(40))
def test_a_depthwise_convolution_equals_one_with_two_outputs_a_group(seed):
    rng, rank = np.random.default_rng(seed), 1 + seed % 3
    slides = rng.integers([1, 1, 1, 0, 0], [4, 4, 3, 5, 5], (rank, 5)).tolist()
    window, sizes = Window(Slide(*slide) for slide in slides), rng.integers(5, 9, rank).tolist()
    batch, channels = rng.integers(3), rng.choice([1, 3, 12])
    x, y = (rng.normal(size=(batch, channels, *s)) for s in (sizes, window.counts(sizes)))
    kernel = rng.normal(size=(channels, 1, *window.kernel))
    for array in (x, y, kernel):
        array.ravel()[:1] = rng.choice([1, 2, np.inf])
    twice = kernel.repeat(2, 0)
    with np.errstate(invalid="ignore"):
        once = numerics.conv(x, kernel, None, window, channels)
        np.testing.assert_allclose(once, numerics.conv(x, twice, None, window, channels)[:, ::2])
        once = numerics.conv_transpose(y, kernel, None, window, channels, sizes)
        double = numerics.conv_transpose(y.repeat(2, 1), twice, None, window, channels, sizes)
        np.testing.assert_allclose(2 * once, double)
