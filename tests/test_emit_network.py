"""`tenon.emit_network`, on the real builder."""

import gc

import numpy as np
import pytest

import tenon
from tenon.lowering import tensorrt_api

pytestmark = pytest.mark.builder


def dense(dtype="float32"):
    def model(x):
        return {"y": (x @ x.builder.weight("w", np.ones((40, 3), dtype))).exp()}

    return tenon.trace(model, {"x": (dtype, ["batch", 40])})


@pytest.fixture
def trt():
    return tensorrt_api.tensorrt()


@pytest.fixture
def builder(trt):
    return trt.Builder(tensorrt_api.logger())


@pytest.fixture
def network(builder):
    return tensorrt_api.create_network(builder)


def test_an_empty_network_becomes_the_model(builder, network):
    outputs = tenon.emit_network(tenon.grad(dense(), wrt=["x"], of="y"), network)
    assert [network.get_input(i).name for i in range(network.num_inputs)] == ["x", "grad_y"]
    assert [network.get_output(i).name for i in range(network.num_outputs)] == list(outputs)
    assert tuple(outputs["grad_x"].shape) == (-1, 40)


def test_between_the_callers_own_layers(trt, builder, network):
    raw = network.add_input("raw", trt.float32, (5, 40))
    rectified = network.add_activation(raw, trt.ActivationType.RELU).get_output(0)
    twice = [
        tenon.emit_network(dense(), network, {"x": x}, mark_outputs=False)["y"]
        for x in (raw, rectified)
    ]
    network.mark_output(network.add_concatenation(twice).get_output(0))
    gc.collect()
    assert (network.num_inputs, tuple(network.get_output(0).shape)) == (1, (10, 3))
    assert builder.build_serialized_network(network, builder.create_builder_config())


def test_an_input_of_the_same_name_is_shared(trt, network):
    network.add_input("x", trt.float32, (5, 40))
    assert tuple(tenon.emit_network(dense(), network)["y"].shape) == (5, 3)
    assert network.num_inputs == 1


def test_refusals_leave_the_network_as_it_was(trt, network):
    narrow = network.add_input("narrow", trt.float32, (5, 39))
    for module, inputs, message in (
        (dense(), {"x": narrow}, r"FLOAT\[5, 39\], but the model takes f32\[batch, 40\]"),
        (dense(), {"z": narrow}, "no input .* 'z'"),
        (dense("float64"), {}, "tenon.matmul cannot join a network: .*f64"),
    ):
        with pytest.raises(tenon.TenonError, match=message):
            tenon.emit_network(module, network, inputs)
    assert (network.num_inputs, network.num_layers) == (1, 0)
