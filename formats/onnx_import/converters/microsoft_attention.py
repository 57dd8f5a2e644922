"""onnxruntime's attention for encoders, in terms of the standard's."""

from itertools import accumulate

from tenon.dialects.dims import Dim, floor_div
from tenon.dialects.dtypes import I64
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.contributed import (
    converts_microsoft,
    plus,
    refuse_set,
    standard_outputs,
)
from tenon.formats.onnx_import.converters.microsoft_quantized import scaled_matmul
from tenon.formats.onnx_import.node import Node

_MASKED = -10000.0


@converts_microsoft("Attention")
def attention(
    node: Node, data: Tensor, weights: Tensor, bias: Tensor | None = None, *options: Tensor | None
) -> list[Tensor]:
    return _self_attention(node, plus(data @ weights, bias), *options)


@converts_microsoft("QAttention")
def quantized_attention(
    node: Node,
    data: Tensor,
    weights: Tensor,
    bias: Tensor,
    data_scale: Tensor,
    weight_scale: Tensor,
    mask: Tensor | None = None,
    data_zero: Tensor | None = None,
    weight_zero: Tensor | None = None,
    past: Tensor | None = None,
) -> list[Tensor]:
    projected = scaled_matmul(node, data, weights, data_scale, weight_scale, data_zero, weight_zero)
    return _self_attention(node, projected + bias, mask, past)


def _self_attention(
    node: Node,
    projected: Tensor,
    mask: Tensor | None = None,
    past: Tensor | None = None,
    bias: Tensor | None = None,
    past_length: Tensor | None = None,
) -> list[Tensor]:
    refuse_set(node, "do_rotary", "past_present_share_buffer")
    widths = node.get("qkv_hidden_sizes", [floor_div(projected.dims[2], 3)] * 3)
    query, key, value = (by_head(x, node["num_heads"]) for x in split(projected, widths))
    cache = [past.slice(0, i, 1).squeeze(0) for i in (0, 1)] if past else []
    result, *present = _attend(node, query, key, value, mask, bias, *cache)
    if not node.wants(1):
        return [result]
    return [result, node.builder.concat([x.unsqueeze(0) for x in present], 0)]


@converts_microsoft("MultiHeadAttention")
def multi_head_attention(
    node: Node,
    query: Tensor,
    key: Tensor | None = None,
    value: Tensor | None = None,
    biases: Tensor | None = None,
    *options: Tensor | None,
) -> list[Tensor]:
    refuse_set(node, past_sequence_length=any(options[4:]))
    heads = node["num_heads"]
    if key is None:
        operands = _unpacked(query)
    else:
        operands = [query, key, value] if value else [query, *_unpacked(key)]
    # Keys and values of rank 4 come from a cache, so they have their bias already.
    widths = [x.dims[2] if x.rank == 3 else heads * x.dims[3] for x in operands]
    shifts = split(biases, widths) if biases else [None] * 3
    query, key, value = (
        by_head(plus(x, shift), heads) if x.rank == 3 else x
        for x, shift in zip(operands, shifts, strict=True)
    )
    return _attend(node, query, key, value, *options[:4])


def _unpacked(packed: Tensor) -> list[Tensor]:
    batch, length, heads, count, width = packed.dims
    parts = (packed.slice(3, i, 1) for i in range(3 if count == 3 else 2))
    return [part.reshape([batch, length, heads * width]) for part in parts]


def _attend(
    node: Node,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    padding: Tensor | None = None,
    bias: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
) -> list[Tensor]:
    """The result with its heads joined, then all the keys and all the values."""
    if padding is not None:
        keys = key.dims[2] + (past_key.dims[2] if past_key else 0)
        zero = node.builder.scalar(0, query.dtype)
        penalty = node.get("mask_filter_value", _MASKED)
        bias = plus(_is_kept(node, padding, query.dims[0], keys).where(zero, penalty), bias)
    options = {"scale": node.get("scale") or None, "is_causal": node.get("unidirectional")}
    inputs = query, key, value, bias, past_key, past_value
    result, *present = standard_outputs(node, "Attention", 3, *inputs, **options)
    return [joined_heads(result), *present]


def _is_kept(node: Node, mask: Tensor, batch: Dim, keys: Dim) -> Tensor:
    """A vector holds the end of each row's keys, and then perhaps the start of each."""
    if mask.rank in (2, 3):
        return (
            (mask > 0)
            .unsqueeze(*range(1, 5 - mask.rank))
            .broadcast_to([batch, 1, 1 if mask.rank == 2 else mask.dims[1], keys])
        )
    if mask.rank != 1:
        node.refuse(f"a mask of rank {mask.rank}")
    # Starts of 0 follow, for a mask that has none.
    bounds = mask.cast(I64).pad(0, 0, batch)
    ends, starts = (bounds.slice(0, i * batch, batch).unsqueeze(1, 2, 3) for i in (0, 1))
    positions = node.builder.iota(keys)
    return (positions < ends) & ~(positions < starts)


def split(x: Tensor, widths: list[Dim]) -> list[Tensor]:
    starts = accumulate(widths, initial=0)
    return [x.slice(-1, start, width) for start, width in zip(starts, widths, strict=False)]


def by_head(x: Tensor, heads: Dim) -> Tensor:
    return x.reshape([*x.dims[:2], heads, floor_div(x.dims[2], heads)]).move_axis(2, 1)


def joined_heads(x: Tensor) -> Tensor:
    batch, heads, length, width = x.dims
    return x.move_axis(1, 2).reshape([batch, length, heads * width])
