"""What a forward pass keeps for a backward pass that runs later."""

import numpy as np
import pytest
from xdsl.dialects.builtin import ModuleOp

import tenon
from support import control_programs
from tenon.dialects.functions import entry_function, output_names, returned_values
from tenon.dialects.tenon.convolution import ConvOp
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.unary import GeluOp, ReluOp, TanhOp
from tenon.transforms.grad import pullback_of
from tenon.transforms.keeping import with_kept_values

WIDE = 32


def run(function, *arrays):
    model = tenon.compile(ModuleOp([function.clone()]), "numpy")
    return list(model(dict(zip(model.signature.inputs, arrays, strict=True))).values())


def split(module, arrays):
    """The ops whose results are kept, and the backward pass, which gives the usual gradients."""
    function = entry_function(module)
    inputs, count = range(len(arrays)), len(output_names(function))
    forward = with_kept_values(function, inputs, [0])
    backward = pullback_of(forward, inputs, [0], range(count, len(output_names(forward))))
    results = run(forward, *arrays)
    cotangent = np.asarray(np.cos(results[0]))
    actual = [*results[:count], *run(backward, *arrays, cotangent, *results[count:])]
    expected = run(function, *arrays) + run(pullback_of(function, inputs, [0]), *arrays, cotangent)
    for one, other in zip(actual, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-9, atol=1e-12)
    return [value.op.name for value in returned_values(forward)[count:]], backward


def split_formula(formula, *shapes):
    rng = np.random.default_rng(0)
    specs = {f"x{i}": ("float64", shape) for i, shape in enumerate(shapes)}
    arrays = [rng.standard_normal([5 if d == "n" else d for d in shape]) / 4 for shape in shapes]
    return split(tenon.trace(lambda *xs: {"y": formula(*xs)}, specs), arrays)


@pytest.mark.parametrize(
    ("between", "kept"),
    [
        (lambda product: (product + 1).apply(ReluOp), "tenon.relu"),
        (lambda product: (product + 1).apply(GeluOp), "tenon.add"),
        (lambda product: product.sum([0], keepdims=True).exp(), "tenon.exp"),
    ],
)
def test_one_value_is_kept_between_two_products(between, kept):
    shapes = ["n", WIDE], [WIDE, WIDE], [WIDE, 2]
    ops, backward = split_formula(lambda x, v, w: between(x @ v) @ w, *shapes)
    assert ops == [kept]
    assert sum(isinstance(op, MatMulOp) for op in tenon.optimize(ModuleOp([backward])).walk()) == 4


def test_a_sum_of_products_is_kept_as_one():
    shapes = ["n", WIDE], [WIDE, WIDE], [WIDE, WIDE]
    assert split_formula(lambda x, v, w: (x @ v + x @ w).apply(GeluOp), *shapes)[0] == ["tenon.add"]


def test_a_value_is_kept_before_it_is_broadcast():
    shapes = [1, WIDE], [WIDE, WIDE], [7, WIDE]
    assert split_formula(lambda x, w, b: (x @ w + b).exp(), *shapes)[0] == ["tenon.matmul"]


@pytest.mark.parametrize(("terms", "count"), [(3, 0), (WIDE, 1), ("n", 1)])
def test_short_products_are_computed_again(terms, count):
    kept, _ = split_formula(lambda x, w: (x @ w).apply(TanhOp), [4, terms], [terms, WIDE])
    assert len(kept) == count


@pytest.mark.parametrize(("groups", "count"), [(1, 1), (8, 0)])
def test_depthwise_convolutions_are_computed_again(groups, count):
    shapes = ["n", 8, 4, 4], [8, 8 // groups, 3, 3]
    kept, _ = split_formula(lambda x, w: x.apply(ConvOp, w, groups=groups).exp(), *shapes)
    assert len(kept) == count


@pytest.mark.parametrize("seed", range(10))
def test_branches_and_loops_keep_their_gradients(seed):
    module = control_programs.random_module(seed, 2, "float64")
    for feed in control_programs.random_feeds("float64")[:2]:
        split(module, list(feed.values()))


@pytest.mark.builder
def test_both_passes_build_when_a_kept_size_is_a_formula():
    def layers(x, kernel):
        features = x.apply(ConvOp, kernel, strides=(2, 2)).apply(GeluOp)
        return {"y": features.reshape([-1, 8]).sum([1])}

    specs = {"x": ("float32", ["n", 4, "h", 9]), "kernel": ("float32", [8, 4, 3, 3])}
    forward = with_kept_values(entry_function(tenon.trace(layers, specs)), [0, 1], [0])
    for function in (pullback_of(forward, [0, 1], [0], [1]), forward):
        plan = tenon.build(ModuleOp([function]), dims={"n": (1, 2, 4), "h": (3, 8, 16)})
        assert (len(plan.engines), plan.fallback_ops) == (1, [])
