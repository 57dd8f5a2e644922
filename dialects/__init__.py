"""The `tenon` and `trt` dialects, and what their ops share."""
