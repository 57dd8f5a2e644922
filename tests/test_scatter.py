"""Each form of a scatter with a reduction, against NumPy."""

import numpy as np
import pytest

import tenon
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.dialects.types import dims_of, volume
from tenon.lowering.passes import PartitionPass
from tenon.lowering.patterns import scatter_reductions
from tenon.optimizing import transformed

ROWS, COUNT = 300, 2000
FORMS = {
    "by_row": (5, "count"),
    "by_update": ("rows", 7),
    "sorted": ("rows", "count"),
    "constant": (ROWS, COUNT),
}


def scatter_module(reduction, dtype, rows, count, width=2, constant=None):
    def build(data, updates, indices):
        indices = indices if constant is None else data.builder.constant(constant)
        return {"y": data.apply(ScatterNDOp, indices, updates, reduction=reduction)}

    inputs = {"data": (dtype, [rows, width]), "updates": (dtype, [count, width])}
    return tenon.trace(build, {**inputs, "indices": ("int64", [count, 1])})


def scatter_feed(dtype, rows, count):
    """Half of the updates go to one row, under both of its names."""
    rng = np.random.default_rng(0)
    indices = rng.integers(-rows, rows, (count, 1))
    indices[::4], indices[1::4] = rows - 1, -1
    data, updates = (rng.choice([-1, 1, 1, 0], (n, 2)).astype(dtype) for n in (rows, count))
    if dtype.startswith("float"):
        updates[2:5, 0] = [np.nan, np.inf, -np.inf][: max(count - 2, 0)]
    elif dtype == "int64":
        data += 2**55
    return {"data": data, "updates": updates, "indices": indices}


def assert_like_numpy(run, reduction, feed):
    expected = feed["data"].copy()
    with np.errstate(invalid="ignore"):
        ScatterNDOp.REDUCTIONS[reduction].at(expected, feed["indices"][:, 0], feed["updates"])
    np.testing.assert_array_equal(run(feed)["y"], expected, strict=True)


def form_case(form, reduction, dtype):
    rows, count = FORMS[form]
    sizes = [{"rows": ROWS, "count": COUNT}.get(size, size) for size in (rows, count)]
    feed = scatter_feed(dtype, *sizes)
    constant = feed["indices"] if form == "constant" else None
    return scatter_module(reduction, dtype, rows, count, constant=constant), feed


@pytest.mark.parametrize("backend", ["trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("dtype", ["float32", "float16", "int64", "bool"])
@pytest.mark.parametrize("reduction", ScatterNDOp.REDUCTIONS)
@pytest.mark.parametrize("form", FORMS)
def test_repeated_and_negative_indices_with_nan_and_infinity(form, reduction, dtype, backend):
    module, feed = form_case(form, reduction, dtype)
    assert_like_numpy(tenon.compile(module, backend, require_full=True), reduction, feed)


@pytest.mark.builder
@pytest.mark.parametrize(
    ("reduction", "dtype"), [("add", "float32"), ("mul", "int64"), ("max", "float16")]
)
@pytest.mark.parametrize("form", FORMS)
def test_builds(form, reduction, dtype):
    module, feed = form_case(form, reduction, dtype)
    smaller = scatter_feed(dtype, *(size if isinstance(size, int) else 3 for size in FORMS[form]))
    assert len(tenon.build(module, examples=[feed, smaller], require_full=True).engines) == 1


@pytest.mark.parametrize("rows", [1, 15, 16, 17, 256, 70_000])
def test_every_number_of_digits_and_of_levels(rows):
    run = tenon.compile(scatter_module("add", "int32", "rows", "count"), "trt-sim")
    for count in (0, 1, 2, 7, 8, 9, 127, 128, 700, 17_000):
        assert_like_numpy(run, "add", scatter_feed("int32", rows, count))


@pytest.mark.parametrize(("rows", "count"), [(4000, 100), (600, 900), (70_000, 20_000)])
def test_fixed_sizes_leave_out_digits_and_levels(rows, count, monkeypatch):
    monkeypatch.setattr(scatter_reductions, "MAX_DENSE_ELEMENTS", 0)
    run = tenon.compile(scatter_module("add", "int32", rows, count), "trt-sim")
    assert_like_numpy(run, "add", scatter_feed("int32", rows, count))


def test_the_sorted_form_has_no_loop():
    lowered = transformed(scatter_module("add", "float32", "rows", "count"), PartitionPass(True))
    assert {"trt.cumulative", "trt.loop"} & {op.name for op in lowered.walk()} == {"trt.cumulative"}


def test_a_small_row_is_not_lost_beside_a_huge_one():
    run = tenon.compile(scatter_module("add", "float32", "rows", "count", 1), "trt-sim")
    updates = np.array([[1e30], [1e-30], [1e30], [1e-30]], np.float32)
    y = run(data=np.zeros((2, 1), np.float32), updates=updates, indices=np.array([[0], [1]] * 2))
    np.testing.assert_array_equal(y["y"], updates[:2] * 2)


@pytest.mark.parametrize("is_constant", [False, True])
def test_a_large_graph_needs_no_tensor_of_rows_times_updates(is_constant):
    rows, count, width = 10_000, 100_000, 64
    constant = scatter_feed("int32", rows, count)["indices"] if is_constant else None
    module = scatter_module("add", "float32", rows, count, width, constant)
    lowered = transformed(module, PartitionPass(require_full=True))
    sizes = [volume(dims_of(result)) for op in lowered.walk() for result in op.results]
    assert max(sizes) <= 9 * count * width


def test_the_ranges_of_the_dims_pick_the_form():
    module = scatter_module("add", "float32", "rows", "count")

    def sorts(most):
        ranges = dict.fromkeys(("rows", "count"), (1, 8, most))
        lowered = tenon.compile(module, "trt-sim", dims=ranges).program.module
        return any(op.name == "trt.cumulative" for op in lowered.walk())

    assert (sorts(100), sorts(100_000)) == (False, True)
