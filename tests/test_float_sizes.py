"""Sizes that an exporter computes in floats."""

import numpy as np
import onnx.parser
import pytest

import tenon
from support.onnx_files import onnxruntime_model

SAME_PADDING = """
    h = Div(f, two)  c = Ceil(h)  m = Mul(c, two)  d = Sub(m, f)
    low = Less(d, one)  g = Where(low, one, d)"""


@pytest.mark.parametrize(
    ("steps", "is_exact"),
    [
        (SAME_PADDING, True),
        ("h = Div(f, three)  g = Ceil(h)", True),
        ("h = Mul(f, half)  k = Neg(h)  l = Floor(k)  g = Max(k, l, one)", True),
        ("h = Sub(three, f)  k = Div(h, two)  l = Min(k, one)  g = Neg(l)", True),
        ("h = Mul(f, tenth)  g = Floor(h)", False),
        ("h = Div(f, three)  g = Mul(h, three)", False),
        ("g = Sqrt(f)", False),
    ],
)
def test_only_exact_steps_become_dims(steps, is_exact):
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 21]>
        g (float[n] x) => (int64[1] y)
        <float one = {{1}}, float two = {{2}}, float three = {{3}}, float half = {{0.5}},
         float tenth = {{0.1}}> {{
            s = Shape(x)  f = Cast<to = 1>(s)  {steps}  y = Cast<to = 7>(g)
        }}""")
    module = tenon.optimize(tenon.load(model))
    assert ("tenon.cast" not in str(module)) == is_exact
    run, reference = tenon.compile(module, "numpy"), onnxruntime_model(model)
    for size in range(40):
        feed = {"x": np.zeros(size, np.float32)}
        assert run(feed)["y"] == reference(feed)["y"]
