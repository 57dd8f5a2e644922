"""One function for each ONNX op, in one module for each family."""
