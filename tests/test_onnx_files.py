"""Saved ONNX files are standard, keep the model's names, and load back as the same model."""

import numpy as np
import onnx
import pytest

import tenon
from support import public_models
from support.compare import assert_outputs
from support.files import ODD_NAMES, linear_model, model_with_odd_names, run
from support.ir import parse
from support.onnx_files import onnxruntime_model, to_onnx
from tenon.dialects.dims import floor_div
from tenon.dialects.dtypes import ALL_DTYPES, INTEGERS
from tenon.dialects.functions import entry_function
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.movement import SliceOp
from tenon.dialects.tenon.normalization import LayerNormOp
from tenon.dialects.tenon.reductions import CumSumOp
from tenon.formats import onnx_writing


def assert_exports(module, *feeds):
    model, reference = to_onnx(module), tenon.compile(module, "numpy")
    for feed in feeds:
        assert_outputs(onnxruntime_model(model)(feed), reference(feed))
        assert_outputs(tenon.compile(tenon.load(model), "numpy")(feed), reference(feed))
    return model


def test_names_survive():
    graph = to_onnx(tenon.optimize(tenon.load(model_with_odd_names()))).graph
    assert [info.name for info in graph.input] == ODD_NAMES
    assert [info.name for info in graph.output] == [f"{name} out" for name in ODD_NAMES]
    assert [info.type.tensor_type.shape.dim[0].dim_param for info in graph.output] == ODD_NAMES
    assert [tensor.name for tensor in graph.initializer] == [f"{name} w" for name in ODD_NAMES]
    assert [node.name for node in graph.node] == [f"{name} node" for name in ODD_NAMES]


def test_outputs_may_be_inputs_weights_constants_or_each_other():
    def outputs(x):
        weight, doubled = x.builder.weight("w", np.ones(2, np.float32)), x + x
        others = {"a": doubled, "b": doubled, "c": x.builder.constant(np.arange(3))}
        return {"x": x, "copy": x, "w": weight, "w2": weight, **others}

    module = tenon.trace(outputs, {"x": ("float32", ["n"])})
    assert_exports(module, {"x": np.ones(3, np.float32)})


def test_an_output_cannot_take_the_name_of_an_input(tmp_path):
    with pytest.raises(tenon.TenonError, match="the same name, 'x'"):
        tenon.save(tenon.trace(lambda x: {"x": -x}, {"x": ("float32", [2])}), tmp_path / "m.onnx")


