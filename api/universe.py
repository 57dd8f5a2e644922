"""The xDSL plug-in. Nothing is imported until a pipeline asks for it."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from xdsl.universe import Universe

PASSES = {
    "convert-tenon-to-linalg": "lowering.upstream.passes:ConvertTenonToLinalgPass",
    "convert-to-tenon": "lowering.upstream.passes:ConvertToTenonPass",
    "tenon-assume-range": "transforms.conditions:AssumeRangePass",
    "tenon-canonicalize": "transforms.canonicalize:CanonicalizePass",
    "tenon-expand-grad": "transforms.grad:ExpandGradPass",
    "tenon-freeze-weights": "transforms.canonicalize:FreezeWeightsPass",
    "tenon-grad": "transforms.grad:GradPass",
    "tenon-hvp": "transforms.forward_mode:HvpPass",
    "tenon-jacobian": "transforms.jacobian:JacobianPass",
    "tenon-jvp": "transforms.forward_mode:JvpPass",
    "tenon-lower-to-trt": "lowering.passes:LowerToTrtPass",
    "tenon-optimize": "transforms.pipeline:OptimizePass",
    "tenon-partition": "lowering.passes:PartitionPass",
    "tenon-precision": "transforms.precision:PrecisionPass",
    "tenon-speed": "transforms.pipeline:SpeedPass",
    "tenon-split-products": "lowering.products:SplitProductsPass",
    "tenon-stop-gradient": "transforms.grad:StopGradientPass",
    "tenon-widen-accumulators": "lowering.products:WidenAccumulatorsPass",
}


def _lazy(path: str) -> Callable[[], Any]:
    return lambda: resolve_name(f"tenon.{path}")


UNIVERSE = Universe(
    all_dialects={
        "tenon": lambda: _lazy("dialects.registry:tenon_dialect")()(),
        "trt": lambda: _lazy("dialects.registry:trt_dialect")()(),
    },
    all_passes={name: _lazy(path) for name, path in PASSES.items()},
    all_frontends={
        "onnx": _lazy("file_plugins:OnnxFrontend"),
        "onnxtxt": _lazy("file_plugins:OnnxTextFrontend"),
        "tenon": _lazy("file_plugins:TenonFrontend"),
    },
    all_targets={
        "onnx": _lazy("file_plugins:OnnxTarget"),
        "tenon": _lazy("file_plugins:TenonTarget"),
    },
)
