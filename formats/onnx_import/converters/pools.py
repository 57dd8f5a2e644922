"""Pools, and the op that undoes one."""

from tenon.dialects.dims import Shape
from tenon.dialects.dtypes import I64
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.numerics import neutral
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.dialects.tenon.unary import AbsOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape, volume
from tenon.formats.onnx_import.formulas import wide_float
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.windows import auto_pad, auto_padded, stated_window


def _kernel(node: Node) -> Shape:
    return tuple(node["kernel_shape"])


def _rounded(node: Node, window: Window, data: Tensor) -> Window:
    """`ceil_mode` as wider pads, which admit no window that starts beyond the data."""
    if not node.get("ceil_mode") or auto_pad(node) != "NOTSET":
        return window
    slides, spans = [], static_shape(slide.span for slide in window) or ()
    for slide, span, size in zip(window, spans, data.dims[2:], strict=True):
        wide = slide._replace(after=min(slide.after + slide.stride, span) - 1)
        slides.append(slide if wide.windows(size) == slide.windows(size) else wide)
    return Window(slides)


def _pooled(node: Node, data: Tensor, kind: str) -> Tensor:
    data, window = auto_padded(node, data, _kernel(node), neutral(kind, data.dtype))
    return sliding.pool(data, _rounded(node, window, data), kind)


@converts("MaxPool")
def max_pool(node: Node, data: Tensor) -> list[Tensor]:
    maxima = _pooled(node, data, "max")
    return [maxima, _max_indices(node, data, maxima)] if node.wants(1) else [maxima]


def _max_indices(node: Node, data: Tensor, maxima: Tensor) -> Tensor:
    """Each maximum's index in the flattened data."""
    builder, sizes = node.builder, data.dims[2:]
    values, window = auto_padded(node, data, _kernel(node))
    numbers, _ = auto_padded(node, sliding.numbered_positions(data), _kernel(node))
    first = sliding.locate_maxima(values, numbers, maxima, _rounded(node, window, data))
    index = first.reshape(maxima.dims).cast(I64) - 1
    if node.get("storage_order"):
        by_column = builder.iota(volume(sizes)).reshape(sizes[::-1])
        by_row = by_column.transpose(range(len(sizes))[::-1])
        index = by_row.reshape([volume(sizes)]).gather(index, 0)
    planes = builder.iota(volume(data.dims[:2])).reshape([*data.dims[:2], *[1] * len(sizes)])
    return planes * volume(sizes) + index


@converts("AveragePool")
def average_pool(node: Node, data: Tensor) -> Tensor:
    padded, stated = auto_padded(node, data, _kernel(node))
    window = _rounded(node, stated, data)
    if node.get("count_include_pad"):
        return _mean_with_stated_pads(padded, stated, window)
    if padded is data:
        return sliding.pool(data, window, "data_mean" if any(window.pads) else "mean")
    ones = data.builder.full([1, 1, *data.dims[2:]], 1, data.dtype)
    ones, _ = auto_padded(node, ones, _kernel(node))
    return sliding.pool(padded, window, "mean") / sliding.pool(ones, window, "mean")


def _mean_with_stated_pads(data: Tensor, stated: Window, window: Window) -> Tensor:
    """PyTorch never counts what `ceil_mode` adds. It has no dilated mean, where ONNX does count."""
    pairs = zip(stated, window, strict=True)
    added = Window(s._replace(before=0, after=max(wide.after - s.after, 0)) for s, wide in pairs)
    if not any(added.pads) or max(window.dilations) > 1:
        return sliding.pool(data, window, "mean")
    if not any(stated.pads):
        return sliding.pool(data, window, "data_mean")
    sizes = [s.before + size + s.after for s, size in zip(stated, data.dims[2:], strict=True)]
    return sliding.over_data_shares(sliding.pool(data, window, "mean"), added, sizes)


@converts("LpPool", "GlobalLpPool")
def lp_pool(node: Node, data: Tensor) -> Tensor:
    powers = wide_float(data).apply(AbsOp) ** node["p"]
    if node.op_type == "LpPool":
        total = _pooled(node, powers, "mean") * volume(_kernel(node))
    else:
        total = powers.sum(sliding.spatial_axes(data), keepdims=True)
    # As in PyTorch, the gradient at a sum of 0 is 0.
    is_zero = total.equals(0)
    return is_zero.where(0, is_zero.where(1, total) ** (1 / node["p"])).cast(data.dtype)


@converts("GlobalAveragePool")
def global_average_pool(node: Node, data: Tensor) -> Tensor:
    return data.mean(sliding.spatial_axes(data), keepdims=True)


@converts("GlobalMaxPool")
def global_max_pool(node: Node, data: Tensor) -> Tensor:
    """A pool and not a reduction, whose gradient would share the cotangent between ties."""
    return sliding.pool(data, Window(map(Slide, data.dims[2:])), "max")


@converts("MaxUnpool")
def max_unpool(node: Node, data: Tensor, indices: Tensor, shape: Tensor | None = None) -> Tensor:
    window = stated_window(node, _kernel(node), data.dims[2:])
    dims = node.dims(shape) or (*data.dims[:2], *window.extents(data.dims[2:]))
    zeros = node.builder.full([volume(dims)], 0, data.dtype)
    return zeros.apply(ScatterNDOp, indices.unsqueeze(-1), data).reshape(dims)
