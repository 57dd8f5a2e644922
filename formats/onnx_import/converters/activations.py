"""Activations. At a kink, each has the gradient that PyTorch gives."""

from tenon.dialects.decompositions import scaled
from tenon.dialects.formulas import expm1, expm1_below_zero
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.dialects.tenon.normalization import LogSoftmaxOp, SoftmaxOp
from tenon.dialects.tenon.unary import AbsOp, GeluOp, ReluOp, SigmoidOp, SoftplusOp, TanhOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.formulas import first_maximum
from tenon.formats.onnx_import.node import Node, converts


@converts("LeakyRelu", "PRelu")
def leaky_relu(node: Node, x: Tensor, slope: Tensor | None = None) -> Tensor:
    return (x > 0).where(x, x * (slope or node["alpha"]))


@converts("Elu", "Selu", "Celu")
def elu(node: Node, x: Tensor) -> Tensor:
    alpha, is_celu = node["alpha"], node.op_type == "Celu"
    # The exponential must not see large inputs: its gradient would be 0 times infinity.
    negative = (x > 0).where(0, x)
    exponent = negative / alpha if is_celu else negative
    curve = expm1(exponent) if is_celu and alpha < 0 else _decay(exponent)
    result = x.apply(ReluOp) + scaled(curve, alpha)
    return result * node["gamma"] if node.op_type == "Selu" else result


def _decay(x: Tensor) -> Tensor:
    """`expm1` below 0, with the gradient of `exp` and with no select, so that TensorRT fuses it."""
    power = x.exp()
    return expm1_below_zero(x).apply(StopGradientOp) + (power - power.apply(StopGradientOp))


@converts("ThresholdedRelu")
def thresholded_relu(node: Node, x: Tensor) -> Tensor:
    return (x > node["alpha"]).where(x, 0)


@converts("HardSigmoid")
def hard_sigmoid(node: Node, x: Tensor) -> Tensor:
    return _unit_ramp(x * node["alpha"] + node["beta"])


@converts("HardSwish")
def hard_swish(node: Node, x: Tensor) -> Tensor:
    return x * _unit_ramp(x / 6 + 0.5)


def _unit_ramp(x: Tensor) -> Tensor:
    """Clips to [0, 1], with a gradient of 0 at both ends."""
    return (x >= 1).where(1, (x <= 0).where(0, x))


@converts("Softsign")
def softsign(node: Node, x: Tensor) -> Tensor:
    return x / (x.apply(AbsOp) + 1)


@converts("Mish")
def mish(node: Node, x: Tensor) -> Tensor:
    return x * x.apply(SoftplusOp).apply(TanhOp)


@converts("Swish")
def swish(node: Node, x: Tensor) -> Tensor:
    return x * scaled(x, node["alpha"]).apply(SigmoidOp)


@converts("Gelu")
def gelu(node: Node, x: Tensor) -> Tensor:
    return x.apply(GeluOp, approximate=node.choice("approximate", "none", "tanh") == "tanh")


@converts("Softmax", "LogSoftmax", "Hardmax")
def softmax(node: Node, data: Tensor) -> Tensor:
    axis = fixed_axis(node["axis"], data.rank)
    rows = data if node.opset >= 13 else data.reshape([*data.dims[:axis], volume(data.dims[axis:])])
    if node.op_type == "Hardmax":
        result = first_maximum(rows, axis).cast(data.dtype)
    else:
        result = rows.apply(SoftmaxOp if node.op_type == "Softmax" else LogSoftmaxOp, axis=axis)
    return result.reshape(data.dims)
