"""Arithmetic that the translation would round to f32 or f16 on the way."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor


def at_least_f32(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _floor_division(part: int, lhs: Tensor | float, rhs: Tensor | float) -> Any:
    """The quotient or the remainder. The translation rounds `lhs / rhs`, and may be a step off."""
    is_power_of_two = not torch.is_tensor(rhs) and math.frexp(rhs)[0] == 0.5
    if is_power_of_two or not (dtype := torch.result_type(lhs, rhs)).is_floating_point:
        return NotImplemented
    like: Tensor = lhs if torch.is_tensor(lhs) else rhs
    x, y = (t if torch.is_tensor(t) else like.new_full((), t, dtype=dtype) for t in (lhs, rhs))
    rest = torch.fmod(x, y)
    wraps = (rest != 0) & ((rest < 0) != (y < 0))
    quotient = ((x - rest.masked_fill(y == 0, 0)) / y).round() - (wraps & (y != 0)).int()
    return (quotient, torch.where(wraps, rest + y, rest))[part]


floor_divide, remainder = partial(_floor_division, 0), partial(_floor_division, 1)


def divide(lhs: Tensor, rhs: Tensor | float, rounding_mode: str | None) -> Any:
    """The translation divides integers as f32."""
    if rounding_mode is None or torch.result_type(lhs, rhs).is_floating_point:
        return floor_divide(lhs, rhs) if rounding_mode == "floor" else NotImplemented
    return (lhs if rounding_mode == "floor" else lhs - lhs.fmod(rhs)) // rhs


def is_beyond_f16(x: object, number: Any) -> bool:
    limits = torch.finfo(torch.float16)
    is_half = isinstance(x, Tensor) and x.dtype == torch.float16 and isinstance(number, int | float)
    return is_half and number != 0 and not limits.smallest_normal <= abs(number) <= limits.max


def scale_in_f32(op: Any, x: Tensor, number: Any) -> Any:
    return op(x.float(), number).half() if is_beyond_f16(x, number) else NotImplemented
