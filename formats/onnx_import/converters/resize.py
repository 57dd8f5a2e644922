"""Resize and Upsample: one op where each scale is the ratio of the sizes, and else gathers."""

from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from tenon.dialects.dims import Dim, Shape, floor_div, if_less
from tenon.dialects.dtypes import F32, FLOATS, I64, extremes
from tenon.dialects.errors import TenonError
from tenon.dialects.spatial import resizing, sampling
from tenon.dialects.spatial.interpolation import (
    CUBIC_COEFFICIENT,
    RADII,
    ROUNDINGS,
    TRANSFORMS,
    Line,
)
from tenon.dialects.spatial.sampling import Taps
from tenon.dialects.tenon.interpolating import ResizeOp
from tenon.dialects.tenon.movement import ConcatOp
from tenon.dialects.tenon.unary import RoundOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.formulas import clip, wide_float
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import known_value

CROP = "tf_crop_and_resize"
SCALE_UNIT = 1 << 24
"""The denominator of a scale that is known only at run time."""


class Stretch(NamedTuple):
    """What happens to one axis."""

    size: Dim
    new_size: Dim
    scale: tuple[Dim, Dim]
    """A numerator and a denominator."""

    @property
    def is_plain(self) -> bool:
        return self.scale[0] * self.size == self.scale[1] * self.new_size

    @property
    def shrinks(self) -> Dim:
        """1 or 0."""
        return if_less(*self.scale, 1, 0)


class Filter(NamedTuple):
    """The properties of `tenon.resize`, which takes only some of ONNX's transforms."""

    mode: str
    transform: str
    rounding: str
    cubic_coefficient: float


@converts("Resize", "Upsample")
def resize(node: Node, data: Tensor, *inputs: Tensor | None) -> Tensor:
    given = [None if tensor is None or 0 in tensor.dims else tensor for tensor in inputs]
    roi, scales, sizes, *_ = [None] * (node.opset < 11) + given + [None] * 3
    if node.opset < 9:
        scales = node.builder.constant(node["scales"], F32)
    axes = [fixed_axis(axis, data.rank) for axis in node.get("axes", range(data.rank))]
    stretches = _stretches(node, [data.dims[axis] for axis in axes], scales, sizes)
    by_axis, method = dict(zip(axes, stretches, strict=True)), _filter(node)
    result = data if method.mode == "nearest" or data.dtype in FLOATS else wide_float(data)
    if method.transform == CROP and roi is not None:
        result = _cropped(node, result, by_axis, method, roi)
    else:
        method = method._replace(transform=method.transform.replace(CROP, "align_corners"))
        result = _stretched(node, result, by_axis, method)
    if result.dtype == data.dtype:
        return result
    return clip(result.apply(RoundOp), *extremes(data.dtype)).cast(data.dtype)


def _filter(node: Node) -> Filter:
    mode = node.choice("mode", "nearest", "bilinear", *RADII).removeprefix("bi")
    if node.opset < 11:
        return Filter(mode, "asymmetric", "floor", CUBIC_COEFFICIENT)
    rare = ("half_pixel_symmetric", "tf_half_pixel_for_nn", CROP)
    transform = node.choice("coordinate_transformation_mode", *TRANSFORMS, *rare)
    rounding = node.choice("nearest_mode", *ROUNDINGS) if mode == "nearest" else ROUNDINGS[0]
    return Filter(mode, transform, rounding, node["cubic_coeff_a"])


def _stretches(
    node: Node, dims: list[Dim], scales: Tensor | None, sizes: Tensor | None
) -> list[Stretch]:
    if (target := sizes or scales) is None or target.dims != (len(dims),):
        raise TenonError(f"needs either scales or sizes, for {len(dims)} axes")
    if (new_sizes := node.dims(sizes)) is None:
        return list(map(_scaled, dims, _entries(target)))
    ratios = list(zip(new_sizes, dims, strict=True))
    if (policy := node.get("keep_aspect_ratio_policy", "stretch")) == "stretch":
        return list(map(Stretch, dims, new_sizes, ratios))
    node.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")

    def extreme(one: tuple[Dim, Dim], other: tuple[Dim, Dim]) -> tuple[Dim, Dim]:
        lhs, rhs = (one[0] * other[1], other[0] * one[1])[:: 1 if policy == "not_larger" else -1]
        return if_less(lhs, rhs, one[0], other[0]), if_less(lhs, rhs, one[1], other[1])

    new, old = reduce(extreme, ratios)
    return [Stretch(size, floor_div(2 * size * new + old, 2 * old), (new, old)) for size in dims]


def _entries(vector: Tensor) -> list[Tensor]:
    """Exporters join the fixed scales of the batch and the channels to computed ones."""
    if joined := vector.producer(ConcatOp):
        return [entry for part in joined.parts for entry in _entries(vector.builder[part])]
    length = vector.dims[0]
    return [vector.slice(0, i, 1) for i in range(length if isinstance(length, int) else 0)]


