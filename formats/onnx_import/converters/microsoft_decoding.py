"""onnxruntime's ops for decoders: rotary positions, and grouped attention over a cache."""

import math

from tenon.dialects.dims import Dim, floor_div, maximum
from tenon.dialects.dtypes import I64
from tenon.dialects.tenon.indexing import GatherNDOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.contributed import converts_microsoft, plus, refuse_set, standard
from tenon.formats.onnx_import.converters.microsoft_attention import by_head, joined_heads, split
from tenon.formats.onnx_import.node import Node


@converts_microsoft("RotaryEmbedding")
def rotary_embedding(node: Node, data: Tensor, ids: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    refuse_set(node, "is_packed_batching")
    turned = node.get("rotary_embedding_dim")
    x = data
    if data.rank == 3:
        x = by_head(data, node["num_heads"] if turned else floor_div(data.dims[2], 2 * cos.dims[1]))
    if ids.rank < 2:
        ids = (node.builder.iota(x.dims[2]) + ids.reshape([])).unsqueeze(0)
    tables = (table.slice(1, 0, floor_div(turned or x.dims[3], 2)) for table in (cos, sin))
    x = _rotated(x, ids, bool(node.get("interleaved")), *tables)
    return joined_heads(x) if data.rank == 3 else x


def _rotated(x: Tensor, ids: Tensor, interleaved: bool, *tables: Tensor) -> Tensor:
    """Turns the first pairs of `[batch, heads, length, width]`, one for each column of a table."""
    cos, sin = (table.gather(ids, 0).unsqueeze(1) for table in tables)
    pairs = cos.dims[3]
    if interleaved:
        real, imaginary = x.slice(3, 0, pairs, 2), x.slice(3, 1, pairs, 2)
    else:
        real, imaginary = x.slice(3, 0, pairs), x.slice(3, pairs, pairs)
    parts = [real * cos - imaginary * sin, real * sin + imaginary * cos]
    if interleaved:
        stacked = x.builder.concat([part.unsqueeze(4) for part in parts], 4)
        parts = [stacked.reshape([*x.dims[:3], 2 * pairs])]
    if x.dims[3] != 2 * pairs:
        parts.append(x.slice(3, 2 * pairs, x.dims[3] - 2 * pairs))
    return x.builder.concat(parts, 3)


@converts_microsoft("GroupQueryAttention")
def group_query_attention(
    node: Node,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    past_key: Tensor | None,
    past_value: Tensor | None,
    last_positions: Tensor,
    total_length: Tensor,
    cos: Tensor | None = None,
    sin: Tensor | None = None,
    position_ids: Tensor | None = None,
    bias: Tensor | None = None,
    sinks: Tensor | None = None,
    *later_inputs: Tensor | None,
) -> list[Tensor]:
    refuse_set(node, "k_quant_type", "v_quant_type", "sliding_window_cache")
    if any(later_inputs):
        node.refuse("an input after head_sink")
    builder, heads, groups = node.builder, node["num_heads"], node["kv_num_heads"]
    if key is None or value is None:
        width = floor_div(query.dims[2], heads + 2 * groups)
        query, key, value = split(query, [heads * width, groups * width, groups * width])
    query, key, value = by_head(query, heads), by_head(key, groups), by_head(value, groups)
    batch, _, count, _ = query.dims
    total = node.dim(total_length, "total_sequence_length")
    # Each row has a past of its own length. A first prompt has none, however it is padded.
    lengths = last_positions.cast(I64).reshape([batch, 1]) + 1
    starts = (lengths - count).maximum(0)
    positions = starts + builder.iota(count)
    if node.get("do_rotary") and cos and sin:
        ids, interleaved = position_ids or positions, bool(node.get("rotary_interleaved"))
        query, key = (_rotated(x, ids, interleaved, cos, sin) for x in (query, key))
    size = maximum(total, past_key.dims[2]) if past_key else total
    key, value = _cache(past_key, key, starts, size), _cache(past_value, value, starts, size)

    slots, own = builder.iota(size), positions.unsqueeze(1, 3)
    is_seen = slots < (own + 1 if node.get("causal", 1) else lengths.unsqueeze(2, 3))
    if (window := node.get("local_window_size", -1)) >= 0:
        is_seen &= slots > own - window
    bias = bias and bias.pad(3, 0, size - bias.dims[3])
    mask = plus(is_seen.where(builder.scalar(0, query.dtype), -math.inf), bias)
    operands = [key, value, mask.broadcast_to([*mask.dims[:2], count, size])]
    if sinks or node.get("smooth_softmax", 0) == 1:
        operands = _with_sink(sinks or builder.full([1], 0, query.dtype), *operands)
    options = {"scale": node.get("scale") or None, "softcap": node.get("softcap")}
    return [joined_heads(standard(node, "Attention", query, *operands, **options)), key, value]


def _cache(past: Tensor | None, new: Tensor, starts: Tensor, size: Dim) -> Tensor:
    """For each row, its past up to its start, then what is new, then zeros up to `size`."""
    builder, (batch, _, count, _) = new.builder, new.dims
    pool = builder.concat([past, new] if past else [new], 2).pad(2, 0, 1)
    slots, first_new = builder.iota(size), past.dims[2] if past else 0
    sources = (slots < starts).where(slots, (slots - starts).minimum(count) + first_new)
    tuples = sources.broadcast_to([batch, size]).as_index_tuples(1)
    return pool.move_axis(2, 1).apply(GatherNDOp, tuples).move_axis(1, 2)


def _with_sink(sinks: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> list[Tensor]:
    """One more key for each head, which takes a share of the weights and has the value 0."""
    batch, _, count, size = mask.dims
    heads = maximum(sinks.dims[0], mask.dims[1])
    column = sinks.unsqueeze(1, 2).broadcast_to([batch, heads, count, 1])
    scores = mask.builder.concat([mask.broadcast_to([batch, heads, count, size]), column], 3)
    return [key.pad(2, 0, 1), value.pad(2, 0, 1), scores]
