"""A two-layer network, whose derivatives are short enough to write out in NumPy."""

import numpy as np
import onnx

import tenon

_rng = np.random.default_rng(0)
W1, W2 = _rng.standard_normal((4, 8)), _rng.standard_normal((8, 2))
X = _rng.standard_normal((3, 4))


def mlp(dtype=np.float64):
    """`h = tanh(x @ w1)`, `y = h @ w2` and `loss = sum(y * y)`."""
    element = {np.float64: "double", np.float32: "float"}[dtype]
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["" : 17]>
        mlp ({element}[batch, 4] x) => ({element}[batch, 2] y, {element} loss) {{
            a = MatMul(x, w1)
            [squash] h = Tanh(a)
            y = MatMul(h, w2)
            square = Mul(y, y)
            loss = ReduceSum<keepdims = 0>(square)
        }}""")
    for name, weight in (("w1", W1), ("w2", W2)):
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight.astype(dtype), name))
    return tenon.load(model)


def mlp_gradients(x, w1=W1, w2=W2):
    """Of `loss`."""
    h = np.tanh(x @ w1)
    of_y = 2 * h @ w2
    of_h = of_y @ w2.T
    of_a = of_h * (1 - h * h)
    return {"x": of_a @ w1.T, "w1": x.T @ of_a, "a": of_a, "h": of_h, "w2": h.T @ of_y, "y": of_y}


def run(module, **feed):
    return tenon.compile(module, backend="numpy")(feed)
