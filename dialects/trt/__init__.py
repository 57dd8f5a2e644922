"""The `trt` dialect: one op for each TensorRT layer, as strict as its documentation."""
