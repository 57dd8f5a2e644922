import numpy as np

from support.cases import booleans, case, floats
from tenon.dialects.control_flow import branch, loop
from tenon.dialects.dtypes import BOOL, I64
from tenon.dialects.tenon.control import NO_LIMIT
from tenon.dialects.tenon.unary import TanhOp


def size(x, axis=0):
    return x.builder.scalar(x.dims[axis], I64)


def stack(rows, *shape):
    return np.array(rows).reshape(len(rows), *shape)


case(
    "if",
    lambda c, x, y: branch(c, lambda: [x * y.exp(), y], lambda: [x - 1, y * y]),
    lambda c, x, y: [x * np.exp(y), y] if c else [x - 1, y * y],
    booleans(),
    floats("n", "m"),
    floats("m"),
)
case(
    "if_untaken_branch_has_no_slope",
    lambda x: branch(x.sum() > 0, lambda: [x.sum().sqrt()], lambda: [(-x.sum() + 1).log()]),
    lambda x: np.sqrt(x.sum()) if x.sum() > 0 else np.log(1 - x.sum()),
    floats("m"),
)
case(
    "if_with_shapes_that_differ",
    lambda x, y: branch(size(x) < size(y), lambda: [x * y.sum()], lambda: [y.exp()]),
    lambda x, y: x * y.sum() if len(x) < len(y) else np.exp(y),
    floats("n", 2),
    floats("m", 3),
)


def recurrence(reverse):
    def build(x, h, w):
        def step(counter, state):
            state = (state * w + x.gather(counter, 0)).apply(TanhOp)
            return [state, state * state]

        last, rows = loop(size(x), [h], step, reverse=reverse)
        return rows + last, last

    def reference(x, h, w):
        rows = np.zeros_like(x)
        for t in range(len(x))[:: -1 if reverse else 1]:
            h = np.tanh(h * w + x[t])
            rows[t] = h * h
        return rows + h, h

    return build, reference, floats("n", "m"), floats("m"), floats("m")


case("loop", *recurrence(reverse=False))
case("loop_in_reverse", *recurrence(reverse=True))


def halve_until_small(limit):
    def build(x):
        def step(counter, goes_on, state):
            return [(state * state).sum() > 4, state * 0.5, state * state]

        start = x.builder.scalar(True, BOOL)
        _, last, rows = loop(x.builder.scalar(limit, I64), [start, x], step, conditional=True)
        return last + rows.sum([0]), rows

    def reference(x):
        rows, goes_on = [], True
        while goes_on and len(rows) < limit:
            rows.append(x * x)
            goes_on, x = (x * x).sum() > 4, x * 0.5
        return x + np.sum(rows, 0), np.array(rows)

    return build, reference, floats("m", low=3, high=9)


case("loop_with_condition_and_bound", *halve_until_small(3))
case("loop_with_condition_alone", *halve_until_small(NO_LIMIT))


def nested(x, y):
    def outer(row, state):
        def inner(column, total):
            is_first = column.equals(0)
            return branch(is_first, lambda: [total * 0.5], lambda: [total + y.gather(column, 0)])

        (total,) = loop(size(y), [state], inner)
        return [total * x.gather(row, 0)]

    return loop(size(x), [y.sum()], outer)


def nested_reference(x, y):
    state = y.sum()
    for factor in x:
        state = (state * 0.5 + y[1:].sum()) * factor
    return state


case("loops_and_a_branch_nested", nested, nested_reference, floats("n"), floats("m"))


def nested_branches(x):
    def positive():
        return branch(x.reduce("max") > 1.5, lambda: [x * x], lambda: [x.exp()])

    return branch(x.sum() > 0, positive, lambda: [x])


case(
    "branches_nested",
    nested_branches,
    lambda x: x if x.sum() <= 0 else x * x if x.max() > 1.5 else np.exp(x),
    floats("m", 2, low=-1),
)
case(
    "if_gives_a_value_twice",
    lambda c, x: branch(c, lambda: [x * x] * 2, lambda: [x] * 2),
    lambda c, x: [x * x if c else x] * 2,
    booleans(),
    floats("n"),
)
