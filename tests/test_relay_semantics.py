"""The reshape family on the cases of TVM's Relay, and on the defects that Relay had."""

import numpy as np
import onnx.parser
import pytest

import tenon
from support.compare import assert_gradient
from tenon.dialects.dims import symbol
from tenon.dialects.functions import entry_function, returned_values
from tenon.dialects.tenon.broadcasts import BroadcastToLikeOp, CollapseSumLikeOp, CollapseSumToOp
from tenon.dialects.tenon.constants import constant_of
from tenon.dialects.tenon.indexing import GatherNDOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeLikeOp, ReshapeOp
from tenon.dialects.tenon.shapes import ShapeOfOp, SizeOp
from tenon.dialects.types import dims_of

on_both = pytest.mark.parametrize("backend", ["numpy", "trt-sim"])


def counting(*shape, dtype="float32"):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def traced(function, *shapes, dtype="float32"):
    inputs = {name: (dtype, shape) for name, shape in zip("xz", shapes, strict=False)}
    return tenon.trace(lambda *tensors: {"y": function(*tensors)}, inputs)


def result_of(module):
    return returned_values(entry_function(module))[0]


def static(target, **options):
    return lambda x: x.apply(ReshapeOp, target=target, **options)


def dynamic(target, **options):
    return lambda x: x.apply(DynamicReshapeOp, x.builder.constant(target, "int64"), **options)


RESHAPES = [
    ((2, 3, 4), [8, 3], (8, 3)),
    ((2, 3, 4), [4, 0, 2], (4, 3, 2)),
    ((2, 3, 4), [2, 0, 0], (2, 3, 4)),
    ((2, 3, 4), [0, -1], (2, 12)),
    ((2, 3, 4), [-1, 0], (8, 3)),
    ((2, 3, 4), [-3, 4], (6, 4)),
    ((2, 3, 4), [0, -3], (2, 12)),
    ((4, 7), [2, 7, 2], (2, 7, 2)),
    ((2, 3, 4, 5), [-3, -3], (6, 20)),
    ((2, 3, 4), [2, -2], (2, 3, 4)),
    ((2, 3, 4), [-4, 1, 2, -2], (1, 2, 3, 4)),
    ((2, 3, 4), [2, -4, -1, 3, -2], (2, 1, 3, 4)),
    ((), [1, -1], (1, 1)),
    ((1, 1), [], ()),
    # Relay put -1 at its entry's position, which the codes before it shift.
    ((2, 3, 4), [-4, 1, 2, -1], (1, 2, 12)),
    ((2, 3, 4), [-2, -1], (2, 3, 4, 1)),
]


@on_both
@pytest.mark.parametrize("form", [static, dynamic])
@pytest.mark.parametrize(("shape", "target", "expected"), RESHAPES)
def test_reshape(shape, target, expected, form, backend):
    module, x = traced(form(target), shape), counting(*shape)
    assert dims_of(result_of(module)) == expected
    np.testing.assert_array_equal(tenon.compile(module, backend)(x=x)["y"], x.reshape(expected))


@pytest.mark.parametrize(("shape", "target", "expected"), RESHAPES)
def test_the_gradient_of_a_reshape(shape, target, expected):
    module = traced(lambda x: dynamic(target)(x).exp(), shape, dtype="float64")
    assert_gradient(module, [{"x": counting(*shape, dtype="float64") / 50}], ["x"], "y")


@on_both
@pytest.mark.parametrize(("shape", "target", "expected"), [*RESHAPES[:5], RESHAPES[7]])
def test_a_target_that_only_the_call_gives(shape, target, expected, backend):
    inputs = {"x": ("float32", shape), "target": ("int64", [len(target)])}
    module = tenon.trace(lambda x, target: {"y": x.apply(DynamicReshapeOp, target)}, inputs)
    run, x = tenon.compile(tenon.grad(module, "x"), backend), counting(*shape)
    outputs = run(x=x, target=np.array(target), grad_y=x.reshape(expected))
    np.testing.assert_array_equal(outputs["y"], x.reshape(expected))
    np.testing.assert_array_equal(outputs["grad_x"], x)


@on_both
@pytest.mark.parametrize(("shape", "other"), [((2, 3, 4), (8, 3)), ((4, 7), (2, 7, 2))])
def test_a_shape_operand_has_a_gradient_of_zero(shape, other, backend):
    module = traced(
        lambda x, z: x.apply(DynamicReshapeOp, z.apply(ShapeOfOp)) + z * 2, shape, other
    )
    x, cotangent = counting(*shape), counting(*other) + 1
    run = tenon.compile(tenon.grad(module, ["x", "z"]), backend)
    outputs = run(x=x, z=np.zeros_like(cotangent), grad_y=cotangent)
    np.testing.assert_array_equal(outputs["y"], x.reshape(other))
    np.testing.assert_array_equal(outputs["grad_x"], cotangent.reshape(shape))
    np.testing.assert_array_equal(outputs["grad_z"], cotangent * 2)


OFFLOADED = [
    (["n", 3, 2, 3], [-1, 3, 2, 3]),
    (["n", 3, 2, 3], [-1, 1, 2, 3]),
    ([1, "n", 2, 3], [1, -1, 2, 3]),
    (["n", 3, 2, 3], [-1, 18]),
]


