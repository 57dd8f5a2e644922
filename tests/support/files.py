"""Small models for the tests of files."""

from pathlib import Path

import numpy as np
from onnx import TensorProto, helper

import tenon

ODD_NAMES = ["/a/b:0", "123", "x_1", 'quo"te\\', "line\nbreak", "größe 数", 'é"', "min", "%0 // }"]


def linear_model(width=32, seed=0):
    """`y = x @ w`, with a weight that is too large to print."""
    weight = np.random.default_rng(seed).standard_normal((4, width), np.float32)
    inputs = {"x": ("float32", ["batch", 4])}
    return tenon.trace(lambda x: {"y": x @ x.builder.weight("w", weight)}, inputs)


def run(source):
    """The output of a `linear_model`, as a module or a file."""
    module = tenon.load(source) if isinstance(source, Path) else source
    return tenon.compile(module, "numpy")(x=np.eye(4, dtype=np.float32))["y"]


def model_with_odd_names():
    def info(name, dim):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [dim])

    graph = helper.make_graph(
        [helper.make_node("Mul", [n, f"{n} w"], [f"{n} out"], f"{n} node") for n in ODD_NAMES],
        "names",
        [info(name, name) for name in ODD_NAMES],
        [info(f"{name} out", name) for name in ODD_NAMES],
        [helper.make_tensor(f"{name} w", TensorProto.FLOAT, [1], [2]) for name in ODD_NAMES],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])
