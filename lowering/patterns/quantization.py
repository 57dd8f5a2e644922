"""Quantization: TensorRT's own layers where it has them, and arithmetic elsewhere."""

from xdsl.ir import Operation

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.quantizing import dequantized, is_zero, quantized
from tenon.dialects.tenon.quantization import DequantizeOp, QuantizeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.quantization import DequantizeLayer, QuantizeLayer, layer_problem
from tenon.lowering.capabilities import builds_quantized
from tenon.lowering.legalize import LOWERING


def _has_layer(op: QuantizeOp | DequantizeOp, builder: TensorBuilder) -> bool:
    zero_point = builder[op.zero_point]
    fits = is_zero(zero_point) and layer_problem(op, zero_point.dtype) is None
    return fits and builds_quantized(zero_point.dtype)


@LOWERING.on(QuantizeOp)
def quantize(op: QuantizeOp, data: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    def dequantizes(user: Operation) -> bool:
        is_beside = user.parent is op.parent
        return is_beside and isinstance(user, DequantizeOp) and _has_layer(user, data.builder)

    if _has_layer(op, data.builder) and all(dequantizes(use.operation) for use in op.result.uses):
        return data.apply(QuantizeLayer, scale, dtype=zero_point.dtype, **op.plain_properties())
    return quantized(op, data, scale, zero_point)


@LOWERING.on(DequantizeOp)
def dequantize(
    op: DequantizeOp, codes: Tensor, scale: Tensor, zero_point: Tensor, *original: Tensor
) -> Tensor:
    is_held_as_codes = codes.producer(QuantizeLayer) is not None or codes.constant is not None
    if is_held_as_codes and _has_layer(op, codes.builder):
        return codes.apply(DequantizeLayer, scale, **op.plain_properties())
    return dequantized(op, codes, scale, zero_point)
