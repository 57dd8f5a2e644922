"""The steps of a `RandomGraph`. Each takes the graph and a tensor, and adds ops that read it."""

import math
import operator

import numpy as np

from support.random_graphs import UnspecifiedError
from tenon.dialects.tenon.broadcasts import BroadcastToLikeOp, CollapseSumLikeOp
from tenon.dialects.tenon.reshapes import ReshapeLikeOp, ReshapeOp

ONNX_STEPS, NATIVE_STEPS = [], []
INT64_MAX = 2**63 - 1
ARITHMETIC = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Min": np.minimum,
    "Max": np.maximum,
    "Mod": np.mod,
    "Div": lambda a, b: np.sign(a) * (abs(a) // b),
}


def onnx_step(step):
    ONNX_STEPS.append(step)
    return step


def native_step(step):
    NATIVE_STEPS.append(step)
    return step


def size_of(g, x, axis):
    """As exporters read it: Shape, then Gather."""
    shape = g.node("Shape", lambda a: np.array(a.shape, np.int64), x)
    return g.node("Gather", lambda s, i: s[i], shape, g.constant([axis]))


def any_size(g):
    source = g.choice(g.tensors)
    size = size_of(g, source, g.axis(source))
    if g.random() < 0.6:
        return size
    op_type, function = g.choice(list(ARITHMETIC.items()))
    is_constant = op_type in ("Mod", "Div") or g.random() < 0.5
    return g.node(
        op_type, function, size, g.constant([g.randint(1, 3)]) if is_constant else any_size(g)
    )


def joined(g, entries):
    if not entries:
        return g.constant([])
    return g.node("Concat", lambda *parts: np.concatenate(parts), *entries, axis=0)


def reshape_to(g, x, entries):
    allowzero = g.random() < 0.5

    def reference(a, target):
        # Tenon reads a computed 0 as a size, and solves -1 where NumPy finds no single answer.
        computed = [e for e, entry in zip(target, entries, strict=True) if entry.name[0] != "c"]
        if (0 in computed and not allowzero) or (0 in target and -1 in target and not a.size):
            raise UnspecifiedError
        if min(target, default=0) < -1:
            raise UnspecifiedError
        return a.reshape(
            [a.shape[i] if e == 0 and not allowzero else e for i, e in enumerate(target)]
        )

    return g.node("Reshape", reference, x, joined(g, entries), allowzero=int(allowzero))


@onnx_step
def regroup(g, x):
    """Merges, splits and copies axes, by sizes that are read, fixed or left to -1."""
    entries, axis = [], 0
    while axis < x.rank:
        size, how = (
            size_of(g, x, axis),
            g.choice(("read", "read", "fixed", "merge", "split", "one")),
        )
        if how == "merge" and axis + 1 < x.rank:
            axis += 1
            entries.append(g.node("Mul", np.multiply, size, size_of(g, x, axis)))
        elif how == "split" and x.shape[axis] % 2 == 0:
            two = g.constant([2])
            entries += g.sample([two, g.node("Div", np.floor_divide, size, two)], 2)
        else:
            entries.append(g.constant([x.shape[axis]]) if how == "fixed" else size)
            entries += [g.constant([1])] * (how == "one")
        axis += 1
    for code in (-1, 0):
        if entries and g.random() < 0.3:
            entries[g.randrange(len(entries))] = g.constant([code])
    return reshape_to(g, x, entries)


@onnx_step
def reshape_as_another(g, x):
    other = g.choice([value for value in g.tensors if math.prod(value.shape) == x.arrays[0].size])
    return reshape_to(g, x, [size_of(g, other, axis) for axis in range(other.rank)])


@onnx_step
def reshape_by_any_size(g, x):
    return reshape_to(g, x, g.sample([any_size(g), g.constant([-1])], 2))


@onnx_step
def flatten(g, x):
    axis = g.randint(0, x.rank)

    def flat(a):
        return a.reshape(math.prod(a.shape[:axis]), math.prod(a.shape[axis:]))

    return g.node("Flatten", flat, x, axis=axis)


@onnx_step
def transpose(g, x):
    g.axis(x)
    order = g.sample(range(x.rank), x.rank)
    return g.node("Transpose", lambda a: a.transpose(order), x, perm=order)


