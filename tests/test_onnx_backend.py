"""`tenon.onnx_backend`, under ONNX's own test runner and by hand."""

import unittest
import warnings

import numpy as np
import onnx
import onnx.backend.test
import pytest

import tenon
from tenon.dialects.errors import UnsupportedError
from tenon.onnx_backend import TenonBackend


class SkippingBackend(TenonBackend):
    """The node suite's own test holds the number of refusals down."""

    @classmethod
    def prepare(cls, model, device="CPU", **kwargs):
        try:
            return super().prepare(model, device, **kwargs)
        except UnsupportedError as error:
            raise unittest.SkipTest(str(error)) from None

    @classmethod
    def is_compatible(cls, model, device="CPU", **kwargs):
        return True


with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    runner = onnx.backend.test.BackendTest(SkippingBackend, __name__)
# These expect one particular random sample, or the rounding errors of ONNX's reference.
runner.exclude(r"bernoulli|dft_inverse|attention_4d_causal_fp16_expanded")
# The runner cannot compare a sequence that holds a scalar. The node suite checks this case.
runner.exclude(r"loop16_seq_none")
# The node suite runs on the GPU, and the real models would be downloaded.
runner.exclude(r"_cuda$")
globals().update({name: tests for name, tests in runner.test_cases.items() if "Real" not in name})

MODEL = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["" : 21]>
    m (float[n] a, float[n] b) => (float[n] "a+b", float[n] less) {
      "a+b" = Add(a, b)
      less = Sub(a, b)
    }""")
A, B = np.float32([5, 7]), np.float32([1, 2])


@pytest.mark.parametrize("inputs", [[A, B], {"b": B, "a": A}])
def test_inputs_and_outputs_go_by_position_or_name(inputs):
    outputs = tenon.onnx_backend.prepare(MODEL, backend="trt-sim").run(inputs)
    assert outputs["a+b"].tolist() == [6, 9]
    assert outputs[1].tolist() == [4, 5]


def test_runs_one_node():
    node = onnx.helper.make_node("Clip", ["x", "", "high"], ["y"])
    (result,) = tenon.onnx_backend.run_node(node, [A, np.float32(6)])
    assert result.tolist() == [5, 6]


def test_refuses_other_devices_and_a_wrong_count_of_inputs():
    assert not tenon.onnx_backend.supports_device("TPU")
    with pytest.raises(tenon.TenonError, match="must be CPU, CUDA"):
        tenon.onnx_backend.prepare(MODEL, "TPU")
    with pytest.raises(tenon.TenonError, match="expected 2 inputs, not 1"):
        tenon.onnx_backend.run_model(MODEL, [A])
