"""The references add up one tap at a time, straight from the definitions."""

import numpy as np

from support.cases import case, floats
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.window import Slide, Window

SIZES = ({"n": 2, "m": 6}, {"n": 1, "m": 7}, {"n": 0, "m": 5})


def unfolded(x, window, fill=0):
    """`[batch, channels, *kernel, *counts]`."""
    widths = [(0, 0), (0, 0), *((slide.before, slide.after) for slide in window)]
    x = np.pad(x, widths, constant_values=fill)
    rank, index = len(window), []
    for axis, (slide, size) in enumerate(zip(window, x.shape[2:], strict=True)):
        offsets = np.arange(slide.taps) * slide.dilation
        starts = np.arange(0, size - offsets[-1], slide.stride)
        others = [i for i in range(2 * rank) if i % rank != axis]
        index.append(np.expand_dims(offsets[:, None] + starts, others))
    return x[:, :, *index]


def folded(columns, window, sizes):
    numbers = np.arange(1, np.prod(sizes) + 1).reshape(1, 1, *sizes)
    total = np.zeros((*columns.shape[:2], numbers.size + 1), columns.dtype)
    np.add.at(total, (..., unfolded(numbers, window)[0, 0]), columns)
    return total[..., 1:].reshape(*columns.shape[:2], *sizes)


def convolved(x, kernel, bias, window, groups):
    parts = zip(np.split(unfolded(x, window), groups, 1), np.split(kernel, groups), strict=True)
    axes = [range(1, kernel.ndim)] * 2
    result = np.concatenate([np.tensordot(taps, w, axes) for taps, w in parts], -1)
    return np.moveaxis(result + bias, -1, 1)


def deconvolved(y, kernel, bias, window, groups, sizes):
    parts = zip(np.split(y, groups, 1), np.split(kernel, groups), strict=True)
    columns = np.concatenate([np.tensordot(w, part, (0, 1)) for part, w in parts])
    result = folded(np.moveaxis(columns, kernel.ndim - 1, 0), window, sizes)
    return result + bias.reshape(-1, *[1] * len(window))


def with_kernel(window, kernel):
    pairs = zip(window, kernel, strict=True)
    return Window(slide._replace(taps=taps) for slide, taps in pairs)


def conv_case(name, window, groups, data, kernel):
    case(
        f"conv_{name}",
        lambda x, w, b: sliding.conv(x, w, Window(window), groups, b),
        lambda x, w, b: convolved(x, w, b, with_kernel(window, w.shape[2:]), groups),
        floats(*data),
        floats(*kernel),
        floats(kernel[0]),
        sizes=SIZES,
    )


conv_case("1d", [Slide(3, 2, 1, 0, 1)], 1, ("n", 2, "m"), (3, 2, 3))
conv_case("2d", [Slide(3, 2, 1, 1, 1), Slide(2, 3, 2, 0, 2)], 2, ("n", 4, "m", "m"), (6, 2, 3, 2))
conv_case("3d", [Slide(1), Slide(2, 2), Slide(1, 2)], 1, ("n", 2, 2, "m", 4), (2, 2, 1, 2, 1))
conv_case("dynamic_kernel", [Slide(None, 2, 1, 1, 2)], 2, ("n", 2, "m"), (2, 1, "m"))


def conv_transpose_case(name, window, groups, slack, data, kernel):
    def sizes(counts, taps):
        return [size + slack for size in with_kernel(window, taps).extents(counts)]

    case(
        f"conv_transpose_{name}",
        lambda y, w, b: sliding.conv_transpose(
            y, w, Window(window), sizes(y.dims[2:], w.dims[2:]), groups, b
        ),
        lambda y, w, b: deconvolved(
            y, w, b, with_kernel(window, w.shape[2:]), groups, sizes(y.shape[2:], w.shape[2:])
        ),
        floats(*data),
        floats(*kernel),
        floats(kernel[1] * groups),
        sizes=SIZES,
    )


conv_transpose_case("1d", [Slide(4, 2, 1, 1, 1)], 1, 1, ("n", 2, "m"), (2, 3, 4))
conv_transpose_case(
    "2d", [Slide(2, 2, 2), Slide(3, 3, 1, 2, 0)], 2, 1, ("n", 4, "m", 2), (4, 3, 2, 3)
)
conv_transpose_case(
    "grouped_and_dilated",
    [Slide(3, 1, 2, 1, 2), Slide(2, 1, 1, 2, 0)],
    2,
    0,
    ("n", 4, "m", 4),
    (4, 3, 3, 2),
)

REDUCTIONS = {"max": (np.max, -np.inf), "mean": (np.mean, 0), "data_mean": (np.nanmean, np.nan)}
POOLS = {
    "max_2d": ("max", [Slide(3, 2, 1, 1, 1), Slide(2, 2, 1, 0, 1)]),
    "max_dilated": ("max", [Slide(2, 2, 3, 1, 1)]),
    "mean_1d": ("mean", [Slide(3, 2, 1, 0, 2)]),
    "data_mean_2d": ("data_mean", [Slide(3, 2, 1, 0, 2), Slide(3, 1, 1, 1, 1)]),
    "data_mean_dilated": ("data_mean", [Slide(3, 1, 2, 2, 3)]),
    "mean_3d": ("mean", [Slide(2, 2), Slide(3, 1, 1, 1, 1), Slide(1, 3)]),
}
for name, (kind, slides) in POOLS.items():
    case(
        f"pool_{name}",
        lambda x, kind=kind, slides=slides: sliding.pool(x, Window(slides), kind),
        lambda x, kind=kind, slides=slides: REDUCTIONS[kind][0](
            unfolded(x, slides, REDUCTIONS[kind][1]), tuple(range(2, x.ndim))
        ),
        floats("n", 2, *["m"] * len(slides)),
        sizes=SIZES,
    )
case(
    "pool_whole_axis",
    lambda x: sliding.pool(x, Window([Slide(x.dims[2])]), "max"),
    lambda x: x.max(2, keepdims=True),
    floats("n", 2, "m"),
    sizes=SIZES,
)

OVERLAPPING = Window([Slide(3, 2, 1, 1, 0), Slide(2, 2, 3, 2, 1)])
case(
    "unfold_and_fold",
    lambda x: sliding.fold(sliding.unfold(x, OVERLAPPING).exp(), OVERLAPPING, x.dims[2:]),
    lambda x: folded(np.exp(unfolded(x, OVERLAPPING)), OVERLAPPING, x.shape[2:]),
    floats("n", 2, "m", "m"),
    sizes=SIZES,
)
