"""Choosing between the back ends."""

import logging
from functools import cache

from tenon.dialects.errors import TenonError
from tenon.lowering.tensorrt_api import installed_package, tensorrt
from tenon.runtime.gpu.cuda import open_device
from tenon.runtime.gpu.probe import rounds_to_tf32, try_engine
from tenon.runtime.program import Program

BACKENDS = ("auto", "tensorrt", "numpy", "trt-sim")


def gpu_problem(device: int | None = None) -> str | None:
    """Why TensorRT cannot run on this GPU, or None if it can."""
    return _problem(device or 0)


@cache
def _problem(device: int) -> str | None:
    try:
        gpu, version = open_device(device), tensorrt().__version__
    except TenonError as error:
        return str(error)
    try:
        try_engine(device)
    except TenonError as error:
        if installed_package() == "tensorrt":
            return f"TensorRT {version} does not run on the {gpu.name}: {error}"
        return (
            f"TensorRT-RTX {version} does not run on the {gpu.name}; install the `tensorrt` "
            f"extra, with `pip install 'xdsl-tenon[tensorrt]'`\n  {error}"
        )
    return None


def chosen_backend(backend: str, device: int | None) -> str:
    if backend not in BACKENDS:
        raise TenonError(f"no back end is named {backend!r}; choose from {', '.join(BACKENDS)}")
    if not isinstance(device, int | None):
        raise TenonError(f"device must be the number of a GPU, not {device!r}")
    if backend not in ("auto", "tensorrt"):
        return backend
    if (problem := gpu_problem(device)) is None:
        if backend == "auto":
            say_once(f"tenon: running on TensorRT, on the {open_device(device or 0).name}")
        return "tensorrt"
    if backend == "tensorrt":
        raise TenonError(f"the tensorrt back end needs a usable GPU: {problem}")
    say_once(f"tenon: running on NumPy, because no GPU is usable: {problem}")
    return "numpy"


def fitted(program: Program, device: int) -> Program:
    """The program with its f32 products split, if this GPU would round them to TF32."""
    if program.may_round and gpu_problem(device) is None and rounds_to_tf32(device):
        return program.with_exact_products()
    return program


@cache
def say_once(message: str) -> None:
    logging.getLogger("tenon").warning(message)
