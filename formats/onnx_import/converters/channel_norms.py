"""Normalizations of `[batch, channels, *spatial]` data."""

from tenon.dialects.dims import bounds, floor_div
from tenon.dialects.errors import TenonError
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.sliding import per_channel
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.normalization import LayerNormOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import volume
from tenon.formats.onnx_import.formulas import wide_float
from tenon.formats.onnx_import.node import Node, converts


@converts("BatchNormalization")
def batch_norm(
    node: Node, data: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
) -> list[Tensor]:
    """One product and one sum, which fold into a convolution once the weights are frozen."""
    wide, statistics = wide_float(data), []

    def aligned(parameter: Tensor) -> Tensor:
        # Before opset 9, a parameter may have an entry for each position as well.
        return (per_channel(parameter, data.rank) if parameter.rank == 1 else parameter).cast(
            wide.dtype
        )

    centre, spread = aligned(mean), aligned(variance)
    if node.get("training_mode", node.opset < 14 and node.wants(1)):
        axes = [0, *sliding.spatial_axes(data)]
        centre = aligned(wide.mean(axes))
        deviations = wide - centre
        spread = aligned((deviations * deviations).mean(axes))
        momentum = node["momentum"]
        pairs = [(mean, centre), (variance, spread)]
        current = [(old, new.reshape(old.dims).cast(old.dtype)) for old, new in pairs]
        statistics = [old * momentum + new * (1 - momentum) for old, new in current]
        statistics += [new for _, new in current]
    factor = aligned(scale) / (spread + node["epsilon"]).sqrt()
    shift = aligned(bias) - centre * factor
    return [data * factor.cast(data.dtype) + shift.cast(data.dtype), *statistics]


def _standardized(node: Node, rows: Tensor) -> Tensor:
    one, zero = (node.builder.scalar(value, rows.dtype) for value in (1, 0))
    axes = list(sliding.spatial_axes(rows))
    return rows.apply(LayerNormOp, one, zero, axes=axes, epsilon=node["epsilon"])


def _affine(data: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    return sliding.biased(data * per_channel(scale, data.rank), bias)


@converts("InstanceNormalization")
def instance_norm(node: Node, data: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    return _affine(_standardized(node, data), scale, bias)


@converts("GroupNormalization")
def group_norm(node: Node, data: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    groups = node["num_groups"]
    members = floor_div(data.dims[1], groups) * volume(data.dims[2:])
    grouped = _standardized(node, data.reshape([data.dims[0], groups, members]))
    if node.opset < 21 and scale.dims == (groups,):
        return _affine(grouped, scale, bias).reshape(data.dims)
    return _affine(grouped.reshape(data.dims), scale, bias)


@converts("LRN")
def local_response_norm(node: Node, data: Tensor) -> Tensor:
    size, wide = node["size"], wide_float(data)
    if size < 1:
        raise TenonError(f"size must be at least 1, not {size}")
    farthest = max(bounds(data.dims[1])[1] - 1, 0)
    before, after = min((size - 1) // 2, farthest), min(size // 2, farthest)
    taps = before + 1 + after
    across_channels = Window([Slide(taps, before=before, after=after), Slide(1)])
    squares = (wide * wide).reshape([data.dims[0], 1, data.dims[1], volume(data.dims[2:])])
    means = sliding.pool(squares, across_channels, "mean").reshape(data.dims)
    damping = means * (node["alpha"] * taps / size) + node["bias"]
    return (wide / damping ** node["beta"]).cast(data.dtype)
