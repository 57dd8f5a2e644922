"""Choosing between the back ends."""

import logging
from functools import cache

from tenon.dialects.errors import TenonError
from tenon.lowering.tensorrt_api import tensorrt
from tenon.runtime.gpu.cuda import open_device

BACKENDS = ("auto", "tensorrt", "numpy", "trt-sim")


def gpu_problem(device: int = 0) -> str | None:
    """Why TensorRT cannot run on this GPU, or None if it can."""
    try:
        open_device(device)
        tensorrt()
    except TenonError as error:
        return str(error)
    return None


def chosen_backend(backend: str, device: int | None) -> str:
    if backend not in BACKENDS:
        raise TenonError(f"no back end is named {backend!r}; choose from {', '.join(BACKENDS)}")
    if backend not in ("auto", "tensorrt"):
        return backend
    if (problem := gpu_problem(device or 0)) is None:
        return "tensorrt"
    if backend == "tensorrt":
        raise TenonError(f"the tensorrt back end needs a usable GPU: {problem}")
    say_once(f"tenon: running on NumPy, because no GPU is usable: {problem}")
    return "numpy"


@cache
def say_once(message: str) -> None:
    logging.getLogger("tenon").warning(message)
