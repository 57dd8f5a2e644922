"""Symbolic dims against plain integers."""

import itertools
import operator
import random

import pytest
from xdsl.context import Context
from xdsl.parser import Parser

import tenon
from tenon.dialects import dims
from tenon.dialects.dims import evaluate, symbol
from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.dims.expr import DimLimitError
from tenon.dialects.dims.ranges import Ranges
from tenon.dialects.dims.syntax import parse_dim
from tenon.dialects.types import DimsAttr

POINTS = [{"n": n, "m": m} for n, m in itertools.product((0, 1, 2, 3, 7, 12), repeat=2)]
BINARY = [
    *((function, function) for function in (operator.add, operator.sub, operator.mul)),
    (dims.minimum, min),
    (dims.maximum, max),
]
BY_POSITIVE = [
    (dims.floor_div, operator.floordiv),
    (dims.mod, operator.mod),
    (dims.ceil_div, lambda a, b: -(-a // b)),
    (dims.trunc_div, lambda a, b: int(a / b)),
]


def draw(rng, depth):
    """A dim, and its value at each point."""
    if depth == 0:
        leaf = rng.choice(("n", "m", "n", -2, 0, 1, 2, 5))
        return symbol(leaf) if isinstance(leaf, str) else leaf, [p.get(leaf, leaf) for p in POINTS]
    lhs, lhs_values = draw(rng, depth - 1)
    rhs, rhs_values = draw(rng, rng.randrange(depth))
    symbolic, plain = rng.choice(BINARY + BY_POSITIVE)
    if (symbolic, plain) in BY_POSITIVE:
        rhs, rhs_values = dims.maximum(rhs, 2), [max(value, 2) for value in rhs_values]
    return symbolic(lhs, rhs), list(map(plain, lhs_values, rhs_values))


@pytest.mark.parametrize("seed", range(4))
def test_expressions_and_proofs_agree_with_integers(seed):
    rng, ranges = random.Random(seed), Ranges()
    ranges.learn(Condition(2, Relation.AT_MOST, symbol("n")))
    ranges.learn(Condition(symbol("m"), Relation.AT_MOST, 3))
    for _ in range(50):
        (lhs, lhs_values), (rhs, rhs_values) = draw(rng, 3), draw(rng, 1)
        text = str(DimsAttr((lhs,))).removeprefix("#tenon.dims<")
        forms = lhs, parse_dim(Parser(Context(), text))
        narrowed = ranges.simplify(lhs)
        conditions = [Condition(lhs, r, rhs) for r in (Relation.EQUALS, Relation.AT_MOST)]
        judged = [(c.decide(), c.simplified() if c.decide() is None else c) for c in conditions]
        for point, a, b in zip(POINTS, lhs_values, rhs_values, strict=True):
            assert [evaluate(form, point) for form in forms] == [a, a], (lhs, point)
            assert point["n"] < 2 or point["m"] > 3 or evaluate(narrowed, point) == a
            for (proved, simplified), holds in zip(judged, (a == b, a <= b), strict=True):
                assert proved in (None, holds), (lhs, rhs, point)
                assert simplified.at(point).decide() == holds, (simplified, point)


@pytest.mark.parametrize(
    "text",
    [
        "*".join(f"(a{i} + b{i})" for i in range(40)),
        "*".join(["n"] * 10_000),
        " + ".join(f"a{i}" for i in range(10_000)),
        "n" + "*1000000007" * 10_000,
    ],
    ids=["terms", "factors", "sum", "number"],
)
def test_an_expression_that_explodes_is_refused(text):
    with pytest.raises(DimLimitError):
        parse_dim(Parser(Context(), text))


@pytest.mark.parametrize(
    "step",
    [lambda s, n: s * s + n, lambda s, n: s * 3, lambda s, n: (s + n).maximum(s * 2) / 3],
    ids=["squaring", "scaling", "nesting"],
)
def test_long_shape_arithmetic_stays_as_ops(step):
    def function(x):
        size = n = x.builder.dims(x.dims)
        for _ in range(400):
            size = step(size, n)
        return {"y": size}

    module = tenon.optimize(tenon.trace(function, {"x": ("float32", ["n"])}))
    assert len(str(module)) < 400_000
