"""Gradients of indexing and pools have cheap forms, which must equal the plain definitions."""

import itertools
from collections import Counter

import numpy as np
import onnx
import pytest

import tenon
from support.backends import every_backend
from tenon.dialects.dims import ceil_div
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.lowering.passes import LowerToTrtPass
from tenon.optimizing import transformed
from tenon.transforms.pipeline import OptimizePass, SpeedPass


def traced(function, dims):
    return tenon.trace(lambda x: {"y": function(x)}, {"x": ("float32", dims)})


def assert_transposes(module, shape, backend):
    """For a linear function, whose matrix the forward pass gives column by column."""
    forward, rng = tenon.compile(module, "numpy"), np.random.default_rng(0)
    units = np.eye(np.prod(shape), dtype=np.float32).reshape(-1, *shape)
    columns = np.stack([forward(x=unit)["y"] for unit in units])
    cotangent = rng.standard_normal(columns.shape[1:], np.float32)
    run = tenon.compile(tenon.grad(module, "x"), backend)
    expected = np.tensordot(columns, cotangent, cotangent.ndim).reshape(shape)
    np.testing.assert_allclose(run(x=units[0], grad_y=cotangent)["grad_x"], expected, atol=1e-5)


def random_parts(rng, x, length):
    for _ in range(rng.integers(1, 6)):
        if rng.random() < 0.3:
            yield x.gather(x.builder.constant(rng.integers(-length, length)), 1).unsqueeze(1)
        else:
            bounds = rng.choice([None, *range(-length, length)], 2)
            picked = range(length)[slice(*bounds, rng.choice([1, 1, 2, 2, 3, -1, -2, 17]))]
            yield x.slice(1, picked.start, len(picked), picked.step)


@every_backend
@pytest.mark.parametrize("seed", range(25))
def test_slices_and_single_rows(seed, backend):
    rng = np.random.default_rng(seed)
    length = int(rng.choice([6, 7, 20]))
    dims = ["n", "m" if seed % 3 == 0 else length]
    module = traced(lambda x: x.builder.concat(list(random_parts(rng, x, length)), 1), dims)
    assert_transposes(module, (2, length), backend)


@every_backend
@pytest.mark.parametrize("length", [1, 4, 5])
def test_a_strided_slice_of_a_dynamic_size(length, backend):
    module = traced(lambda x: x.slice(0, x.dims[0] - 1, ceil_div(x.dims[0], 2), -2), ["n"])
    assert_transposes(module, (length,), backend)


@every_backend
@pytest.mark.parametrize("indices", [[2, 0, 3, 1], [1, 0, 1, 2, 3, 2], [3, 3, 3, 0, 0, -3, 2]])
def test_a_gather_that_reads_every_row(indices, backend):
    module = traced(lambda x: x.gather(x.builder.constant(np.array(indices)), 1), ["n", 4])
    assert_transposes(module, (2, 4), backend)


def test_as_many_indices_as_rows_must_still_be_in_range():
    def scatter(x):
        return x.apply(ScatterNDOp, x.builder.constant(np.array([[0], [5]])), x, reduction="add")

    with pytest.raises(tenon.TenonError, match="out of range"):
        tenon.compile(traced(scatter, [2]), "trt-sim")(x=np.ones(2, np.float32))


def random_window(rng, rank):
    def slide():
        taps, stride, dilation = (int(rng.choice(c)) for c in ([2, 3, 4], [1] * 5 + [2], [1, 1, 2]))
        return Slide(taps, stride, dilation, *rng.integers(0, taps + 1, 2).tolist())

    return Window(slide() for _ in range(rank))