def test_gradients_at_inner_tensors_are_the_same_after_saving():
    module = tenon.load(
        onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21]> g (float[2] x) => (float y) {
            a = Exp(x)  b = Exp(x)  c = Identity(a)  s = Sum(a, b, b, c)
            y = ReduceSum<keepdims = 0>(s)
        }""")
    )
    gradients = tenon.grad(tenon.load(to_onnx(module)), wrt=["a", "b", "c"], of="y")
    outputs = tenon.compile(gradients, "numpy")(x=np.ones(2, np.float32))
    assert [outputs[f"grad_{name}"][0] for name in "abc"] == [2, 2, 1]


def test_constants_weights_and_conditions_come_back():
    def outputs(x):
        size = x.dims[0]
        same = x.reshape([floor_div(size, 3), 3]).reshape([size])
        return {"y": same * 0.5 + x.builder.weight("w", np.ones(1, np.float32))}

    loaded = tenon.load(to_onnx(tenon.optimize(tenon.trace(outputs, {"x": ("float32", ["n"])}))))
    assert [op.name for op in entry_function(loaded).body.ops].count("tenon.reshape") == 0
    assert list(tenon.weights(loaded)) == ["w"]
    with pytest.raises(tenon.TenonError, match="n = 4"):
        tenon.compile(loaded, "numpy")(x=np.ones(4, np.float32))


def test_a_stopped_gradient_stays_stopped():
    module = tenon.trace(lambda x: {"y": x * x.apply(StopGradientOp)}, {"x": ("float32", [])})
    gradient = tenon.grad(tenon.load(to_onnx(module)), wrt=["x"])
    assert tenon.compile(gradient, "numpy")(x=np.float32(3))["grad_x"] == 3


def test_calls_and_grad_ops_export():
    module = parse("""
    func.func private @square(%x: tensor<f32>) -> tensor<f32> {
      %y = tenon.mul %x, %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
      func.return %y : tensor<f32>
    }
    func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %a = func.call @square(%x) : (tensor<f32>) -> tensor<f32>
      %b = func.call @square(%a) : (tensor<f32>) -> tensor<f32>
      %y, %slope = tenon.grad @square(%b) of "y" wrt ["x"] : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
      func.return %slope : tensor<f32>
    }""")  # noqa: E501
    assert onnxruntime_model(to_onnx(module))({"x": np.array(3, np.float32)}) == {"slope": 162}


@pytest.mark.parametrize("dtype", sorted(ALL_DTYPES, key=str), ids=str)
def test_every_element_type_exports(dtype, tmp_path):
    values = np.resize(np.array([1, 0, 1], np.float32).astype(dtype), 5001)

    def outputs(i):
        taken = i.builder.constant(values).gather(i, 0)
        return {"y": taken.equals(taken).where(taken, taken).cast(np.dtype("float32"))}

    module = tenon.trace(outputs, {"i": ("int64", ["n"])})
    tenon.save(module, tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    feed = {"i": np.array([0, 1, -1])}
    expected = tenon.compile(module, "numpy")(feed)
    assert_outputs(tenon.compile(tenon.load(tmp_path / "m.onnx"), "numpy")(feed), expected)


@pytest.mark.parametrize("dtype", sorted(d.name for d in INTEGERS if d.kind != "V"))
def test_integer_arithmetic_runs_in_onnxruntime(dtype):
    def outputs(x, y):
        results = [x + y, x - y, x * y, x / y, x**y, -x, x.maximum(y), x.apply(binary.ModOp, y)]
        results += [x.apply(unary.ReluOp), (x < y).where(x, y), x.apply(CumSumOp, axis=0), x @ y]
        results += [x.reduce(kind, [0]) for kind in ("sum", "prod", "max", "min", "mean")]
        return {f"y{i}": result for i, result in enumerate(results)}

    module = tenon.trace(outputs, dict.fromkeys("xy", (dtype, [2, 2])))
    x, y = np.array([[[5, 0], [3, 100]], [[2, 3], [4, 1]]], dtype)
    assert_exports(module, {"x": x, "y": y})


def test_slices_whose_window_is_known_only_at_run_time():
    inputs = {"x": ("float32", ["n"]), "window": ("int64", [3])}
    module = tenon.trace(lambda x, window: {"y": x.apply(SliceOp, window, axis=0)}, inputs)
    windows = [1, 2, 2], [4, 5, -1], [2, 3, 0], [0, 0, -1]
    x = np.arange(5, dtype=np.float32)
    assert_exports(module, *({"x": x, "window": np.array(window)} for window in windows))


@pytest.mark.parametrize(("dtype", "axes"), [("float32", [0]), ("float64", [1])])
def test_layer_norms_that_onnx_lacks(dtype, axes):
    def outputs(x):
        return {"y": x.apply(LayerNormOp, x, x, axes=axes, epsilon=1e-5)}

    x = np.random.default_rng(0).standard_normal((3, 4)).astype(dtype)
    model = assert_exports(tenon.trace(outputs, {"x": (dtype, ["n", 4])}), {"x": x})
    assert "LayerNormalization" not in [node.op_type for node in model.graph.node]


def test_a_model_past_the_limit_of_protobuf_gets_external_data(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_writing, "MAX_PROTOBUF_BYTES", 2000)
    tenon.save(module := linear_model(300), path := tmp_path / "m.onnx")
    tenon.save(tenon.load(path), path)
    onnx.checker.check_model(path, full_check=True)
    assert sorted(file.suffix for file in tmp_path.iterdir()) == [".data", ".onnx"]
    np.testing.assert_array_equal(run(path), run(module))
    outputs = onnxruntime_model(path)({"x": np.eye(4, dtype=np.float32)})
    np.testing.assert_array_equal(outputs["y"], run(module))


def test_an_op_with_no_form_in_onnx_is_named(tmp_path):
    module = parse("""
    func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = arith.addf %x, %x : tensor<2xf32>
      func.return %y : tensor<2xf32>
    }""")
    with pytest.raises(tenon.TenonError, match=r"arith\.addf has no form in ONNX"):
        tenon.save(module, tmp_path / "m.onnx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.models
def test_minilm_exports_smaller_than_other_optimizers_leave_it():
    model = to_onnx(tenon.optimize(tenon.load(public_models.minilm_path())))
    assert len(model.graph.node) < 454
    original = onnxruntime_model(public_models.minilm_path())
    for feed in (public_models.tokens(2, 7), public_models.tokens(3, 12)):
        assert_outputs(onnxruntime_model(model)(feed), original(feed), atol=1e-4)
