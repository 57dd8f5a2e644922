import math
import weakref

import numpy as np
import pytest

import tenon
from tenon.dialects import numerics
from tenon.dialects.control_flow import loop
from tenon.dialects.dtypes import I64
from tenon.dialects.functions import entry_function
from tenon.dialects.locations import node_location
from tenon.dialects.tenon.selection import leading_indices
from tenon.dialects.tenon.unary import ErfOp
from tenon.runtime.interpreter import Interpreter

X = {"x": ("float32", ["n", 2])}


def run(module, *arrays, **options):
    return Interpreter(module, **options).run(entry_function(module), arrays)


def test_a_value_is_freed_after_its_last_reader():
    def chain(x):
        for _ in range(6):
            x = x.exp().log()
        return {"y": x}

    seen, most_alive = [], 0

    def count_alive(op, operands, results):
        nonlocal most_alive
        seen.extend(map(weakref.ref, results))
        most_alive = max(most_alive, sum(array() is not None for array in seen))

    run(tenon.trace(chain, X), np.ones((3, 2), np.float32), observer=count_alive)
    assert (len(seen), most_alive) == (12, 2)


def test_no_input_or_viewed_value_is_overwritten():
    def build(x):
        grown = x.exp()
        view = grown.transpose([1, 0])
        return {"y": (grown + 1) * 2, "z": view + 0, "w": x + 1}

    x = np.zeros((3, 2), np.float32)
    y, z, w = run(tenon.trace(build, X), x)
    assert [np.unique(array).tolist() for array in (x, y, z, w)] == [[0], [4], [1], [1]]


def test_a_loop_does_not_overwrite_an_outer_value():
    def build(x):
        one = x.exp()
        count = x.builder.scalar(3, I64)
        return {"y": loop(count, [x], lambda counter, total: [(one + one) * 2 + total])[0]}

    (y,) = run(tenon.trace(build, X), np.zeros((1, 2), np.float32))
    assert y.tolist() == [[12, 12]]


def test_shapes_follow_each_call():
    module = tenon.trace(lambda x: {"y": x.reshape([2, 1, x.dims[0], 1]) + x.dims[0]}, X)
    interpreter = Interpreter(module)
    for n in (3, 5, 0, 3):
        (y,) = interpreter.run(entry_function(module), [np.zeros((n, 2), np.float32)])
        np.testing.assert_array_equal(y, np.full((2, 1, n, 1), n))


def test_an_error_inside_a_loop_names_the_node():
    def build(x):
        def body(counter):
            x.builder.location = node_location("lookup")
            return [x.gather(counter, 0)]

        return {"y": loop(x.builder.scalar(4, I64), [], body)[0]}

    with pytest.raises(tenon.TenonError, match=r"node 'lookup' .* index 3 is out of range"):
        run(tenon.trace(build, X), np.zeros((3, 2), np.float32))


def test_timings_cover_each_op():
    def build(x):
        return {"y": loop(x.builder.scalar(2, I64), [x], lambda counter, h: [h.exp()])[0]}

    run(tenon.trace(build, X), np.zeros((3, 2), np.float32), timings=(timings := {}))
    assert {op.name for op in timings} == {"tenon.constant", "tenon.loop", "tenon.exp"}


def test_erf_in_f32_is_accurate_from_zero_to_infinity():
    magnitudes = np.concatenate([np.geomspace(1e-30, 1e30, 999), np.linspace(0, 5, 40_000)])
    x = np.array([*magnitudes, *-magnitudes, np.inf, -np.inf, np.nan], np.float32)
    module = tenon.trace(lambda x: {"y": x.apply(ErfOp)}, {"x": ("float32", ["n"])})
    np.testing.assert_allclose(run(module, x)[0], list(map(math.erf, x)), rtol=3e-7)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int64", "bool"])
@pytest.mark.parametrize("shapes", [[(60, 50), (50,), ()], [(60, 50), (), (2, 1, 50)]])
def test_a_large_select_keeps_every_bit(dtype, shapes):
    rng = np.random.default_rng(0)
    special = np.array([0.0, -0.0, 1, -3, *[np.nan, np.inf] * dtype.startswith("float")])
    condition = (rng.random(shapes[0][::-1]) < 0.5).T
    choices = [np.asarray(rng.choice(special, shape), dtype) for shape in shapes[1:]]
    actual, expected = numerics.select(condition, *choices), np.where(condition, *choices)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


def test_softplus_is_accurate_in_both_tails():
    x = np.array([*np.linspace(-80, 200, 40_000), -np.inf, np.inf, np.nan], np.float32)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(numerics.softplus(x), np.logaddexp(x, 0, dtype=float), 4e-7)


@pytest.mark.parametrize("exponent", [-3, -2, 0, 3, 4, 0.5, 1e20, np.inf])
def test_powers_of_negative_numbers(exponent):
    x, exponent = np.float32([-2.5, -1, -0.0, 0, 3, -np.inf, np.nan]), np.float32([[exponent]])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(numerics.power(x, exponent), x**exponent, 2e-7, strict=True)


@pytest.mark.parametrize("spread", [3, 10**6])
@pytest.mark.parametrize("axis", [0, 2])
def test_few_of_many_are_the_start_of_a_stable_sort(axis, spread):
    x = np.random.default_rng(0).integers(0, spread, (100, 2, 90))
    expected = (-x).argsort(axis, stable=True).take(range(5), axis)
    np.testing.assert_array_equal(leading_indices(x, 5, axis, largest=True), expected)


@pytest.mark.parametrize("width", [1, 7, 40_000])
def test_a_scatter_adds_in_order_whatever_its_blocks(width):
    rng = np.random.default_rng(0)
    index = tuple(rng.integers(-3, 3, (2, 100_000 // width, 2)))
    updates = rng.standard_normal((*index[0].shape, width), np.float32)
    actual, expected = np.zeros((2, 3, 3, width), np.float32)
    numerics.reduce_at(np.add, actual, index, updates)
    np.add.at(expected, index, updates)
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("keepdims", [False, True])
def test_many_short_sums(keepdims):
    x = np.arange(3000).reshape(10, 100, 3)
    expected = x.sum(2, keepdims=keepdims)
    np.testing.assert_array_equal(numerics.reduce(x, "sum", (2,), keepdims), expected, strict=True)
