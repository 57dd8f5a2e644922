"""Small engines that ask a GPU what TensorRT does there."""

from collections.abc import Callable
from functools import cache

import numpy as np
from xdsl.context import Context

from tenon.dialects.dtypes import F32
from tenon.dialects.tensor import Tensor
from tenon.dialects.tracing import trace
from tenon.lowering.passes import PartitionPass
from tenon.runtime.building import Builder
from tenon.runtime.gpu.frequent import USES_TO_ENTER
from tenon.runtime.gpu.model import GpuModel
from tenon.runtime.program import Program

_SIZE = 1024
"""Large enough that TensorRT would choose tensor cores for a product."""


def try_engine(device: int) -> None:
    """Raises if TensorRT does not run here. Which GPUs a release takes is learnt only by trying."""
    ones = np.ones((_SIZE, _SIZE), F32)
    _model(lambda a, b: a + b, device)(a=ones, b=ones)


@cache
def rounds_to_tf32(device: int) -> bool:
    """Whether an f32 product loses its operands' low bits, although the TF32 flag is clear."""
    a, b = np.full((_SIZE, _SIZE), 1 + 2**-20, F32), np.eye(_SIZE, dtype=F32)
    model = _model(lambda a, b: a @ b, device)
    # The last call is on the kernels that a frequent shape gets.
    return any((model(a=a, b=b)["y"] != a).any() for _ in range(USES_TO_ENTER))


def _model(function: Callable[[Tensor, Tensor], Tensor], device: int) -> GpuModel:
    square = F32, [_SIZE, _SIZE]
    module = trace(lambda a, b: {"y": function(a, b)}, {"a": square, "b": square})
    PartitionPass().apply(Context(), module)
    return GpuModel(Program(module), Builder(device=device), None)
