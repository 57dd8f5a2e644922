"""Tenon's own domain, in which `tenon.torch` says what standard ONNX cannot."""

from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.node import Node, converts


@converts("StopGradient", domain="tenon")
def stop_gradient(node: Node, data: Tensor) -> Tensor:
    return data.apply(StopGradientOp)
