"""Arithmetic that TensorRT lacks or leaves undefined, with NumPy's exact results."""

from collections.abc import Callable

import numpy as np

from tenon.dialects.control_flow import loop
from tenon.dialects.decompositions import plain_factors
from tenon.dialects.dims import at_most, ceil_div
from tenon.dialects.dtypes import F32, FLOATS, I32, I64
from tenon.dialects.tenon.binary import DivOp, ModOp, PowOp
from tenon.dialects.tenon.control import NO_LIMIT
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.unary import AbsOp
from tenon.dialects.tensor import Tensor
from tenon.lowering.legalize import LOWERING
from tenon.lowering.patterns.elementwise import elementwise_layer
from tenon.lowering.value_ranges import value_range

MAX_EXACT_FACTOR = 2**11
"""Integers up to this are exact even where a GPU rounds the factors of a product to TF32."""
MAX_EXACT_SUM = 2**24


def _zero_for_zero(divisor: Tensor, divide: Callable[[Tensor], Tensor]) -> Tensor:
    low, high = value_range(divisor.value).numbers()
    if low > 0 or high < 0:
        return divide(divisor)
    is_zero = divisor.equals(0)
    return is_zero.where(0, divide(is_zero.where(1, divisor)))


@LOWERING.on(DivOp)
def integer_division(op: DivOp, lhs: Tensor, rhs: Tensor) -> Tensor:
    return _zero_for_zero(rhs, lambda divisor: elementwise_layer("DIV", lhs, divisor))


@LOWERING.on(ModOp)
def integer_remainder(op: ModOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    if lhs.dtype in FLOATS:
        return None
    if value_range(rhs.value).numbers()[0] < 1:
        rhs = rhs.equals(0).where(1, rhs)
    return lhs - elementwise_layer("FLOOR_DIV", lhs, rhs) * rhs


@LOWERING.on(ModOp)
def float_remainder(op: ModOp, lhs: Tensor, rhs: Tensor) -> Tensor:
    """Long division in base 2, whose steps are all exact. `x - floor(x / y) * y` is not."""
    builder, (spec,) = lhs.builder, op.infer()
    x, y = (t.cast(F32) if t.dtype.itemsize < 4 else t for t in (lhs, rhs))
    unit = y.apply(AbsOp)
    is_defined = (x.apply(AbsOp) < np.inf) & (unit > 0)

    def step(counter: Tensor, _: Tensor, rest: Tensor, multiple: Tensor) -> list[Tensor]:
        grows = (multiple + multiple) <= rest
        rest = (grows | (rest < multiple)).where(rest, rest - multiple)
        multiple = grows.where(multiple + multiple, (multiple > unit).where(multiple / 2, multiple))
        return [(is_defined & (rest >= unit)).cast(I32).sum() > 0, rest, multiple]

    start = [builder.constant(True), *(t.broadcast_to(spec.dims) for t in (x.apply(AbsOp), unit))]
    rest = loop(builder.scalar(NO_LIMIT, I64), start, step, conditional=True)[1]
    magnitude = ((x < 0).equals(y < 0) | rest.equals(0)).where(rest, unit - rest)
    return is_defined.where((y < 0).where(-magnitude, magnitude), np.nan).cast(lhs.dtype)


@LOWERING.on(PowOp)
def integer_power(op: PowOp, base: Tensor, exponent: Tensor) -> Tensor:
    """By squaring. A negative power rounds toward zero."""
    builder, (spec,) = base.builder, op.infer()
    bits = max(map(abs, value_range(exponent.value).numbers())).bit_length()

    def step(counter: Tensor | int, product: Tensor, square: Tensor, rest: Tensor) -> list[Tensor]:
        is_even = rest.apply(ModOp, 2).equals(0)
        return [is_even.where(product, product * square), square * square, rest / 2]

    state = [builder.full(spec.dims, 1, spec.dtype), base, exponent]
    if exponent.constant is None:
        state = loop(builder.scalar(bits, I64), state, step)
    else:
        for bit in range(bits):
            state = step(bit, *state)
    return (exponent < 0).where(base.apply(AbsOp).equals(1).where(state[0], 0), state[0])


@LOWERING.on(MatMulOp)
def integer_matmul(op: MatMulOp, lhs: Tensor, rhs: Tensor) -> Tensor:
    """Small integers multiply as floats, in runs so short that no sum is rounded."""
    left, right = (max(1, *map(abs, value_range(x.value).numbers())) for x in (lhs, rhs))
    lhs, rhs = plain_factors(op, lhs, rhs)
    if max(left, right) > MAX_EXACT_FACTOR:
        return (lhs.unsqueeze(-1) * rhs.unsqueeze(-3)).sum([-2])
    dtype, length, longest = lhs.dtype, lhs.dims[-1], MAX_EXACT_SUM // (left * right)
    if at_most(length, longest):
        return (lhs.cast(F32) @ rhs.cast(F32)).cast(dtype)
    runs = ceil_div(length, longest)
    run = ceil_div(length, runs) if isinstance(length, int) else longest
    lhs, rhs = (x.cast(F32).pad(axis, 0, runs * run - length) for x, axis in ((lhs, -1), (rhs, -2)))
    lhs = lhs.reshape([*lhs.dims[:-1], runs, run]).move_axis(-2, -3)
    rhs = rhs.reshape([*rhs.dims[:-2], runs, run, rhs.dims[-1]])
    return (lhs @ rhs).cast(dtype).sum([-3])
