"""Exporting modules, and running ONNX models in onnxruntime."""

import onnx
import onnxruntime

from tenon.formats.onnx_writing import serialize
from tenon.transforms.exporting import exported


def to_onnx(module):
    """The model that `tenon.save` would write, after the full checker."""
    model = onnx.ModelProto.FromString(b"".join(serialize(exported(module))))
    onnx.checker.check_model(model, full_check=True)
    return model


def onnxruntime_model(model):
    """Takes a `ModelProto` or a path, and gives a function from a feed to the outputs by name."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda feed: dict(zip(names, session.run(None, feed), strict=True))
