"""onnxruntime's weights of a few bits, in blocks that share a scale."""

import ml_dtypes
import numpy as np

from tenon.dialects.dtypes import FLOATS, Array
from tenon.dialects.errors import TenonError
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.quantization import DequantizeOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.axes import fixed_axis
from tenon.formats.onnx_import.contributed import converts_microsoft, plus, refuse_set
from tenon.formats.onnx_import.node import Node


@converts_microsoft("MatMulNBits")
def matmul_n_bits(
    node: Node,
    data: Tensor,
    packed: Tensor,
    scales: Tensor,
    zeros: Tensor | None = None,
    group_index: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """`accuracy_level` only permits a rougher product, so it is not read."""
    refuse_set(node, "weight_prepacked", g_idx=group_index)
    columns, depth, block_size = node["N"], node["K"], node["block_size"]
    shape = [columns, -(-depth // block_size)]
    codes = _signed_codes(node, node.constant(packed, "B").reshape(columns, -1), depth)
    scales, offsets = scales.reshape(shape), None
    if zeros is None or zeros.dtype in FLOATS:
        offsets = zeros and (2 ** (node.get("bits", 4) - 1) - zeros.reshape(shape)) * scales
        zeros = node.builder.scalar(0, codes.dtype)
    else:
        zeros = _signed_codes(
            node, node.constant(zeros, "zero_points").reshape(columns, -1), shape[1]
        )
    weights = codes.apply(DequantizeOp, scales, zeros, axis=1, block_size=block_size)
    weights = plus(weights, offsets and offsets.gather(node.builder.iota(depth) / block_size, 1))
    product = data.with_rank(max(data.rank, 2)).apply(MatMulOp, weights, transpose_rhs=True)
    return plus(product.reshape([*data.dims[:-1], columns]), bias)


@converts_microsoft("GatherBlockQuantized")
def gather_block_quantized(
    node: Node, codes: Tensor, indices: Tensor, scales: Tensor, zeros: Tensor | None = None
) -> Tensor:
    axis = fixed_axis(node.get("gather_axis", 0), codes.rank)
    blocked = fixed_axis(node.get("quantize_axis", 1), codes.rank)
    if axis == blocked or codes.dtype in FLOATS:
        node.refuse("a table of floats, or one that is quantized along the gathered axis,")
    if codes.dtype == np.uint8:
        codes = _signed_codes(node, node.constant(codes, "data"))
        blocks = node.constant(scales, "scales").shape[-1]
        zeros = zeros and _signed_codes(node, node.constant(zeros, "zero_points"), blocks)
    return codes.gather(indices, axis).apply(
        DequantizeOp,
        scales.gather(indices, axis),
        zeros.gather(indices, axis) if zeros else node.builder.scalar(0, codes.dtype),
        axis=blocked + (indices.rank - 1) * (blocked > axis),
        block_size=node.get("block_size", 128),
    )


def _signed_codes(node: Node, packed: Array, count: int | None = None) -> Tensor:
    """The first `count` codes of each row, less the middle one: TensorRT takes only signed ones."""
    if (bits := node.get("bits", 4)) not in (2, 4, 8) or packed.dtype != np.uint8:
        raise TenonError("expected codes of 2, 4 or 8 bits, packed in u8")
    codes = packed[..., None] >> np.arange(0, 8, bits, dtype=np.uint8)
    codes &= 2**bits - 1
    codes -= 2 ** (bits - 1)
    signed = codes.view(np.int8).reshape(*packed.shape[:-1], -1)[..., :count]
    return node.builder.constant(signed, np.int8 if bits == 8 else ml_dtypes.int4)
