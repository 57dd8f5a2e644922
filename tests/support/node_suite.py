"""Runs the node cases of the installed onnx package, and sorts them by outcome."""

import re
import warnings
from functools import cache
from itertools import repeat
from typing import NamedTuple

import ml_dtypes
import numpy as np
import onnx
from onnx import TensorProto
from onnx.backend.test.loader import load_model_tests

import tenon
from tenon.dialects.dtypes import FLOATS
from tenon.formats.onnx_import.containers import flatten_inputs, regroup_outputs
from tenon.lowering.partition import fallbacks

TARGETS = ("numpy", "trt-sim", "built", "tensorrt")
"""With "built", a case must be right on trt-sim, and build with no op on the host."""


class Outcome(NamedTuple):
    kind: str
    """One of right, refused, host, inexact, random, wrong and crash."""
    reason: str = ""


@cache
def node_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {case.name: case for case in load_model_tests(kind="node")}


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def model_and_feed(case, inputs, freeze_sizes):
    """With `freeze_sizes`, int64 inputs of rank 0 or 1 after the first become initializers."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    feed = {info.name: as_array(x) for info, x in zip(model.graph.input, inputs, strict=True)}
    for name, value in list(feed.items())[1:] if freeze_sizes else ():
        if isinstance(value, np.ndarray) and value.dtype == np.int64 and value.ndim <= 1:
            model.graph.initializer.append(onnx.numpy_helper.from_array(feed.pop(name), name))
    return flatten_inputs(model, feed)


def with_named_dims(model):
    """Each size above 1 of the inputs becomes a name, but for the lengths of integer lists."""
    for info in model.graph.input:
        tensor = info.type.tensor_type
        if len(tensor.shape.dim) > 1 or tensor.elem_type not in (
            TensorProto.INT32,
            TensorProto.INT64,
        ):
            for dim in tensor.shape.dim:
                if dim.dim_value > 1:
                    dim.dim_param = f"size{dim.dim_value}"
    return model


def run_case(case, target="numpy", dynamic=False):
    try:
        for inputs, expected in case.data_sets:
            model, feed = model_and_feed(case, inputs, freeze_sizes=target != "numpy")
            module = tenon.load(with_named_dims(model) if dynamic else model)
            outputs = tenon.compile(module, backend=target.replace("built", "trt-sim"))(feed)
            regrouped = regroup_outputs(model, outputs).values()
            for actual, wanted in zip(regrouped, expected, strict=True):
                if mismatch := compare(actual, as_array(wanted), case):
                    return mismatch
        if target == "built" and (ops := fallbacks(tenon.build(module, examples=[feed]).module)):
            _, _, first_reason = ops[0]
            return Outcome("host", summary(first_reason))
    except tenon.TenonError as error:
        # The importer words a converter's own exception as a malformed node, and none is here.
        kind = "crash" if error.__cause__ else "refused"
        return Outcome(kind, summary(str(error)))
    except Exception as error:
        return Outcome("crash", summary(f"{type(error).__name__}: {error}"))
    return Outcome("right")


def compare(actual, wanted, case):
    """None if the output is within the case's own tolerance."""
    if isinstance(wanted, list) and isinstance(actual, list) and len(actual) == len(wanted):
        return next(filter(None, map(compare, actual, wanted, repeat(case))), None)
    if not isinstance(wanted, np.ndarray):
        return Outcome("wrong", f"expected a {type(wanted).__name__}")
    if (actual.dtype, actual.shape) != (wanted.dtype, wanted.shape):
        return Outcome("wrong", f"{actual.dtype}{actual.shape}, not {wanted.dtype}{wanted.shape}")
    differs = actual != wanted
    if (dtype := wanted.dtype) in FLOATS:
        # ONNX's own runner allows bfloat16 two units in the last place.
        rtol = max(case.rtol, 2**-6) if dtype.name == "bfloat16" else case.rtol
        actual, wanted = actual.astype(np.float64), wanted.astype(np.float64)
        differs = ~np.isclose(actual, wanted, rtol, case.atol, equal_nan=True)
    if not differs.any():
        return None
    if case.name.startswith("test_bernoulli") and np.isin(actual, (0, 1)).all():
        return Outcome("random", "the expected output is one sample of an unstated generator")
    if dtype in FLOATS and dtype.itemsize > 1:
        last_place = float(ml_dtypes.finfo(dtype).eps) * np.abs(wanted[np.isfinite(wanted)]).max()
        if np.abs(actual[differs] - wanted[differs]).max() <= 2 * last_place:
            return Outcome("inexact", "off by at most two roundings of the largest element")
    first = f"{actual[differs][0]} for {wanted[differs][0]}"
    return Outcome("wrong", f"{differs.sum()} elements differ: {first}")


def summary(message):
    """The message on one line, without what is particular to one case."""
    message = re.sub(r"^the ONNX model: | x\d+, such as node '.*'", "", message)
    message = re.sub(r"(node|input|output) '.*?':? ", "", message)
    message = re.sub(r"(\(\w+\): )\1+", r"\1", message)
    return " ".join(message.split())[:200]
