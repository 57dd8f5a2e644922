"""The main job's model, from the public file to an engine."""

import numpy as np
import onnx
import pytest
from onnx.numpy_helper import from_array, to_array

import tenon
from support.compare import relative_error
from support.onnx_files import onnxruntime_model, to_onnx
from support.public_models import WORD_EMBEDDINGS, minilm_path, tokens

FLOAT, DOUBLE = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE
HIDDEN = "last_hidden_state"
TABLE = "embeddings.word_embeddings.weight"
RANGES = {"batch_size": (1, 2, 8), "sequence_length": (1, 16, 128)}
BACKENDS = ["numpy", "trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)]


@pytest.fixture(scope="module")
def model():
    return tenon.load(minilm_path())


@pytest.fixture(scope="module")
def gradient(model):
    return tenon.grad(model, wrt=[WORD_EMBEDDINGS], of=HIDDEN)


@pytest.mark.parametrize("backend", BACKENDS)
def test_equals_onnxruntime(model, backend):
    run, reference = tenon.compile(model, backend, dims=RANGES), onnxruntime_model(minilm_path())
    for feed in (tokens(1, 1), tokens(1, 9), tokens(3, 17), tokens(8, 40)):
        assert relative_error(run(feed)[HIDDEN], reference(feed)[HIDDEN]) < 1e-5


def float64_from_the_embeddings():
    graph = (proto := onnx.load(minilm_path())).graph
    graph.node.remove(next(node for node in graph.node if WORD_EMBEDDINGS in node.output))
    dims = ["batch_size", "sequence_length", 384]
    graph.input.append(onnx.helper.make_tensor_value_info(WORD_EMBEDDINGS, DOUBLE, dims))
    graph.output[0].type.tensor_type.elem_type = DOUBLE
    graph.ClearField("value_info")
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == FLOAT:
            attribute.i = DOUBLE
    for tensor in (*graph.initializer, *(attribute.t for attribute in attributes)):
        if tensor.data_type == FLOAT and tensor.name != TABLE:
            tensor.CopyFrom(from_array(to_array(tensor).astype(np.float64), tensor.name))
    return proto


@pytest.mark.parametrize("backend", BACKENDS)
def test_gradient_equals_float64_finite_differences(model, gradient, backend):
    rng, feed = np.random.default_rng(0), tokens(2, 6)
    cotangent, direction = rng.standard_normal((2, 2, 6, 384))
    seeded = {**feed, f"grad_{HIDDEN}": np.float32(cotangent)}
    slope = tenon.compile(gradient, backend, dims=RANGES)(seeded)[f"grad_{WORD_EMBEDDINGS}"]

    wide = tenon.compile(tenon.load(float64_from_the_embeddings()), "numpy")
    embedded = tenon.weights(model)[TABLE][feed["input_ids"]]

    def loss(step):
        moved = {**feed, WORD_EMBEDDINGS: embedded + step * direction}
        return np.sum(wide(moved)[HIDDEN] * cotangent)

    numeric = (loss(1e-6) - loss(-1e-6)) / 2e-6
    assert np.sum(slope * direction) == pytest.approx(numeric, rel=1e-4)


@pytest.mark.builder
def test_is_one_small_engine(model):
    plan = tenon.build(model, dims=RANGES)
    assert (len(plan.engines), plan.fallback_ops) == (1, [])
    assert plan.num_layers <= 370


@pytest.mark.builder
def test_is_one_engine_with_its_gradient(gradient):
    plan = tenon.build(gradient, dims=RANGES)
    assert (len(plan.engines), plan.fallback_ops) == (1, [])


def test_exports_with_fewer_nodes_than_the_onnx_optimizers_leave(model):
    exported, feed = to_onnx(tenon.optimize(model)), tokens(2, 5)
    assert len(exported.graph.node) < 454
    expected = onnxruntime_model(minilm_path())(feed)[HIDDEN]
    assert relative_error(onnxruntime_model(exported)(feed)[HIDDEN], expected) < 1e-5
