"""The INetworkDefinition calls for each op of the `trt` dialect."""
