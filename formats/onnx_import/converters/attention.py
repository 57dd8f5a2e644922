"""Attention. What the `tenon` op cannot state is left to ONNX's own function body."""

import math
from collections.abc import Sequence

from tenon.dialects import dims
from tenon.dialects.decompositions import masked_attention
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import BOOL
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import Value


@converts("Attention")
def attention(
    node: Node, query: Tensor, key: Tensor, value: Tensor, *options: Tensor | None
) -> Sequence[Value | None]:
    inputs = query, key, value, *options
    mask, past_key, past_value, lengths = (*options, None, None, None, None)[:4]
    is_joined = query.rank == 3
    if is_joined:
        query = _split_heads(query, node["q_num_heads"])
        key, value = (_split_heads(x, node["kv_num_heads"]) for x in (key, value))
    batch, heads, count, width = query.dims
    has_one_type = query.dtype == value.dtype == node.dtype("softmax_precision", query.dtype)
    if node["softcap"] or node.wants(3) or not has_one_type or not isinstance(width, int):
        return node.expand(inputs)
    first_position = node.builder.dims([past_key.dims[2] if past_key else 0], ())
    if past_key is not None and past_value is not None:
        key, value = (node.builder.concat(p, 2) for p in ([past_key, key], [past_value, value]))
    keys, masks = node.builder.iota(key.dims[2]), [_padded(mask, query, key)] if mask else []
    if lengths is not None:
        lengths = lengths.reshape([lengths.dims[0], 1, 1, 1])
        first_position = first_position if past_key else lengths - count
        masks.append(keys < lengths)
    masks += _window_masks(node, keys, node.builder.iota(count).unsqueeze(1) + first_position)
    operands = [query, key, value, *(mask.with_rank(4) for mask in masks)]
    if key.dims[1] not in (1, heads):
        operands = [_grouped(x, key.dims[1]) for x in operands]
    scale = node.get("scale", 1 / math.sqrt(width or 1))
    result = masked_attention(operands[0], operands[1], operands[2], operands[3:], scale)
    result = result.reshape([batch, heads, count, value.dims[3]])
    if is_joined:
        result = result.transpose([0, 2, 1, 3]).reshape([batch, count, heads * value.dims[3]])
    return [result, key, value]


def _split_heads(x: Tensor, heads: int) -> Tensor:
    batch, count, width = x.dims
    return x.reshape([batch, count, heads, dims.floor_div(width, heads)]).transpose([0, 2, 1, 3])


def _grouped(x: Tensor, groups: Dim) -> Tensor:
    """With an axis for the heads that share a key."""
    batch, heads, *rest = x.dims
    outer = dims.minimum(heads, groups)
    return x.reshape([batch, outer, dims.floor_div(heads, outer), *rest])


def _padded(mask: Tensor, query: Tensor, key: Tensor) -> Tensor:
    """A mask that is too short blocks the keys past its end."""
    missing = key.dims[2] - mask.dims[-1]
    if mask.dtype == BOOL:
        return mask.pad(-1, 0, missing, False)
    return mask.cast(query.dtype).pad(-1, 0, missing, -math.inf)


def _window_masks(node: Node, keys: Tensor, queries: Tensor) -> list[Tensor]:
    left = node.get("left_window_size", -1)
    right = 0 if node["is_causal"] else node.get("right_window_size", -1)
    masks = [keys < queries + (right + 1)] if right >= 0 else []
    return [*masks, keys > queries - (left + 1)] if left >= 0 else masks