@onnx_step
def squeeze(g, x):
    axes = g.constant([g.choice([axis for axis, size in enumerate(x.shape) if size == 1])])

    def reference(a, axes):
        if not a.size and a.shape[axes[0]] != 1:
            raise UnspecifiedError  # Tenon takes it as a reshape, which keeps the volume of 0.
        return a.squeeze(tuple(axes))

    return g.node("Squeeze", reference, x, axes)


@onnx_step
def unsqueeze(g, x):
    axes = g.constant([g.randint(-x.rank - 1, x.rank)])
    return g.node("Unsqueeze", lambda a, axes: np.expand_dims(a, tuple(axes)), x, axes)


@onnx_step
def expand(g, x):
    sizes = [1] * g.randint(0, 1) + list(x.shape)
    entries = [any_size(g) if size == 1 or g.random() < 0.2 else g.constant([1]) for size in sizes]

    def stretch(a, shape):
        return a * np.ones(shape, a.dtype)

    return g.node("Expand", stretch, x, joined(g, entries))


@onnx_step
@onnx_step
def slice_(g, x):
    def bound():
        numbers = (0, 0, 1, 2, -1, -2, 5, -5, INT64_MAX, -INT64_MAX)
        return any_size(g) if g.random() < 0.3 else g.constant([g.choice(numbers)])

    def reference(a, start, end, axis, step):
        (start,), (end,), (axis,), (step,) = (v.tolist() for v in (start, end, axis, step))
        # Going backward, ONNX starts at the first element where Python gives nothing.
        start = max(start, -a.shape[axis]) if step < 0 else start
        return a[(slice(None),) * axis + (slice(start, end, step),)]

    axis, step = g.constant([g.axis(x)]), g.constant([g.choice((1, 1, 1, 2, -1, -2))])
    return g.node("Slice", reference, x, bound(), bound(), axis, step)


@onnx_step
def concat(g, x):
    axis, parts = g.axis(x), [x]

    def others(value):
        return value.shape[:axis] + value.shape[axis + 1 :]

    fitting = [value for value in g.tensors if value.rank == x.rank and others(value) == others(x)]
    parts += g.choices(fitting, k=g.randint(0, 2))
    g.shuffle(parts)
    return g.node("Concat", lambda *a: np.concatenate(a, axis), *parts, axis=axis)


@onnx_step
def gather(g, x):
    axis = g.axis(x)
    if g.random() < 0.4:
        limit = g.node("Squeeze", np.squeeze, any_size(g))
        indices = g.node("Range", np.arange, g.constant(g.randint(0, 1)), limit, g.constant(1))
    else:
        indices = g.constant(g.choice((0, -1, 1, [0], [0, 1], [1, 2], [-1, 0], [[1], [0]], [])))

    def reference(a, indices):
        np.arange(a.shape[axis])[indices]  # NumPy checks no index into an empty array.
        return a[(slice(None),) * axis + (indices,)]

    return g.node("Gather", reference, x, indices, axis=axis)


@onnx_step
def pad(g, x):
    axis, widths = g.axis(x), [g.randint(0, 2), g.randint(0, 2)]
    pairs = [widths if i == axis else [0, 0] for i in range(x.rank)]
    return g.node("Pad", lambda a, _: np.pad(a, pairs), x, g.constant(np.ravel(pairs, "F")))


@onnx_step
def tile(g, x):
    g.axis(x)
    return g.node("Tile", np.tile, x, g.constant([g.choice((1, 1, 2)) for _ in x.shape]))


@onnx_step
def reduce_sum(g, x):
    axes, keep = g.constant([g.axis(x)]), g.randint(0, 1)

    def total(a, axes):
        return a.sum(tuple(axes), keepdims=bool(keep))

    return g.node("ReduceSum", total, x, axes, keepdims=keep)


@onnx_step
@onnx_step
def combine(g, x):
    op_type, function = g.choice([("Add", np.add), ("Sub", np.subtract), ("Mul", np.multiply)])
    number = g.node("Cast", lambda a: a.astype(g.dtype), g.constant(g.randint(0, 2)), to=g.element)
    return g.node(op_type, function, *g.sample([x, g.choice([number, *g.tensors])], 2))


@onnx_step
def negate(g, x):
    return g.node("Neg", operator.neg, x)


