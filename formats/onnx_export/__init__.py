"""Writing a module as standard ONNX."""
