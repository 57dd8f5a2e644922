"""ResNet-50 as an ONNX model, put together from its published weights with no need for PyTorch."""

import json
from pathlib import Path

from huggingface_hub import hf_hub_download
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper
from safetensors.numpy import load_file

REPOSITORY = "microsoft/resnet-50"


def labels():
    config = json.loads(Path(hf_hub_download(REPOSITORY, "config.json")).read_bytes())
    return [config["id2label"][str(i)].split(",")[0] for i in range(len(config["id2label"]))]


def resnet50():
    """Takes normalized `images`. Gives `logits`, and the last stage's `features`."""
    weights, nodes = load_file(hf_hub_download(REPOSITORY, "model.safetensors")), []

    def node(op_type, *inputs, output=None, **attributes):
        nodes.append(helper.make_node(op_type, inputs, [output or f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def conv(x, layer, stride=1):
        kernel = f"resnet.{layer}.convolution.weight"
        x = node("Conv", x, kernel, strides=[stride] * 2, pads=[weights[kernel].shape[2] // 2] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return node("BatchNormalization", x, *(f"resnet.{layer}.normalization.{p}" for p in parts))

    x = node("Relu", conv("images", "embedder.embedder", 2))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, depth in enumerate([3, 4, 6, 3]):
        for i in range(depth):
            block, stride = f"encoder.stages.{stage}.layers.{i}", 2 if stage and not i else 1
            y = node("Relu", conv(x, f"{block}.layer.0"))
            y = conv(node("Relu", conv(y, f"{block}.layer.1", stride)), f"{block}.layer.2")
            x = node("Relu", node("Add", y, x if i else conv(x, f"{block}.shortcut", stride)))
    pooled = node("Flatten", node("GlobalAveragePool", node("Identity", x, output="features")))
    node("Gemm", pooled, "classifier.1.weight", "classifier.1.bias", transB=1, output="logits")

    dims = ["batch", 3, "height", "width"]
    graph = helper.make_graph(
        nodes,
        "resnet50",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, dims)],
        [ValueInfoProto(name="logits"), ValueInfoProto(name="features")],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
