"""Convolutions and pools. Pads that depend on a dynamic size become ops of their own."""

from tenon.dialects.dims import Dim, Shape, ceil_div, floor_div, maximum
from tenon.dialects.dtypes import I64
from tenon.dialects.errors import TenonError
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.numerics import neutral
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.dialects.tenon.unary import AbsOp
from tenon.dialects.tensor import Operand, Tensor
from tenon.dialects.types import static_shape, volume
from tenon.formats.onnx_import.node import Node, converts

_SAME = ("SAME_UPPER", "SAME_LOWER")


def stated_window(node: Node, kernel: Shape) -> Window:
    """The window as the attributes give it, with no automatic pads."""
    rank = len(kernel)

    def attribute(name: str, length: int, default: int) -> list[int]:
        values = node.get(name) or [default] * length
        if len(values) != length or min(values, default=default) < default:
            raise TenonError(f"{name} must be {length} numbers of at least {default}")
        return values

    if (auto_pad := node.get("auto_pad") or "NOTSET") not in ("NOTSET", "VALID", *_SAME):
        node.refuse(f"auto_pad {auto_pad!r}")
    pads = attribute("pads", 2 * rank, 0) if auto_pad == "NOTSET" else [0] * (2 * rank)
    strides, dilations = attribute("strides", rank, 1), attribute("dilations", rank, 1)
    return Window(map(Slide, kernel, strides, dilations, pads[:rank], pads[rank:]))


def _window_over(node: Node, data: Tensor, kernel: Shape) -> Window:
    if len(kernel) != data.rank - 2:
        raise TenonError("the kernel needs one size for each spatial axis")
    return stated_window(node, kernel)


def _share_before(node: Node, total: Dim) -> Dim:
    """The part of an automatic pad that goes before the axis."""
    return floor_div(total, 2) if node.get("auto_pad") == "SAME_UPPER" else ceil_div(total, 2)


def _auto_padded(
    node: Node, data: Tensor, kernel: Shape, fill: Operand = 0
) -> tuple[Tensor, Window]:
    slides = list(_window_over(node, data, kernel))
    for axis, slide in enumerate(slides if node.get("auto_pad") in _SAME else ()):
        size = data.dims[2 + axis]
        needed = slide.extent(ceil_div(size, slide.stride))
        total = maximum(needed - size, 0)
        before = _share_before(node, total)
        if pads := static_shape([before, total - before]):
            slides[axis] = slide._replace(before=pads[0], after=pads[1])
        else:
            data = sliding.reframed(data, 2 + axis, before, needed, fill)
    return data, Window(slides)