@pytest.mark.parametrize(
    "backend", ["numpy", "trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)]
)
@pytest.mark.parametrize(("shape", "target"), OFFLOADED)
def test_one_model_serves_each_batch_in_turn(shape, target, backend):
    module = traced(static(target), shape)
    run = tenon.compile(module, backend, dims={"n": (0, 1, 3)}, require_full=True)
    for n in (1, 1, 0, 2, 3, 0, 1, 3, 2):
        x = counting(*(n if dim == "n" else dim for dim in shape))
        np.testing.assert_array_equal(run(x=x)["y"], x.reshape(target), strict=True)


@pytest.mark.builder
@pytest.mark.parametrize(("shape", "target"), OFFLOADED)
def test_a_dynamic_reshape_is_one_engine(shape, target):
    plan = tenon.build(traced(static(target), shape), dims={"n": (0, 1, 3)})
    assert (len(plan.engines), list(plan.fallback_ops)) == (1, [])


@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize(("shape", "size"), [((8, 9, 10), 720), ((5, 11, 7), 385), ((), 1)])
def test_size_folds_to_a_scalar(shape, size, dtype):
    module = tenon.optimize(traced(lambda x: x.apply(SizeOp, dtype=dtype), shape))
    np.testing.assert_array_equal(
        constant_of(result_of(module)), np.array(size, dtype), strict=True
    )


@on_both
@pytest.mark.parametrize(("shape", "index"), [((4,), [1]), ((1, 4), [0, 3])])
def test_gather_nd_gives_a_scalar(shape, index, backend):
    module = traced(lambda x: x.apply(GatherNDOp, x.builder.constant(index)), shape)
    y = tenon.compile(module, backend)(x=counting(*shape))["y"]
    assert (y.shape, y) == ((), index[-1])


@on_both
def test_two_reshapes_share_one_constant(backend):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        g (float[4,3,3,4] x) => (float[6,2,4,3] y) {
            target = Constant<value = int64[4] {6, 2, 4, 3}>()
            a = Reshape(x, target)
            b = Reshape(x, target)
            y = Add(a, b)
        }""")
    y = tenon.compile(tenon.load(model), backend)(x=counting(4, 3, 3, 4))["y"]
    np.testing.assert_array_equal(y, counting(6, 2, 4, 3) * 2)


@on_both
def test_collapse_and_broadcast_back(backend):
    def function(x, z):
        collapsed = x.apply(CollapseSumLikeOp, z)
        return {"sum": collapsed, "back": collapsed.apply(BroadcastToLikeOp, x)}

    module = tenon.trace(function, {"x": ("int8", [3, 4, 5, 6]), "z": ("int8", [4, 1, 6])})
    x = counting(3, 4, 5, 6, dtype="int8")
    outputs = tenon.compile(module, backend)(x=x, z=np.zeros((4, 1, 6), np.int8))
    expected = x.sum((0, 2), np.int8)[:, None]
    np.testing.assert_array_equal(outputs["sum"], expected, strict=True)
    np.testing.assert_array_equal(outputs["back"], np.broadcast_to(expected, x.shape), strict=True)


def test_copied_axes_cancel_before_the_wildcard_is_solved():
    assert dims_of(result_of(traced(static([0, -1]), ["n", 3, 4]))) == (symbol("n"), 12)


def test_reverse_order():
    assert dims_of(result_of(traced(static([-1, 0], reverse=True), [10, 5, 4]))) == (50, 4)


@pytest.mark.parametrize(
    ("like", "ranges", "expected"),
    [
        ((6, 4), {}, (6, 4)),
        ((7, 6, 2), {"lhs_begin": 1, "rhs_begin": 1}, (2, 6, 2)),
        ((6, 9), {"lhs_end": -1, "rhs_end": 1}, (6, 4)),
        ((5, 2, 2), {"lhs_begin": -1, "rhs_begin": -2}, (2, 3, 2, 2)),
    ],
)
def test_ranges_of_reshape_like(like, ranges, expected):
    module = traced(lambda x, z: x.apply(ReshapeLikeOp, z, **ranges), (2, 3, 4), like)
    y = tenon.compile(module, "numpy")(x=counting(2, 3, 4), z=counting(*like))["y"]
    np.testing.assert_array_equal(y, counting(*expected))


@on_both
@pytest.mark.parametrize("form", [static, dynamic])
def test_rewrites_keep_allowzero(form, backend):
    def chain(x):
        return form([3, 0, 2], allowzero=True)(form([4, 0], allowzero=True)(x))

    assert tenon.compile(traced(chain, (0, 5)), backend)(x=counting(0, 5))["y"].shape == (3, 0, 2)


@on_both
@pytest.mark.parametrize("form", ["like", "to"])
def test_run_time_decides_which_axes_collapse(form, backend):
    def collapse(x, z):
        if form == "like":
            return x.apply(CollapseSumLikeOp, z)
        return x.apply(CollapseSumToOp, z.apply(ShapeOfOp))

    run = tenon.compile(traced(collapse, ["n", 2], ["m", 2]), backend)
    for n, m in ((3, 3), (3, 1), (1, 1), (0, 1), (0, 0)):
        x = counting(n, 2)
        expected = x if n == m else x.sum(0, keepdims=True)
        np.testing.assert_array_equal(run(x=x, z=counting(m, 2))["y"], expected, strict=True)
