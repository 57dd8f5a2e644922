"""Small models for the tests of the runtime and the command."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import tenon

CASES = Path(__file__).parents[1] / "cases"

_RNG = np.random.default_rng(0)
W1, W2 = (_RNG.standard_normal(shape, np.float32) for shape in ((4, 32), (32, 2)))


def mlp_proto(w1=W1, w2=W2):
    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 18]>
        mlp (float[batch, 4] x) => (float[batch, 2] y) {
            [first] a = MatMul(x, w1)
            [squash] h = Tanh(a)
            [second] y = MatMul(h, w2)
        }"""
    )
    weights = numpy_helper.from_array(w1, "w1"), numpy_helper.from_array(w2, "w2")
    model.graph.initializer.extend(weights)
    return model


def mlp(w1=W1, w2=W2):
    return tenon.load(mlp_proto(w1, w2))


def mlp_output(x, w1=W1, w2=W2):
    return np.tanh(x @ w1) @ w2


def rows(count):
    return np.random.default_rng(count).standard_normal((count, 4), np.float32)


def stored_case(name):
    """The module of a folder in tests/cases, its feeds and the outputs that they give."""
    folder = CASES / name
    feeds, outputs = (
        [dict(np.load(path)) for path in sorted(folder.glob(f"{kind}_*.npz"))]
        for kind in ("in", "out")
    )
    return tenon.load(folder / "model.onnxtxt"), feeds, outputs
