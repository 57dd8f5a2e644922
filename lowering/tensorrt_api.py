"""Finds TensorRT, and hides how its products and versions differ."""

import importlib
import importlib.util
import re
import textwrap
from functools import cache
from typing import Any

import numpy as np

from tenon.dialects.dtypes import BF16, BOOL, F16, F32, I32, I64, DType
from tenon.dialects.errors import TenonError

_MAX_MESSAGE_LENGTH = 400
_PACKAGES = ("tensorrt", "tensorrt_rtx")
_DATA_TYPES = {F32: "FLOAT", F16: "HALF", BF16: "BF16", I32: "INT32", I64: "INT64", BOOL: "BOOL"}
_DATA_TYPES |= {
    np.dtype("int8"): "INT8",
    np.dtype("uint8"): "UINT8",
    np.dtype("int4"): "INT4",
    np.dtype("float8_e4m3fn"): "FP8",
}


def installed_package() -> str | None:
    return next((name for name in _PACKAGES if importlib.util.find_spec(name)), None)


@cache
def tensorrt() -> Any:
    """The `tensorrt` module if it is installed, and otherwise `tensorrt_rtx`."""
    if (package := installed_package()) is None:
        raise TenonError(
            "building an engine needs TensorRT: install tensorrt or tensorrt-rtx, "
            "which has wheels for x86-64 and Python up to 3.14"
        )
    return importlib.import_module(package)


@cache
def logger() -> Any:
    """The one logger of the process. It keeps errors in `errors`, and prints nothing."""
    trt = tensorrt()

    class RecordingLogger(trt.ILogger):  # type: ignore[misc, name-defined]
        def __init__(self) -> None:
            trt.ILogger.__init__(self)
            self.errors: list[str] = []

        def log(self, severity: Any, message: str) -> None:
            if severity in (trt.ILogger.ERROR, trt.ILogger.INTERNAL_ERROR):
                self.errors.append(message)

    return RecordingLogger()


def plain_message(logged: str) -> str:
    """One of TensorRT's errors, without the places in its own source."""
    message = re.sub(r"^.*?Error Code \d+: | In \w+ at \S+:\d+", "", logged)
    return textwrap.shorten(message, _MAX_MESSAGE_LENGTH)


def data_type(dtype: DType) -> Any:
    return getattr(tensorrt().DataType, _DATA_TYPES[dtype])


def create_network(builder: Any) -> Any:
    return builder.create_network(1 << int(tensorrt().NetworkDefinitionCreationFlag.STRONGLY_TYPED))


def create_config(builder: Any, tf32: bool = False) -> Any:
    flags = tensorrt().BuilderFlag
    config = builder.create_builder_config()
    (config.set_flag if tf32 else config.clear_flag)(flags.TF32)
    # Or the builder may turn 0*x and x-x into 0.
    config.set_flag(flags.STRICT_NANS)
    return config


def add_normalization(network: Any, data: Any, scale: Any, bias: Any, axes: int) -> Any:
    add = getattr(network, "add_normalization_v2", None) or network.add_normalization
    return add(data, scale, bias, axes)
