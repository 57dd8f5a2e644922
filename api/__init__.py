"""Tenon: a tensor compiler that puts models, and their gradients, on TensorRT."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tenon import onnx_backend as onnx_backend
    from tenon.compiling import build as build
    from tenon.compiling import compile as compile
    from tenon.compiling import load_plan as load_plan
    from tenon.composing import call as call
    from tenon.composing import weights as weights
    from tenon.derivatives import check_grad as check_grad
    from tenon.derivatives import grad as grad
    from tenon.derivatives import hvp as hvp
    from tenon.derivatives import jacobian as jacobian
    from tenon.derivatives import jvp as jvp
    from tenon.derivatives import stop_gradient as stop_gradient
    from tenon.dialects.errors import TenonError as TenonError
    from tenon.dialects.tracing import trace as trace
    from tenon.embedding import emit_network as emit_network
    from tenon.files import load as load
    from tenon.files import save as save
    from tenon.optimizing import optimize as optimize

# Each name is imported when it is first used, so that `import tenon` costs nothing.
_NAMES_BY_MODULE = {
    "compiling": ("build", "compile", "load_plan"),
    "composing": ("call", "weights"),
    "derivatives": ("check_grad", "grad", "hvp", "jacobian", "jvp", "stop_gradient"),
    "dialects.errors": ("TenonError",),
    "dialects.tracing": ("trace",),
    "embedding": ("emit_network",),
    "files": ("load", "save"),
    "optimizing": ("optimize",),
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = sorted([*_MODULES, "onnx_backend"])


def __getattr__(name: str) -> Any:
    if name in ("onnx_backend", "torch"):
        return importlib.import_module(f"tenon.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'tenon' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"tenon.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
