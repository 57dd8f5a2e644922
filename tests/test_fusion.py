"""The rewrites that let TensorRT fuse more keep values, and its builder does fuse their results."""

from collections import Counter

import numpy as np
import onnx
import pytest

import tenon
from support.backends import every_backend
from support.compare import assert_as_written, assert_outputs
from support.fusion import kernels_of
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.composites import SiluOp
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.lowering.tensorrt_api import installed_package
from tenon.optimizing import transformed
from tenon.transforms.pipeline import OptimizePass, SpeedPass

RNG = np.random.default_rng(0)
SPECIAL = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 6, 3, -3, 1e-30, -1e-4, -30, 90, -0.7, 2])
ACTIVATIONS = {
    "relu6": "y = Clip(x, zero, six)",
    "crossed bounds": "y = Clip(x, six, zero)",
    "leaky": "y = LeakyRelu <alpha = 0.1> (x)",
    "flat leak": "y = LeakyRelu <alpha = 0.0> (x)",
    "hard sigmoid": "y = HardSigmoid(x)",
    "hard swish": "y = HardSwish(x)",
    "elu": "y = Elu(x)",
    "selu": "y = Selu(x)",
    "softplus": "y = Softplus(x)",
    "gelu": "y = Gelu(x)",
    "silu": "s = Sigmoid(x) y = Mul(x, s)",
}
SMOOTH = ["softplus", "gelu", "silu"]
with_rtx = pytest.mark.skipif(installed_package() != "tensorrt_rtx", reason="reads its log")