@converts("Conv")
def conv(node: Node, data: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    data, window = _auto_padded(node, data, kernel.dims[2:])
    return sliding.conv(data, kernel, window, node.get("group", 1), bias)


@converts("ConvTranspose")
def conv_transpose(node: Node, data: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    stated, counts = _window_over(node, data, kernel.dims[2:]), data.dims[2:]
    frames = _transposed_frames(node, stated, counts)
    window = Window(
        _cropping(slide.unpadded(), count, *frame)
        for slide, count, frame in zip(stated, counts, frames, strict=True)
    )
    groups, sizes = node.get("group", 1), [size for _, size in frames]
    if window.counts(sizes) == counts and [s.before for s in window] == [f[0] for f in frames]:
        return sliding.conv_transpose(data, kernel, window, sizes, groups, bias)
    window = window.unpadded()
    result = sliding.conv_transpose(data, kernel, window, window.extents(counts), groups)
    for axis, (start, size) in enumerate(frames, 2):
        result = sliding.reframed(result, axis, -start, size)
    return sliding.biased(result, bias)


def _transposed_frames(node: Node, window: Window, counts: Shape) -> list[tuple[Dim, Dim]]:
    """For each axis, the start and the size of the part of the unpadded result that is wanted."""
    extras = node.get("output_padding") or [0] * len(window)
    sizes = (node.get("output_shape") or [])[-len(window) :]
    if not sizes and node.get("auto_pad") in _SAME:
        sizes = [count * slide.stride for slide, count in zip(window, counts, strict=True)]
    if len(extras) != len(window) or len(sizes) not in (0, len(window)):
        raise TenonError("output_padding and output_shape need an entry for each spatial axis")
    frames: list[tuple[Dim, Dim]] = []
    for axis, (slide, count, extra) in enumerate(zip(window, counts, extras, strict=True)):
        if sizes:
            total = maximum(slide.unpadded().extent(count) + extra - sizes[axis], 0)
            frames.append((_share_before(node, total), sizes[axis]))
        else:
            frames.append((slide.before, slide.extent(count) + extra))
    return frames


def _cropping(slide: Slide, count: Dim, start: Dim, size: Dim) -> Slide:
    """The slide with the pads that leave this frame, if they are fixed numbers."""
    pads = static_shape([start, maximum(slide.extent(count) - start - size, 0)])
    return slide if pads is None else slide._replace(before=pads[0], after=pads[1])


def _pool_kernel(node: Node) -> Shape:
    return tuple(node.get("kernel_shape", ()))


def _rounded(node: Node, window: Window) -> Window:
    """`ceil_mode` as wider pads, which admit no window that starts beyond the data."""
    if not node.get("ceil_mode") or node.get("auto_pad") in (*_SAME, "VALID"):
        return window
    spans = static_shape(slide.span for slide in window) or ()
    return Window(
        slide._replace(after=min(slide.after + slide.stride, span) - 1)
        for slide, span in zip(window, spans, strict=True)
    )


def _pooled(node: Node, data: Tensor, kind: str) -> Tensor:
    data, window = _auto_padded(node, data, _pool_kernel(node), neutral(kind, data.dtype))
    return sliding.pool(data, _rounded(node, window), kind)


@converts("MaxPool")
def max_pool(node: Node, data: Tensor) -> list[Tensor]:
    maxima = _pooled(node, data, "max")
    return [maxima, _max_indices(node, data, maxima)] if any(node.proto.output[1:]) else [maxima]


def _max_indices(node: Node, data: Tensor, maxima: Tensor) -> Tensor:
    """Each maximum's index in the flattened data."""
    builder, sizes = node.builder, data.dims[2:]
    values, window = _auto_padded(node, data, _pool_kernel(node))
    numbers, _ = _auto_padded(node, sliding.numbered_positions(data), _pool_kernel(node))
    first = sliding.locate_maxima(values, numbers, maxima, _rounded(node, window))
    index = first.reshape(maxima.dims).cast(I64) - 1
    if node.get("storage_order"):
        by_column = builder.iota(volume(sizes)).reshape(sizes[::-1])
        index = (
            by_column.transpose(range(len(sizes))[::-1]).reshape([volume(sizes)]).gather(index, 0)
        )
    planes = builder.iota(volume(data.dims[:2])).reshape([*data.dims[:2], *[1] * len(sizes)])
    return planes * volume(sizes) + index


@converts("AveragePool")
def average_pool(node: Node, data: Tensor) -> Tensor:
    means = _pooled(node, data, "mean")
    ones = node.builder.full([1, 1, *data.dims[2:]], 1, data.dtype)
    counts_pads = node.get("count_include_pad", 0)
    counted, stated = _auto_padded(node, ones, _pool_kernel(node), counts_pads)
    window = _rounded(node, stated)
    if counts_pads:
        # What `ceil_mode` adds is never counted.
        counted = sliding.padded(counted, stated, 1)
        added = (max(wide.after - s.after, 0) for wide, s in zip(window, stated, strict=True))
        window = Window(s._replace(before=0, after=a) for s, a in zip(window, added, strict=True))
    if not any(window.pads) and (counts_pads or counted is ones):
        return means
    shares = sliding.pool(counted, window, "mean")
    for axis in sliding.spatial_axes(data):
        shares = shares.slice(axis, 0, means.dims[axis])
    return means / shares


def _lp_norm(node: Node, total: Tensor) -> Tensor:
    """Takes the root of a sum of powers. As in PyTorch, the gradient at a sum of 0 is 0."""
    is_zero = total.equals(0)
    return is_zero.where(0, is_zero.where(1, total) ** (1 / node.get("p", 2)))


@converts("LpPool")
def lp_pool(node: Node, data: Tensor) -> Tensor:
    means = _pooled(node, data.apply(AbsOp) ** node.get("p", 2), "mean")
    return _lp_norm(node, means * volume(_pool_kernel(node)))


@converts("GlobalLpPool")
def global_lp_pool(node: Node, data: Tensor) -> Tensor:
    powers = data.apply(AbsOp) ** node.get("p", 2)
    return _lp_norm(node, powers.sum(sliding.spatial_axes(data), keepdims=True))


@converts("GlobalAveragePool")
def global_average_pool(node: Node, data: Tensor) -> Tensor:
    return data.mean(sliding.spatial_axes(data), keepdims=True)


@converts("GlobalMaxPool")
def global_max_pool(node: Node, data: Tensor) -> Tensor:
    """A pool and not a reduction, whose gradient would share the cotangent between ties."""
    return sliding.pool(data, Window(map(Slide, data.dims[2:])), "max")


@converts("MaxUnpool")
def max_unpool(node: Node, data: Tensor, indices: Tensor, shape: Tensor | None = None) -> Tensor:
    window = _window_over(node, data, _pool_kernel(node))
    dims = (*data.dims[:2], *window.extents(data.dims[2:]))
    zeros = node.builder.full([volume(dims)], 0, data.dtype)
    result = zeros.apply(ScatterNDOp, indices.unsqueeze(-1), data).reshape(dims)
    for axis, size in enumerate(node.dims(shape) or ()):
        result = sliding.reframed(result, axis, 0, size)
    return result


@converts("Col2Im")
def col2im(node: Node, columns: Tensor, image_shape: Tensor, block_shape: Tensor) -> Tensor:
    sizes, window = node.dims(image_shape) or (), stated_window(node, node.dims(block_shape) or ())
    if columns.rank != 3 or len(sizes) != len(window):
        raise TenonError("needs data of rank 3, and a block size for each axis of the image")
    channels = floor_div(columns.dims[1], volume(window.kernel))
    dims = [columns.dims[0], channels, *window.kernel, *window.counts(sizes)]
    return sliding.fold(columns.reshape(dims), window, sizes)
