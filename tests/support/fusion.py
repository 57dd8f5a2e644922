"""The kernels of an engine, as the builder of TensorRT-RTX logs them. That needs no GPU."""

import math
import os
import re
from typing import NamedTuple
from unittest import mock

from tenon.lowering import engine, tensorrt_api

_KERNEL = re.compile(r"^Name: (.*?), LayerType: (\w+), (.*)TacticName", re.MULTILINE)
_TENSOR = re.compile(r"Name: (\S*), Dimensions: \[([-\d,]*)\].*?Datatype: (\w+)")
_EVENTS = ("signal", "wait")
_WIDTHS = {"Float": 4, "Half": 2, "BFloat16": 2, "Int32": 4, "Int64": 8}


class Kernel(NamedTuple):
    name: str
    kind: str
    bytes: int
    """Of its inputs and outputs, without constants. It means nothing for dynamic shapes."""


def kernels_of(build):
    """Of the engines that `build()` makes, past the cache."""
    trt, messages = tensorrt_api.tensorrt(), []
    logger = type(tensorrt_api.logger())
    log = logger.log

    def record(self, severity, message):
        messages.append(message)
        log(self, severity, message)

    def detailed_config(*arguments):
        config = tensorrt_api.create_config(*arguments)
        config.profiling_verbosity = trt.ProfilingVerbosity.DETAILED
        return config

    with (
        mock.patch.dict(os.environ, TENON_CACHE_MB="0"),
        mock.patch.object(logger, "log", record),
        mock.patch.object(engine, "create_config", detailed_config),
    ):
        build()
    found = _KERNEL.findall("\n".join(messages))
    return [Kernel(name, kind, _bytes(text)) for name, kind, text in found if kind not in _EVENTS]


def _bytes(text):
    tensors = set(_TENSOR.findall(re.sub(r"Constants: .*Outputs:", "", text)))
    return sum(
        math.prod(map(int, re.findall(r"\d+", dims))) * _WIDTHS.get(dtype, 1)
        for _, dims, dtype in tensors
    )
