"""Programs in xDSL's own dialects, converted to `tenon`, against NumPy."""

import numpy as np
import pytest
from scipy.signal import correlate

import tenon
from support.compare import assert_gradient, assert_outputs
from support.ir import parse
from tenon.dialects.verification import verify
from tenon.lowering.upstream.passes import ConvertToTenonPass
from tenon.optimizing import transformed

RNG = np.random.default_rng(0)


def converted(arguments, result_type, body):
    """The body defines %y."""
    text = f"func.func @main({arguments}) -> {result_type} {{\n{body}\nreturn %y : {result_type}}}"
    verify(module := transformed(parse(text), ConvertToTenonPass()))
    return module


def check(module, expected, **feed):
    for backend in ("numpy", "trt-sim"):
        assert_outputs(tenon.compile(module, backend)(feed), {"y": expected})


def floats(*shape):
    return RNG.uniform(-2, 2, shape).astype(np.float32)


X = np.float32([-2.5, -1e-9, 0, 1e-9, 0.5, 2.5, np.nan])
Y = np.float32([1, np.nan, 0, -3, 0.5, 4, 2])
I, J = np.int32([-7, 7, -7, 7, 0, 6, -1]), np.int32([2, 2, -2, -2, 3, 3, 1])  # noqa: E741


@pytest.mark.parametrize(
    ("op", "operands", "expected"),
    [
        ("arith.mulf", (X, Y), X * Y),
        ("arith.maximumf", (X, Y), np.maximum(X, Y)),
        ("arith.maxnumf", (X, Y), np.fmax(X, Y)),
        ("arith.minnumf", (X, Y), np.fmin(X, Y)),
        ("arith.divsi", (I, J), np.int32(np.trunc(I / J))),
        ("arith.remsi", (I, J), np.fmod(I, J)),
        ("arith.floordivsi", (I, J), I // J),
        ("arith.ceildivsi", (I, J), -(-I // J)),
        ("math.trunc", (X,), np.trunc(X)),
        ("math.round", (X,), np.float32([-3, 0, 0, 0, 1, 3, np.nan])),
        ("math.roundeven", (X,), np.rint(X)),
        ("math.expm1", (X,), np.expm1(X)),
        ("math.log1p", (np.abs(X),), np.log1p(np.abs(X))),
        ("math.exp2", (X,), np.exp2(X)),
        ("math.log2", (X + 3,), np.log2(X + 3)),
        ("math.rsqrt", (X + 3,), (X + 3) ** -0.5),
        ("arith.cmpf ule,", (X, Y), ~(X > Y)),
        ("arith.cmpf one,", (X, Y), (X < Y) | (X > Y)),
        ("arith.cmpf ord,", (X, Y), ~np.isnan(X + Y)),
        ("arith.cmpi sge,", (I, J), I >= J),
        ("arith.cmpi ult,", (I, J), I.view(np.uint32) < J.view(np.uint32)),
        ("arith.xori", (I > 0, J > 0), (I > 0) ^ (J > 0)),
    ],
)
def test_elementwise(op, operands, expected):
    def type_of(array):
        return f"tensor<7x{ {'f': 'f32', 'i': 'i32', 'b': 'i1'}[array.dtype.kind] }>"

    feed = dict(zip("ab", operands, strict=False))
    arguments = ", ".join(f"%{name}: {type_of(array)}" for name, array in feed.items())
    names = ", ".join(f"%{name}" for name in feed)
    body = f"%y = {op} {names} : {type_of(operands[0])}"
    module = converted(arguments, type_of(expected), body)
    assert_outputs(tenon.compile(module, "numpy")(feed), {"y": expected}, rtol=1e-6, atol=0)


DENSE_LAYER = """
%c0 = arith.constant 0 : index
%zero = arith.constant 0.0 : T
%n = tensor.dim %x, %c0 : tensor<?x3xT>
%empty = tensor.empty(%n) : tensor<?x4xT>
%init = linalg.fill ins(%zero : T) outs(%empty : tensor<?x4xT>) -> tensor<?x4xT>
%h = linalg.matmul ins(%x, %w : tensor<?x3xT>, tensor<3x4xT>) outs(%init : tensor<?x4xT>)
  -> tensor<?x4xT>
%y = math.tanh %h : tensor<?x4xT>
"""


def dense_layer(type):
    arguments = f"%x: tensor<?x3x{type}>, %w: tensor<3x4x{type}>"
    return converted(arguments, f"tensor<?x4x{type}>", DENSE_LAYER.replace("T", type))


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_named_ops_with_a_dynamic_size(rows):
    x, w = floats(rows, 3), floats(3, 4)
    check(dense_layer("f32"), np.tanh(x @ w), x=x, w=w)


def test_gradient_of_linalg():
    feed = {"x": RNG.random((5, 3)), "w": RNG.random((3, 4))}
    assert_gradient(dense_layer("f64"), [feed], ["x", "w"], "y")


@pytest.mark.builder
def test_linalg_builds_with_its_gradient():
    module = tenon.grad(dense_layer("f32"), wrt=["w"], of="y")
    feeds = [{"x": floats(n, 3), "w": floats(3, 4), "grad_y": floats(n, 4)} for n in (1, 6)]
    assert tenon.build(module, examples=feeds).fallback_ops == []


def generic(maps, iterators, ins, out, body):
    maps = ", ".join(f"affine_map<{text}>" for text in maps)
    return (
        f"%y = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}"
        f" ins({ins}) outs({out}) {{ {body} }} -> {out.split(': ')[1]}"
    )


def test_generic_with_a_window_and_a_reduction():
    body = generic(
        ["(i, k) -> (2 * i + k)", "(i, k) -> (k)", "(i, k) -> (i)"],
        '"parallel", "reduction"',
        "%x, %w : tensor<9xf32>, tensor<3xf32>",
        "%b : tensor<4xf32>",
        """^bb0(%p: f32, %q: f32, %sum: f32):
        %m = arith.mulf %p, %q : f32
        %s = arith.addf %sum, %m : f32
        linalg.yield %s : f32""",
    )
    arguments = "%x: tensor<9xf32>, %w: tensor<3xf32>, %b: tensor<4xf32>"
    x, w, b = floats(9), floats(3), floats(4)
    expected = np.correlate(x, w)[::2] + b
    check(converted(arguments, "tensor<4xf32>", body), expected, x=x, w=w, b=b)


def test_generic_that_reads_its_position_and_permutes():
    body = generic(
        ["(i, j) -> (i, 0)", "(i, j) -> (j, i)"],
        '"parallel", "parallel"',
        "%x : tensor<2x1xf32>",
        "%b : tensor<3x2xf32>",
        """^bb0(%p: f32, %old: f32):
        %j = linalg.index 1 : index
        %q = tensor.extract %t[%j] : tensor<3xf32>
        %s = arith.subf %p, %q : f32
        linalg.yield %s : f32""",
    )
    arguments = "%x: tensor<2x1xf32>, %t: tensor<3xf32>, %b: tensor<3x2xf32>"
    x, t = floats(2, 1), floats(3)
    check(converted(arguments, "tensor<3x2xf32>", body), (x - t).T, x=x, t=t, b=floats(3, 2))


def test_reduce_broadcast_and_transpose():
    body = """
    %top = linalg.reduce ins(%x : tensor<2x3x4xf32>) outs(%b : tensor<2x4xf32>) dimensions = [1]
      (%p: f32, %q: f32) {
        %m = arith.maximumf %p, %q : f32
        linalg.yield %m : f32
      }
    %e = tensor.empty() : tensor<4x2xf32>
    %t = linalg.transpose ins(%top : tensor<2x4xf32>) outs(%e : tensor<4x2xf32>)
      permutation = [1, 0]
    %f = tensor.empty() : tensor<4x5x2xf32>
    %y = linalg.broadcast ins(%t : tensor<4x2xf32>) outs(%f : tensor<4x5x2xf32>) dimensions = [1]
    """
    module = converted("%x: tensor<2x3x4xf32>, %b: tensor<2x4xf32>", "tensor<4x5x2xf32>", body)
    x, b = floats(2, 3, 4), floats(2, 4)
    check(module, np.maximum(x.max(1), b).T[:, None].repeat(5, 1), x=x, b=b)


@pytest.mark.parametrize(
    ("data", "kernel"),
    [
        ("nchw", "fchw"),
        ("nhwc", "hwcf"),
        ("nhwc", "fhwc"),
        ("ngchw", "fgchw"),
        ("ngchw", "gfchw"),
        ("nhwgc", "gfhwc"),
    ],
)
def test_convolutions(data, kernel):
    groups = 2 if "g" in data else 1
    x, w, b = floats(2, groups, 3, 8, 6), floats(groups, 4, 3, 3, 2), floats(2, groups, 4, 3, 5)
    expected = b.copy()
    for n, g, f in np.ndindex(b.shape[:3]):
        expected[n, g, f] += correlate(x[n, g], w[g, f], "valid")[0, ::2]
    feed = {
        "x": np.einsum(f"ngchw->{data}", x),
        "w": np.einsum(f"gfchw->{kernel}", w),
        "b": np.einsum(f"ngchw->{data}", b),
    }
    tx, tw, tb = (f"tensor<{'x'.join(map(str, array.shape))}xf32>" for array in feed.values())
    body = f"""%y = linalg.conv_2d_{data}_{kernel}
      {{strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}}
      ins(%x, %w : {tx}, {tw}) outs(%b : {tb}) -> {tb}"""
    module = converted(f"%x: {tx}, %w: {tw}, %b: {tb}", tb, body)
    check(module, np.einsum(f"ngchw->{data}", expected), **feed)


def test_tensor_ops():
    body = """
    %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x6xf32> into tensor<12xf32>
    %grid = tensor.expand_shape %flat [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
    %row = tensor.extract_slice %grid[1, 0] [1, 2] [1, 2] : tensor<3x4xf32> to tensor<2xf32>
    %put = tensor.insert_slice %row into %grid[1, 3] [2, 1] [1, 1] : tensor<2xf32> into tensor<3x4xf32>
    %seven = arith.constant 7.0 : f32
    %padded = tensor.pad %put low[1, 0] high[0, 0] {
    ^bb0(%i: index, %j: index):
      tensor.yield %seven : f32
    } : tensor<3x4xf32> to tensor<4x4xf32>
    %both = tensor.concat dim(0) %padded, %grid : (tensor<4x4xf32>, tensor<3x4xf32>) -> tensor<7x4xf32>
    %y = tensor.cast %both : tensor<7x4xf32> to tensor<?x4xf32>
    """  # noqa: E501
    grid = (x := floats(2, 6)).reshape(3, 4)
    put = grid.copy()
    put[1:, 3] = grid[1, ::2]
    expected = np.concatenate([np.full((1, 4), 7, np.float32), put, grid])
    check(converted("%x: tensor<2x6xf32>", "tensor<?x4xf32>", body), expected, x=x)


def test_tosa():
    body = """
    %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
    %mean = tosa.avg_pool2d %x, %zp, %zp {kernel = array<i64: 1, 2>, stride = array<i64: 1, 2>,
      pad = array<i64: 0, 0, 0, 1>, acc_type = f32}
      : (tensor<1x2x3x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
    %sum = tosa.reduce_sum %mean {axis = 1 : i32} : (tensor<1x2x2x1xf32>) -> tensor<1x1x2x1xf32>
    %d = tosa.sub %mean, %sum : (tensor<1x2x2x1xf32>, tensor<1x1x2x1xf32>) -> tensor<1x2x2x1xf32>
    %y = tosa.clamp %d {min_val = -1.0 : f32, max_val = 0.5 : f32}
      : (tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
    """
    x = floats(1, 2, 3, 1)
    mean = np.stack([x[:, :, :2].mean(2), x[:, :, 2]], 2)
    expected = np.clip(mean - mean.sum(1, keepdims=True), -1, 0.5)
    check(converted("%x: tensor<1x2x3x1xf32>", "tensor<1x2x2x1xf32>", body), expected, x=x)