def _scaled(size: Dim, scale: Tensor) -> Stretch:
    if (known := known_value(scale)) is not None:
        new, old = _intended(known.item()).as_integer_ratio()
        return Stretch(size, floor_div(size * new, old), (new, old))
    new_size = (scale * size).cast(I64)
    is_ratio = (new_size.cast(scale.dtype) / size).equals(scale)
    numerator = is_ratio.where(new_size, (scale * SCALE_UNIT).cast(I64))
    denominator = is_ratio.where(size, new_size.full_like(SCALE_UNIT))
    values: Shape = scale.builder.concat([new_size, numerator, denominator], 0).elements or ()
    return Stretch(size, values[0], (values[1], values[2]))


def _intended(scale: float) -> Fraction:
    """The short fraction that a scale was rounded from: 0.7 of 10 elements must be 7, and not 6."""
    if not 0 < scale < np.inf:
        raise TenonError(f"a scale must be positive and finite, not {scale}")
    nearby = (Fraction(scale).limit_denominator(10**digits) for digits in range(7))
    return next((f for f in nearby if np.float32(f) == np.float32(scale)), Fraction(scale))


def _stretched(node: Node, data: Tensor, stretches: dict[int, Stretch], method: Filter) -> Tensor:
    plain = {}
    for axis, stretch in stretches.items():
        if stretch.scale[0] == stretch.scale[1]:
            continue
        # Before opset 11, the nearest element is the next one where an axis shrinks.
        rounds_up = stretch.shrinks if node.opset < 11 and method.mode == "nearest" else 0
        if rounds_up == 0 and _fits_the_op(node, stretch, method):
            plain[axis] = stretch.new_size
            continue
        line = Line.of(method.transform, *stretch)
        if method.mode == "nearest":
            line = line.rounding(method.rounding)
            line = line._replace(start=line.start + rounds_up * (line.unit - 1))
        whole, fraction = resizing.along(line, stretch.new_size, data)
        data = resizing.filtered(data, axis, _taps(node, whole, fraction, stretch, method))
    return resizing.to_sizes(ResizeOp, data, plain, **method._asdict())


def _fits_the_op(node: Node, stretch: Stretch, method: Filter) -> bool:
    is_rescaled = method.mode == "cubic" and node.get("exclude_outside")
    if is_rescaled or _antialiases(node, stretch, method) or method.transform not in TRANSFORMS:
        return False
    return stretch.is_plain or method.transform == "align_corners"


def _antialiases(node: Node, stretch: Stretch, method: Filter) -> bool:
    return bool(node.get("antialias")) and method.mode != "nearest" and stretch.shrinks != 0


def _taps(node: Node, whole: Tensor, fraction: Tensor, stretch: Stretch, method: Filter) -> Taps:
    if method.mode == "nearest":
        return Taps(whole.unsqueeze(0)).bounded(stretch.size)
    arguments = whole, fraction, method.mode, method.cubic_coefficient
    if _antialiases(node, stretch, method):
        taps = resizing.stretched_taps(*arguments, stretch.scale)
    else:
        taps = sampling.taps_past(*arguments)
    indices, weights, inside = taps.bounded(stretch.size, "zeros")
    assert weights is not None
    assert inside is not None
    weights = inside.where(weights, 0) if node.get("exclude_outside") else weights
    return Taps(indices, weights / weights.sum([0]))


def _cropped(
    node: Node, data: Tensor, stretches: dict[int, Stretch], method: Filter, roi: Tensor
) -> Tensor:
    if roi.dims != (2 * len(stretches),):
        raise TenonError(f"roi needs a start and an end for each of {len(stretches)} axes")
    dtype, outside = resizing.weight_dtype(data), []
    for place, (axis, stretch) in enumerate(stretches.items()):
        span = roi.cast(dtype).slice(0, place, 2, len(stretches))
        is_whole = (known := known_value(span)) is not None and known.tolist() == [0, 1]
        if is_whole and stretch.size == stretch.new_size:
            continue
        start, end, last = span.slice(0, 0, 1), span.slice(0, 1, 1), stretch.size - 1
        # A single element lies in the middle.
        steps = node.builder.iota(stretch.new_size) + if_less(1, stretch.new_size, 0, 1)
        step_count = if_less(1, stretch.new_size, stretch.new_size - 1, 2)
        positions = steps.cast(dtype) * (end - start) * last / step_count + start * last
        whole, fraction = sampling.split(positions)
        if method.mode == "nearest":
            rounds_up = (fraction > 0.5, fraction >= 0.5, fraction > 1, fraction > 0)
            whole += rounds_up[ROUNDINGS.index(method.rounding)].cast(I64)
        data = resizing.filtered(data, axis, _taps(node, whole, fraction, stretch, method))
        beyond = (positions < 0) | (positions > last)
        outside.append(beyond.unsqueeze(*range(1, data.rank - axis)))
    return reduce(lambda kept, mask: mask.where(node["extrapolation_value"], kept), outside, data)