def activation(name, *more_dims):
    dims = ", ".join(["n", "m", *more_dims])
    return tenon.load(
        onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["" : 21]>
        g (float[{dims}] x) => (float[{dims}] y) <float zero = {{0}}, float six = {{6}}>
        {{ {ACTIVATIONS[name]} }}""")
    )


def traced(function, *dims, dtype="float32"):
    return tenon.trace(lambda x: {"y": function(x)}, {"x": (dtype, list(dims))})


def dense(x, width, biased=True):
    def weight(*shape):
        values = RNG.standard_normal(shape) / shape[0] ** 0.5
        return x.builder.weight(f"w{RNG.integers(2**62)}", values.astype(x.dtype))

    product = x @ weight(x.dims[-1], width)
    return product + weight(width) if biased else product


def mlp(name, *widths):
    def function(x):
        for width in widths[:-1]:
            x = tenon.call(activation(name), x=dense(x, width))["y"]
        return dense(x, widths[-1])

    return function


def op_counts(module):
    fast = transformed(module, OptimizePass(freeze=True), SpeedPass())
    return Counter(op.name.removeprefix("tenon.") for op in fast.walk())


def kinds_of_kernels(module, **options):
    return Counter(kernel.kind for kernel in kernels_of(lambda: tenon.build(module, **options)))


@every_backend
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_and_their_slopes_at_special_values(name, backend):
    feed = {"x": SPECIAL[None], "grad_y": np.ones_like(SPECIAL[None])}
    assert_as_written(tenon.grad(activation(name), "x"), backend, feed, rtol=1e-5, atol=1e-30)


@pytest.mark.parametrize("backend", ["numpy", "trt-sim"])
def test_elu_is_accurate_near_zero_and_far_below(backend):
    x = -np.geomspace(1e-20, 80, 200, dtype=np.float32)[None]
    outputs = tenon.compile(tenon.grad(activation("elu"), "x"), backend)(x=x, grad_y=x**0)
    assert_outputs(outputs, {"y": np.expm1(x), "grad_x": np.exp(x)}, rtol=1e-6, atol=0)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x < 1).where(2, x),
        lambda x: (x > 0).where(x, 0),
        lambda x: (x < np.nan).where(np.nan, x),
        lambda x: (x > 1).where(x, x * 0.5),
        lambda x: (x > 0).where(x, x * np.inf),
        lambda x: (x >= 1).where(1, (x <= 2).where(2, x)),
    ],
)
def test_a_select_that_is_no_extremum_stays(function):
    module = traced(function, "n")
    assert op_counts(module)["select"] == 1
    assert_as_written(module, "trt-sim", {"x": SPECIAL})


@every_backend
@pytest.mark.parametrize("outputs", [1, 3, 8])
@pytest.mark.parametrize("name", SMOOTH)
def test_a_slope_that_is_tied_to_a_product_keeps_infinite_cotangents(name, outputs, backend):
    module = tenon.grad(traced(mlp(name, 8, 8, outputs), "n", 3), "x")
    x, cotangent = (RNG.standard_normal((5, width), np.float32) for width in (3, outputs))
    cotangent[:2, 0] = np.inf, np.nan
    assert op_counts(module)["abs"] >= 1
    assert_as_written(module, backend, {"x": x, "grad_y": cotangent})


@every_backend
@pytest.mark.parametrize("transposed", [(0, 0), (0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize(
    "shapes",
    [
        [(2, 4, 1), (1, 5)],
        [(2, 4, 5), (5, 3)],
        [(2, 4, 5), (2, 3, 5)],
        [(6, 2, 4, 5), (2, 1, 5)],
        [(4, 5), (2, 3, 5)],
        [(2, 3, 4, 5)] * 2,
    ],
    ids=str,
)
def test_thin_and_stacked_products(shapes, transposed, backend):
    lhs, rhs = (RNG.standard_normal(shape, np.float32) for shape in shapes)
    arrays = zip((lhs, rhs.mT if rhs.ndim > 2 else rhs), transposed, strict=True)
    feed = dict(zip("ab", (array.mT if flip else array for array, flip in arrays), strict=True))
    flags = {"transpose_lhs": bool(transposed[0]), "transpose_rhs": bool(transposed[1])}
    inputs = {name: ("float32", list(array.shape)) for name, array in feed.items()}
    module = tenon.trace(lambda a, b: {"y": a.apply(MatMulOp, b, **flags)}, inputs)
    assert_as_written(module, backend, feed)


@with_rtx
@pytest.mark.builder
def test_rotations_of_points_and_their_gradients_need_no_padding():
    inputs = {"points": ("float32", [8, 4096, 3]), "rotations": ("float32", [8, 3, 3])}
    module = tenon.trace(lambda points, rotations: {"y": (points @ rotations).exp()}, inputs)
    assert kinds_of_kernels(tenon.grad(module, list(inputs))).total() <= 2


@every_backend
def test_attention_to_one_key_has_no_product(backend):
    def function(x):
        return x.apply(AttentionOp, x.slice(1, 0, 1), x.slice(1, 1, 1), scale=0.5)

    module, x = traced(function, "n", 6, 8), RNG.standard_normal((2, 6, 8), np.float32)
    assert op_counts(module).keys().isdisjoint({"matmul", "attention"})
    x[0, 3, 0] = np.nan
    assert_as_written(module, backend, {"x": x})


def test_attention_to_one_key_is_not_recognized_again():
    module = traced(
        lambda x: x.apply(AttentionOp, *[x.slice(1, 0, 1)] * 2), 2, 6, 8, dtype="float16"
    )
    counts = op_counts(tenon.grad(module, "x"))
    assert (counts["attention"], counts["softmax"]) == (0, 1)


def attend(x, head=8):
    """The keys and values have half as many heads as the queries."""
    batch, length, width = x.dims
    query, *others = (
        dense(x, size).reshape([batch, length, size // head, head]).transpose([0, 2, 1, 3])
        for size in (width, width // 2, width // 2)
    )
    return query.apply(AttentionOp, *(x.builder.concat([t, t], 1) for t in others))


@every_backend
def test_heads_are_split_by_one_transpose(backend):
    module = traced(attend, "batch", "length", 32)
    assert op_counts(module)["transpose"] == 1
    x = RNG.standard_normal((2, 5, 32), np.float32)
    feed = {"x": x, "grad_y": x.reshape(2, 4, 5, 8)}
    assert_as_written(tenon.grad(module, "x"), backend, feed, atol=1e-4)


@with_rtx
@pytest.mark.builder
@pytest.mark.parametrize("name", [name for name in ACTIVATIONS if name != "crossed bounds"])
def test_an_activation_needs_no_kernel_of_its_own(name):
    assert kinds_of_kernels(traced(mlp(name, 64, 64), 256, 64)).total() == 2


@with_rtx
@pytest.mark.builder
@pytest.mark.parametrize("name", SMOOTH)
def test_a_further_layer_adds_one_kernel_to_each_pass(name):
    modules = (tenon.grad(traced(mlp(name, *[64] * depth), 256, 64), "x") for depth in (3, 4))
    shallow, deep = (kinds_of_kernels(module).total() for module in modules)
    assert deep - shallow == 2


@with_rtx
@pytest.mark.builder
def test_a_sorted_scatter_never_makes_the_host_wait_or_stores_its_masks():
    def function(data, indices, updates):
        return {"y": data.apply(ScatterNDOp, indices, updates, reduction="add")}

    inputs = {"data": ("float32", [250, 64]), "indices": ("int64", [10_000, 1])}
    module = tenon.trace(function, inputs | {"updates": ("float32", [10_000, 64])})
    kernels = kernels_of(lambda: tenon.build(module))
    assert {kernel.kind for kernel in kernels} == {"kgen"}
    assert max(kernel.bytes for kernel in kernels) < 3 * 10_000 * 64 * 4


def head_scores(x, biased=(), size=8):
    """Keys are transposed in another way than queries and values."""
    batch, length, width = x.dims
    query, key, value = (
        dense(x, width, name in biased).reshape([batch, length, width // size, size])
        for name in "qkv"
    )
    scores = query.transpose([0, 2, 1, 3]) @ key.transpose([0, 2, 3, 1])
    return scores @ value.transpose([0, 2, 1, 3])


@every_backend
@pytest.mark.parametrize("biased", ["", "qv", "qkv"])
def test_heads_share_a_transpose_whatever_their_biases(biased, backend):
    module = traced(lambda x: head_scores(x, biased), "batch", "length", 32)
    counts = op_counts(module)
    assert (counts["matmul"], counts["transpose"], counts["add"]) == (3, 1, bool(biased))
    assert_as_written(
        module, backend, {"x": RNG.standard_normal((2, 5, 32), np.float32)}, atol=1e-4
    )


@pytest.mark.builder
@pytest.mark.parametrize("is_head", [True, False])
def test_a_product_is_never_both_transposed_and_sliced(is_head):
    """The builder crashes on that."""

    def function(x):
        wide = dense(x, 192, biased=False)
        query, key = (wide.slice(2, start, 64).reshape([2, 16, 4, 16]) for start in (0, 64))
        key = key if is_head else key.exp()
        return query.transpose([0, 2, 1, 3]) @ key.transpose([0, 2, 3, 1])

    assert len(tenon.build(traced(function, 2, 16, 64)).engines) == 1


@with_rtx
@pytest.mark.builder
@pytest.mark.parametrize("name", ["leaky", "hard swish", "silu"])
def test_an_activation_joins_the_convolution_of_a_signal(name):
    def kernels(activate):
        def function(x):
            kernel = x.builder.weight("kernel", RNG.standard_normal((32, 32, 3), np.float32))
            filtered = sliding.conv(x, kernel, window := Window([Slide(3)]))
            return sliding.conv(activate(filtered), kernel, window)

        return kinds_of_kernels(traced(function, 2, 32, 64)).total()

    assert kernels(lambda x: tenon.call(activation(name, "c"), x=x)["y"]) == kernels(lambda x: x)


@with_rtx
@pytest.mark.builder
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("length", [49, 197, "length"])
def test_an_odd_length_costs_attention_at_most_one_kernel(length, dtype):
    def kernels(size):
        module = traced(lambda x: attend(x, 32), 2, size, 128, dtype=dtype)
        dims = {"length": (1, 256)} if size == "length" else {}
        counts = (kinds_of_kernels(m, dims=dims) for m in (module, tenon.grad(module, "x")))
        return np.array([kinds.total() - kinds["shape_call"] for kinds in counts])

    assert (kernels(length) <= kernels(64) + 1).all()


@every_backend
@pytest.mark.parametrize("length", [0, 1, 2, 3])
def test_padded_attention_takes_the_shortest_lengths(length, backend):
    module = tenon.grad(traced(attend, "batch", "length", 32), "x")
    x = RNG.standard_normal((2, length, 32), np.float32)
    assert_as_written(module, backend, {"x": x, "grad_y": x.reshape(2, 4, length, 8)}, atol=1e-4)


@every_backend
def test_a_gated_layer_takes_one_product_back(backend):
    module = traced(lambda x: dense(dense(x, 48).apply(SiluOp) * dense(x, 48), 16), "n", 16)
    module = tenon.grad(module, "x")
    assert op_counts(module)["matmul"] == 4
    x = RNG.standard_normal((5, 16), np.float32)
    assert_as_written(module, backend, {"x": x, "grad_y": x}, atol=1e-4)
