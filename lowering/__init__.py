"""From the `tenon` dialect to TensorRT engines."""