@every_backend
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["mean", "data_mean"])
def test_means(kind, seed, backend):
    window = random_window(np.random.default_rng(seed), 1 + seed % 2)
    if kind == "data_mean":
        # A window that lies in the padding has no such mean.
        window = Window(
            s._replace(before=s.before % s.taps, after=s.after % s.taps) for s in window
        )
    shape = (1, 1, *[8] * len(window))
    dims = ["n", 1, "h" if seed % 3 else 8, *shape[3:]]
    assert_transposes(traced(lambda x: sliding.pool(x, window, kind), dims), shape, backend)


@every_backend
@pytest.mark.parametrize("seed", range(12))
def test_the_first_maximum_of_each_window_takes_its_cotangent(seed, backend):
    rng = np.random.default_rng(seed)
    window = random_window(rng, 2 + (seed % 4 == 0))
    x = rng.choice(np.float32([-np.inf, 0, 0, 1]), [7] * len(window))
    if backend != "tensorrt":
        x.flat[:: x.size // 3] = np.nan
    cotangent, expected = rng.standard_normal(window.counts(x.shape), np.float32), np.zeros_like(x)
    for index in np.ndindex(cotangent.shape):
        starts = (i * slide.stride - slide.before for i, slide in zip(index, window, strict=True))
        taps = (range(a, a + s.span, s.dilation) for a, s in zip(starts, window, strict=True))
        if places := list(itertools.product(*([p for p in axis if 0 <= p < 7] for axis in taps))):
            expected[places[np.argmax([x[place] for place in places])]] += cotangent[index]
    module = traced(lambda x: sliding.pool(x, window, "max"), ["n", 1, *x.shape])
    run = tenon.compile(tenon.grad(module, "x"), backend)
    actual = run(x=x[None, None], grad_y=cotangent[None, None])["grad_x"]
    np.testing.assert_allclose(actual[0, 0], expected, atol=1e-5)


@every_backend
@pytest.mark.parametrize("mode", ["reflect", "edge", "wrap"])
@pytest.mark.parametrize("length", [1, 2, 6])
def test_pads_of_a_dynamic_axis_need_no_sort(mode, length, backend):
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["" : 21]>
        g (float[n, m] x) => (float[n, ?] y) <int64[4] pads = {{0, 3, 0, 12}}>
        {{ y = Pad <mode = "{mode}"> (x, pads) }}""")
    assert_transposes(module := tenon.load(model), (2, length), backend)
    lowered = transformed(tenon.grad(module, "x"), OptimizePass(), LowerToTrtPass())
    counts = Counter(op.name for op in lowered.walk())
    assert "trt.cumulative" not in counts
    assert counts["trt.elementwise"] < 12 * 8, "each position must not have layers of its own"


def rows(x):
    return [x.gather(x.builder.constant(i), 1).exp() for i in range(x.dims[1])]


SPLITS = {
    "rows": (lambda x: x.builder.concat(rows(x), 1), 0),
    "even and odd": (lambda x: x.slice(1, 0, 6, 2) * x.slice(1, 1, 6, 2), 0),
    "pairs": (lambda x: x.builder.concat([x.slice(1, i, 2).exp() for i in range(11)], 2), 1),
}


@pytest.mark.parametrize("name", SPLITS)
def test_parts_are_added_only_where_they_overlap(name):
    function, additions = SPLITS[name]
    module = tenon.grad(traced(function, ["n", 12, 3]), "x")
    counts = Counter(op.name for op in transformed(module, OptimizePass(), SpeedPass()).walk())
    assert (counts["tenon.add"], counts["tenon.scatter_nd"]) == (additions, 0)


@pytest.mark.parametrize(("kind", "most_taps"), [("mean", 1), ("max", 9)])
def test_a_wide_pool_needs_no_tensor_of_all_its_taps(kind, most_taps):
    window = Window([Slide(9, before=4, after=4)] * 2)
    module = tenon.grad(traced(lambda x: sliding.pool(x, window, kind), [1, 2, 20, 20]), "x")
    sizes = (result.type.element_count() for op in module.walk() for result in op.results)
    assert max(sizes) == most_taps * 2 * 20 * 20
