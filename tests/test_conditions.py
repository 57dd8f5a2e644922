"""What verifiers refuse at once, what becomes a condition, and how either is told."""

import numpy as np
import onnx.parser
import pytest

import tenon
from tenon.dialects.dims import floor_div, symbol
from tenon.dialects.functions import entry_function, returned_values
from tenon.dialects.requirements import requirements_of
from tenon.dialects.tenon.reshapes import ReshapeOp
from tenon.dialects.types import dims_of
from tenon.optimizing import transformed
from tenon.transforms.conditions import AssumeRangePass
from tenon.transforms.pipeline import OptimizePass


def load(graph):
    return tenon.load(
        onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> g {graph}')
    )


def conditions(module):
    return [str(r.condition) for r in requirements_of(entry_function(tenon.optimize(module)))]


def reshaped(shape, *targets):
    def function(x):
        for target in targets:
            x = x.apply(ReshapeOp, target=target)
        return {"y": x}

    return tenon.trace(function, {"x": ("float32", shape)})


@pytest.mark.parametrize(
    ("shape", "target", "message"),
    [
        ((2, 3, 4), [5, 5], "needs 24 == 25, which no input can satisfy"),
        ((2, 3, 4), [-1, -1], "only one -1"),
        (("N", 4), [3, 5], r"needs 4\*N == 15, which no input can satisfy"),
        ((6,), [0, 0], "an axis past the last"),
        ((5, 3), [-1, 2], "must divide 15 elements evenly into groups of 2"),
        ((6,), [-5], "neither a size nor one of the codes"),
        ((6,), [-4, 6], "must be followed by two sizes"),
    ],
)
def test_what_no_input_can_satisfy_is_refused(shape, target, message):
    with pytest.raises(tenon.TenonError, match=message):
        reshaped(shape, target)


def test_an_error_names_the_node_the_condition_and_the_fix():
    module = load("""(float[batch, seq, 4] x) => (float[1, ?] y)
        <int64[1] one = {1}, int64[1] four = {4}, int64[1] index = {1}> {
            shape = Shape(x)
            length = Gather(shape, index)
            target = Concat<axis = 0>(one, length, four)
            [flatten] y = Reshape(x, target)
        }""")
    with pytest.raises(tenon.TenonError) as raised:
        tenon.compile(module, "numpy")(x=np.zeros((2, 3, 4), np.float32))
    first, condition, fix = str(raised.value).split("\n  ")
    assert first.startswith("node 'flatten'")
    assert "f32[batch, seq, 4]" in first
    assert condition.startswith("needs batch == 1 or seq == 0, but")
    assert "batch = 2" in condition
    assert fix.startswith("fix: the target fixes batch at 1; export the model with a dynamic batch")


def test_shape_arithmetic_merges_dims_and_splits_them_again():
    module = load("""(float[batch, seq, 4] x) => (float[?, ?] flat, float[?, ?, ?] y)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] rest = {-1}> {
            shape = Shape(x)
            b = Gather(shape, zero)
            s = Gather(shape, one)
            rows = Mul(b, s)
            merged = Concat<axis = 0>(rows, rest)
            flat = Reshape(x, merged)
            split = Concat<axis = 0>(b, s, rest)
            y = Reshape(flat, split)
        }""")
    batch, seq = symbol("batch"), symbol("seq")
    flat, y = returned_values(function := entry_function(tenon.optimize(module)))
    assert dims_of(flat) == (batch * seq, 4)
    assert y is function.args[0]


def test_a_condition_outlives_the_op_that_stated_it():
    assert conditions(reshaped(["n"], [-1, 3], [-1])) == ["n % 3 == 0"]


def test_a_condition_outlives_an_op_that_only_gave_a_shape():
    module = load("""(float[n] x) => (int64[2] y) <int64[2] target = {-1, 3}> {
        rows = Reshape(x, target)
        y = Shape(rows)
    }""")
    assert conditions(module) == ["n % 3 == 0"]


def test_an_index_error_outlives_a_gather_that_only_gave_a_shape():
    module = load("""(float[n] x) => (int64[1] y) <int64[2] indices = {1, -3}> {
        picked = Gather(x, indices)
        y = Shape(picked)
    }""")
    assert conditions(module) == ["3 <= n"]


def test_expand_checks_the_requested_size_too():
    module = load("""(float[2] x, float[m] z) => (float[?] y) {
        shape = Shape(z)
        y = Expand(x, shape)
    }""")
    assert conditions(module) == ["m == 1 or m == 2"]


def test_a_condition_on_data_stays_with_its_op():
    def function(count):
        rows = count.builder.iota(count.elements[0]).apply(ReshapeOp, target=[2, 3])
        return {"y": rows.slice(0, 0, 2).apply(ReshapeOp, target=[-1]).slice(0, 0, 1)}

    run = tenon.compile(tenon.trace(function, {"count": ("int64", [1])}), "numpy")
    assert run(count=np.array([6]))["y"].tolist() == [0]
    with pytest.raises(tenon.TenonError, match="as many elements"):
        run(count=np.array([7]))


def test_two_named_dims_broadcast_under_one_condition():
    module = load("(float[n] x, float[m] z) => (float[?] y) { y = Add(x, z) }")
    assert conditions(module) == ["m == 1 or n == 1 or m == n"]


def test_only_the_strictest_limit_stays():
    def function(x):
        half = x.slice(0, 0, floor_div(x.dims[0], 2))
        return {"a": x.slice(0, 3, 1), "b": half.exp().slice(0, 4, 1)}

    assert conditions(tenon.trace(function, {"x": ("float32", ["n"])})) == ["10 <= n"]


def test_conditions_that_clash_are_refused():
    module = load("""(float[n] x) => (float[2] a, float[3] b)
        <int64[1] two = {2}, int64[1] three = {3}> {
            [first] a = Reshape(x, two)
            [second] b = Reshape(x, three)
        }""")
    with pytest.raises(tenon.TenonError, match=r"needs n == 3, but node 'first'.* needs n == 2"):
        tenon.optimize(module)


def test_a_range_decides_a_branch():
    module = load("""(float[n] x) => (float[?] y) <int64 one = {1}> {
        size = Size(x)
        alone = Equal(size, one)
        y = If(alone) <
            then_branch = t () => (float[?] a) { a = Exp(x) },
            else_branch = e () => (float[?] b) { b = Neg(x) }
        >
    }""")
    limited = transformed(module, AssumeRangePass("n", 2, 8), OptimizePass())
    assert [op.name for op in entry_function(limited).body.ops] == ["tenon.neg", "func.return"]
    with pytest.raises(tenon.TenonError, match="compiled for sizes from 2 to 8"):
        tenon.compile(limited, "numpy")(x=np.zeros(1, np.float32))


@pytest.mark.parametrize(
    ("limit", "message"),
    [(AssumeRangePass("m", 1, 2), "no dim is named 'm'"), (AssumeRangePass("n", 3, 2), "no range")],
)
def test_a_bad_range(limit, message):
    with pytest.raises(tenon.TenonError, match=message):
        transformed(reshaped(["n"]), limit)
