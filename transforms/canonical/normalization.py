"""Recognizes RMS norm, and layer norm as the RMS norm of a centred tensor."""

from typing import NamedTuple

from tenon.dialects.dtypes import FLOATS
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.composites import RmsNormOp
from tenon.dialects.tenon.normalization import LayerNormOp
from tenon.dialects.tenon.reductions import ReduceOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.transforms.matching import (
    either_way,
    operand_of,
    operands_of,
    sole_producer,
    uniform_value,
)
from tenon.transforms.patterns import CANONICAL
from tenon.transforms.recognition import Factor, claim, factors_of, is_close, number, times


class _Mean(NamedTuple):
    data: Tensor
    axes: tuple[int, ...]


def _mean(tensor: Tensor) -> _Mean | None:
    """A mean that keeps its axes, or a sum with the division by the count."""
    coefficient, reductions = 1.0, []
    for factor in factors_of(tensor):
        if value := number(factor.tensor):
            coefficient *= 1 / value if factor.divides else value
        else:
            reductions.append(None if factor.divides else factor.tensor.producer(ReduceOp))
    if len(reductions) != 1 or (op := reductions[0]) is None or not op.keepdims:
        return None
    data = tensor.builder[op.data]
    count = {"mean": 1, "sum": volume(data.dims[axis] for axis in op.axes)}.get(op.kind)
    is_mean = isinstance(count, int) and is_close(coefficient * count, 1, data.dtype)
    return _Mean(data, op.axes) if is_mean and tensor.rank == data.rank else None


def _squared(tensor: Tensor) -> Tensor | None:
    if sides := operands_of(tensor, binary.MulOp):
        return sides[0] if sides[0].value is sides[1].value else None
    sides = operands_of(tensor, binary.PowOp)
    return sides[0] if sides and number(sides[1]) == 2 else None


class _Magnitude(NamedTuple):
    """`sqrt(mean(data * data) + epsilon)`, which `factor` divides by."""

    factor: Factor
    data: Tensor
    axes: tuple[int, ...]
    epsilon: float


def _radicand(factor: Factor) -> Tensor | None:
    """`t`, if the factor multiplies by `t ** -0.5`."""
    if sides := operands_of(factor.tensor, binary.PowOp):
        return sides[0] if number(sides[1]) == (0.5 if factor.divides else -0.5) else None
    return operand_of(factor.tensor, unary.SqrtOp) if factor.divides else None


def _magnitude(product: Tensor) -> _Magnitude | None:
    for factor in factors_of(product):
        radicand = _radicand(factor)
        for variance, small in either_way(operands_of(radicand, binary.AddOp) if radicand else []):
            epsilon, mean = number(small), _mean(variance)
            if epsilon is not None and mean and (data := _squared(mean.data)):
                return _Magnitude(factor, data, mean.axes, epsilon)
    return None


@CANONICAL.on(binary.MulOp, binary.DivOp)
def recognize_rms_norm(op: binary.BinaryOp, lhs: Tensor, rhs: Tensor) -> Tensor | None:
    result = lhs.builder[op.result]
    if lhs.dtype not in FLOATS or (magnitude := _magnitude(result)) is None:
        return None
    x = magnitude.data
    others = _without(factors_of(result, whole=x), Factor(x, False), magnitude.factor)
    if others is None or x.dims != result.dims or not claim(op, [x, *(f.tensor for f in others)]):
        return None
    return times(x.apply(RmsNormOp, axes=magnitude.axes, epsilon=magnitude.epsilon), others)


def _without(factors: list[Factor], *known: Factor) -> list[Factor] | None:
    """The other factors, if the known ones are there. The 1 of a reciprocal does not count."""
    rest = [factor for factor in factors if factor.tensor.rank or number(factor.tensor) != 1]
    for wanted in known:
        keys = [(factor.tensor.value, factor.divides) for factor in rest]
        if (key := (wanted.tensor.value, wanted.divides)) not in keys:
            return None
        del rest[keys.index(key)]
    return rest


@CANONICAL.on(RmsNormOp)
def recognize_layer_norm(op: RmsNormOp, centred: Tensor) -> Tensor | None:
    if not (sides := operands_of(centred, binary.SubOp)):
        return None
    x, centre = sides
    if not _is_mean(centre, x, op.axes) or not claim(op, [x]):
        return None
    return x.apply(LayerNormOp, 1, 0, **op.plain_properties())


def _is_mean(tensor: Tensor, data: Tensor, axes: tuple[int, ...]) -> bool:
    mean = _mean(tensor)
    return mean is not None and (mean.data.value, mean.axes) == (data.value, axes)


@CANONICAL.on(binary.AddOp)
def recognize_distributed_layer_norm(op: binary.AddOp, *terms: Tensor) -> Tensor | None:
    """TensorFlow's `x * gain + (bias - mean * gain)`, where `gain = scale / deviation`."""
    for scaled, shift in either_way(list(terms)):
        sides = operands_of(shift, binary.SubOp) if shift.dtype in FLOATS else []
        for x, gain in either_way(operands_of(scaled, binary.MulOp) if sides else []):
            if result := _distributed_layer_norm(op, x, gain, *sides):
                return result
    return None


def _distributed_layer_norm(
    op: binary.AddOp, x: Tensor, gain: Tensor, bias: Tensor, offset: Tensor
) -> Tensor | None:
    magnitude = _magnitude(gain)
    if magnitude is None or not (sides := operands_of(magnitude.data, binary.SubOp)):
        return None
    # The variance does not change with the mean that it is taken around.
    centre = operand_of(sides[1], StopGradientOp) or sides[1]
    if sides[0].value is not x.value or not _is_mean(centre, x, magnitude.axes):
        return None
    if {t.value for t in operands_of(offset, binary.MulOp)} != {centre.value, gain.value}:
        return None
    scales = _without(factors_of(gain), magnitude.factor) or []
    if x.dims != gain.builder[op.result].dims:
        return None
    if not claim(op, [x, bias, *(factor.tensor for factor in scales)]):
        return None
    normalized = x.apply(LayerNormOp, 1, 0, axes=magnitude.axes, epsilon=magnitude.epsilon)
    return times(normalized, scales) + bias


@CANONICAL.on(binary.MulOp, binary.AddOp)
def scale_and_shift_in_layer_norm(op: binary.BinaryOp, *operands: Tensor) -> Tensor | None:
    for normalized, parameter in either_way(list(operands)):
        if (norm := sole_producer(normalized, LayerNormOp)) is None:
            continue
        x, scale, bias = operands_of(normalized, LayerNormOp)
        spanned = tuple(size if axis in norm.axes else 1 for axis, size in enumerate(x.dims))
        if (1,) * (x.rank - parameter.rank) + parameter.dims != spanned or uniform_value(bias) != 0:
            continue
        if isinstance(op, binary.AddOp):
            return x.apply(LayerNormOp, scale, parameter, **norm.plain_properties())
        if uniform_value(scale) == 1:
            return x.apply(LayerNormOp, parameter, bias, **norm.plain_properties())
    return None
