"""The time that a GPU spends on each source node."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tenon.lowering.tensorrt_api import tensorrt
from tenon.runtime.gpu.context import Context
from tenon.runtime.gpu.frequent import USES_TO_ENTER
from tenon.runtime.gpu.model import GpuModel

_NODE = re.compile(r"\[node: (.*?)\](?=[^\w\]]*(?:\[node: |$))")


def node_seconds(model: GpuModel, feed: Mapping[str, Any], calls: int) -> dict[str, float]:
    """Summed over the calls. It builds engines of its own, which describe their kernels."""
    model = GpuModel(model.program, replace(model.builder, detailed=True), None)
    model(feed)
    assert model.session is not None
    runners = model.session.runners.values()
    for runner in runners:
        runner.may_capture = False
    for _ in range(USES_TO_ENTER):
        model(feed)
    contexts = [c for r in runners for c in r.frequent.values.values() if isinstance(c, Context)]
    profilers = {context: _new_profiler() for context in contexts}
    for context, profiler in profilers.items():
        context.set_profiler(profiler)
    for _ in range(calls):
        model(feed)
    seconds = defaultdict[str, float](float)
    for context, profiler in profilers.items():
        nodes = nodes_by_kernel(model.device.take_turn(context.describe))
        for kernel, spent in profiler.seconds.items():
            # A fused kernel's time is shared evenly between its nodes.
            for node in (sharers := nodes.get(kernel) or [kernel]):
                seconds[node] += spent / len(sharers)
    return seconds


def nodes_by_kernel(description: str) -> dict[str, list[str]]:
    """Reads the JSON of TensorRT's engine inspector. Without details, it names no node."""
    try:
        layers = json.loads(description, strict=False)["Layers"]
    except (ValueError, KeyError):
        return {}
    return {
        layer["Name"]: list(dict.fromkeys(_NODE.findall(layer.get("Metadata", ""))))
        for layer in layers
        if isinstance(layer, dict)
    }


def _new_profiler() -> Any:
    base = tensorrt().IProfiler

    class Profiler(base):  # type: ignore[misc, valid-type]
        def __init__(self) -> None:
            base.__init__(self)
            self.seconds = defaultdict[str, float](float)

        def report_layer_time(self, name: str, milliseconds: float) -> None:
            self.seconds[name] += milliseconds / 1000

    return Profiler()