@onnx_step
def matmul(g, x):
    fitting = [v for v in g.tensors if v.rank and v.shape[-min(v.rank, 2)] == x.shape[-1]]
    return g.node("MatMul", np.matmul, x, g.choice(fitting))


def numbers(g, *shape):
    values = [g.randint(-4, 4) / 4 for _ in range(math.prod(shape))]
    return g.constant(np.reshape(values, shape), g.dtype)


def dense(g, x):
    width = g.choice((x.shape[-1], x.shape[-1], 1, 4))
    y = g.node("MatMul", np.matmul, x, numbers(g, x.shape[-1], width))
    return g.node("Add", np.add, y, numbers(g, width)) if g.random() < 0.7 else y


def scale(g, x):
    op_type, function = g.choice([("Mul", np.multiply), ("Div", np.divide)])
    return g.node(op_type, function, x, g.constant(g.choice((0.5, [2], -1)), g.dtype))


def softmax(g, x, axis=None):
    axis = g.axis(x) if axis is None else axis

    def reference(a):
        powers = np.exp(a - a.max(axis, keepdims=True, initial=-np.inf))
        return powers / powers.sum(axis, keepdims=True)

    return g.node("Softmax", reference, x, axis=axis)


def self_attention(g, x):
    order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
    keys = g.node("Transpose", lambda a: a.transpose(order), x, perm=order)
    scores = scale(g, g.node("MatMul", np.matmul, x, keys))
    scores = g.node("Add", np.add, scores, g.choice([numbers(g, 1), *g.tensors]))
    return g.node("MatMul", np.matmul, softmax(g, scores, -1), g.choice([x, dense(g, x)]))


LAYER_STEPS = [dense] * 4 + [scale, softmax, self_attention, self_attention, combine, combine]
LAYER_STEPS += [transpose, regroup, unsqueeze, gather, gather, slice_, reduce_sum, pad, negate]
"""Steps that give recognition and the speed rewrites something to do."""


@native_step
def reshape_by_codes(g, x):
    """Draws each code with the dims that it must give, so the reference needs no cursor."""
    target, rules, axis = [], [], 0
    while axis < x.rank:
        code = g.choice((0, -2, -3, -4))
        if code == -3 and axis + 1 < x.rank:
            target.append([-3])
            rules.append(lambda shape, i=axis: [shape[i] * shape[i + 1]])
            axis += 1
        elif code == -4 and x.shape[axis] % 2 == 0:
            target.append([-4, 2, -1])
            rules.append(lambda shape, i=axis: np.empty(shape[i]).reshape(2, shape[i] // 2).shape)
        elif code == -2:
            target.append([-2])
            rules.append(lambda shape, i=axis: shape[i:])
            break
        else:
            target.append([0])
            rules.append(lambda shape, i=axis: [shape[i]])
        axis += 1
    if [0] in target and g.random() < 0.5:
        target[target.index([0])] = [-1]
    codes, order = [code for entry in target for code in entry], g.choice((1, -1))

    def reference(a):
        return a.reshape([size for rule in rules for size in rule(a.shape[::order])][::order])

    options = {"target": codes[::order], "reverse": order < 0}
    return g.op(lambda t: t.apply(ReshapeOp, **options), reference, x)


@native_step
def reshape_like(g, x):
    other, begin = g.choice(g.tensors), g.randint(0, x.rank)
    start = g.randint(0, other.rank) if begin else 0
    return g.op(
        lambda a, b: a.apply(ReshapeLikeOp, b, lhs_begin=begin, rhs_begin=start),
        lambda a, b: a.reshape(a.shape[:begin] + b.shape[start:]),
        x,
        other,
    )


@native_step
def broadcast_like(g, x):

    def stretch(a, b):
        return np.broadcast_to(a, b.shape)

    return g.op(lambda a, b: a.apply(BroadcastToLikeOp, b), stretch, x, g.choice(g.tensors))


@native_step
def collapse_like(g, x):
    def reference(a, b):
        places = np.broadcast_to(np.arange(b.size).reshape(b.shape), a.shape)
        return np.bincount(places.ravel(), a.ravel(), b.size).reshape(b.shape).astype(a.dtype)

    return g.op(lambda a, b: a.apply(CollapseSumLikeOp, b), reference, x, g.choice(g.tensors))
