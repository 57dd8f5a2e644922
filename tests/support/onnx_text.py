"""Small ONNX models from their text form."""

import onnx

import tenon


def parse_graph(text, opset=23, more_opsets=""):
    header = f'<ir_version: 10, opset_import: ["" : {opset}{more_opsets}]>'
    return onnx.parser.parse_model(f"{header}\n{text}")


def run(model, backend="numpy", **feed):
    """The model's first output."""
    return next(iter(tenon.compile(tenon.load(model), backend)(feed).values()))
