"""ONNX to the `tenon` dialect."""
