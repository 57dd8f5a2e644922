import numpy as np

from support.cases import booleans, case, fixed, floats
from tenon.dialects import dims
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.broadcasts import (
    BroadcastToLikeOp,
    BroadcastToOp,
    CollapseSumLikeOp,
    CollapseSumToOp,
)
from tenon.dialects.tenon.movement import IdentityOp
from tenon.dialects.tenon.reshapes import DynamicReshapeOp, ReshapeLikeOp, ReshapeOp
from tenon.dialects.tenon.shapes import ShapeOfOp, SizeOp

NOT_EMPTY = ({"n": 2, "m": 3}, {"n": 1, "m": 5}, {"n": 4, "m": 1})
STRETCHED = [{"n": n, "m": m} for n, m in [(3, 3), (1, 1), (1, 3), (1, 0), (0, 0)]]

case(
    "reshape",
    lambda x: x.apply(ReshapeOp, target=[-3, -4, 2, -1]),
    lambda x: x.reshape(x.shape[0] * x.shape[1], 2, 3),
    floats("n", "m", 6),
)
case("reshape_to_scalar", lambda x: x.reshape([]), lambda x: x.reshape(()), floats(1, 1))
case(
    "dynamic_reshape_by_values",
    lambda x, target: x.apply(DynamicReshapeOp, target),
    lambda x, target: x.reshape(len(x), -1, 2),
    floats("n", "m", 4),
    fixed([0, -1, 2]),
    sizes=NOT_EMPTY,
)
case(
    "dynamic_reshape_by_shape",
    lambda x, y: x.apply(DynamicReshapeOp, y.apply(ShapeOfOp), allowzero=True),
    lambda x, y: x.reshape(y.shape),
    floats("n", "m", 4),
    booleans("m", 2, "n", 2),
)
case(
    "reshape_like",
    lambda x, y: x.apply(ReshapeLikeOp, y, lhs_begin=1, rhs_begin=-3, rhs_end=-1),
    lambda x, y: x.reshape(len(x), 4, x.shape[1]),
    floats("n", "m", 4),
    booleans(7, 4, "m", 5),
)


def collapse(x, y):
    return x.sum(0) if len(y) == x.shape[1] else x.sum((0, 1))[None]


for name, build in {
    "broadcast_to": lambda x, y: x.apply(BroadcastToOp, y.apply(ShapeOfOp)),
    "broadcast_to_like": lambda x, y: x.apply(BroadcastToLikeOp, y),
}.items():
    inputs = floats("n", 1), booleans(2, "m", 3)
    case(name, build, lambda x, y: np.broadcast_to(x, y.shape), *inputs, sizes=STRETCHED)
for name, build in {
    "collapse_sum_to": lambda x, y: x.apply(CollapseSumToOp, y.apply(ShapeOfOp)),
    "collapse_sum_like": lambda x, y: x.apply(CollapseSumLikeOp, y),
}.items():
    case(name, build, collapse, floats(2, "m", 3), booleans("n", 3), sizes=STRETCHED)

case(
    "shape_and_size",
    lambda x, scalar: [x.apply(ShapeOfOp), x.apply(SizeOp), scalar.apply(SizeOp, dtype=x.dtype)],
    lambda x, scalar: [np.array(x.shape), x.size, 1.0],
    floats("n", 3, "m"),
    floats(),
    differentiable=False,
)


def shape_arithmetic(n, m, ops):
    return [ops.minimum(n, m), ops.maximum(n - 1, m), ops.floor_div(n + 1, 2), ops.mod(n * m, 4)]


class Numbers:
    minimum, maximum, floor_div, mod = min, max, int.__floordiv__, int.__mod__


case(
    "dims",
    lambda x: x.builder.dims([*shape_arithmetic(*x.dims, dims), dims.floor_div(*x.dims)]),
    lambda x: np.array([*shape_arithmetic(*x.shape, Numbers), x.shape[0] // x.shape[1]]),
    booleans("n", "m"),
)
case(
    "iota", lambda x: x.builder.iota(2 * x.dims[0]), lambda x: np.arange(2 * len(x)), booleans("n")
)
case(
    "weight",
    lambda x: x.apply(IdentityOp) * x.builder.weight("w", np.arange(3, dtype=x.dtype)),
    lambda x: x * np.arange(3),
    floats("n", 3),
)
case(
    "stop_gradient",
    lambda x: x.apply(StopGradientOp) + x,
    lambda x: 2 * x,
    floats("n"),
    differentiable=False,
)
case(
    "transpose",
    lambda x: x.transpose([2, 0, 1]),
    lambda x: x.transpose(2, 0, 1),
    floats("n", "m", 4),
)
case(
    "slice",
    lambda x: x.slice(1, 1, x.dims[1] - 1).slice(2, 1, 2, 2).flip(0),
    lambda x: x[::-1, 1:, 1::2],
    floats("n", "m", 5),
)
case(
    "concat",
    lambda x, y: x.builder.concat([x, y, x], 0).pad(1, 1, 2, 7),
    lambda x, y: np.pad(np.concatenate([x, y, x]), [(0, 0), (1, 2)], constant_values=7),
    floats("n", 2),
    floats("m", 2),
)
