"""What goes into which engine, the sizes that each is built for, and the checks on indices."""

import numpy as np
import onnx.parser
import pytest

import tenon
from support.compare import assert_outputs
from support.onnx_files import onnxruntime_model
from support.public_models import minilm_path, noise
from tenon.dialects.control_flow import branch, loop
from tenon.dialects.dtypes import F32, F64, I64
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.lowering.engine import build_engine
from tenon.lowering.partition import engines_in, fallbacks
from tenon.lowering.passes import PartitionPass
from tenon.lowering.profiles import InputRange, covers, exact, widened
from tenon.optimizing import transformed

pytestmark = pytest.mark.builder

on_tensorrt = pytest.mark.parametrize(
    "backend", ["trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)]
)


def model(graph):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 19]> {graph}')


def build(graph, **options):
    return tenon.build(tenon.load(model(graph)), **options)


def ranges(plan, engine=0):
    return plan.built[engine].profiles[0]


WITH_DOUBLES = """g (float[n] x) => (float[n] y) {
    a = Exp(x)  b = Tanh(x)
    wide_a = Cast<to = 11>(a)  wide_b = Cast<to = 11>(b)
    [precise] product = Mul(wide_a, wide_b)
    narrow = Cast<to = 1>(product)
    c = Sin(x)  y = Add(narrow, c)
}"""


def test_host_ops_share_one_cut_and_are_named_with_the_reason():
    plan = build(WITH_DOUBLES, dims={"n": (0, 2, 9)})
    assert len(plan.engines) == 2
    assert sorted(plan.fallback_ops) == ["tenon.cast"] * 3 + ["tenon.mul"]
    assert ("tenon.mul", "precise", "TensorRT has no PROD for f64") in fallbacks(plan.module)


def test_work_on_weights_goes_to_the_engine_that_reads_it():
    def late_product(x):
        weight = x.builder.weight("w", noise(300, 300))
        return {"y": x.exp().cast(F64).exp().cast(F32) @ (weight * weight)}

    module = tenon.trace(late_product, {"x": ("float32", [2, 300])})
    assert [len(engine.args) for engine in engines_in(tenon.build(module).module)] == [1, 1]


def test_require_full_names_the_node():
    with pytest.raises(tenon.TenonError, match=r"node 'precise' \(tenon.mul\): .* f64"):
        build(WITH_DOUBLES, dims={"n": 2}, require_full=True)
    assert build("g (float[2] x) => (float[2] y) { y = Exp(x) }", require_full=True).engines


MASKED = """g (float[n, 3] x, bool[n] keep) => (float[?, 3] y) {
    rows = Compress<axis = 0>(x, keep)  y = Exp(rows)
}"""
STRETCHED = """g (float[n] durations) => (float[?] y) <int64 zero = {0}, int64 one = {1}> {
    lengths = Ceil(durations)  total = ReduceSum<keepdims = 0>(lengths)
    count = Cast<to = 7>(total)  frames = Range(zero, count, one)  y = Cast<to = 1>(frames)
}"""
HALVED = """g (float[n] x) => (float[?] y) <float[1] factor = {0.5}, int64[1] zero = {0}> {
    size = Shape(x)  real = Cast<to = 1>(size)  scaled = Mul(real, factor)
    rounded = Ceil(scaled)  end = Cast<to = 7>(rounded)  y = Slice(x, zero, end)
}"""
HALVED_AFTER_A_CUT = """g (float[n] x) => (float[?] y, float[?] z)
    <float[1] factor = {0.5}, float zero = {0}, int64[1] start = {0}> {
    size = Shape(x)  real = Cast<to = 1>(size)  scaled = Mul(real, factor)
    end = Cast<to = 7>(scaled)  keep = Greater(x, zero)  kept = Compress(x, keep)
    total = ReduceSum(kept)  shifted = Add(x, total)
    y = Slice(shifted, start, end)  z = Expand(total, end)
}"""
RESHAPED = "g (float[n, 6] x, int64[2] target) => (float[?, ?] y) { y = Reshape(x, target) }"
GROWING = """g (float[n] x, int64 trips) => (float[?] y) {
    y = Loop(trips, "", x) <body = b (int64 i, bool go, float[?] past) => (bool on, float[?] more) {
        on = Identity(go)  last = ReduceMax(past)  next = Sin(last)
        more = Concat<axis = 0>(past, next)
    }>
}"""
BEST_BOXES = """g (float[1, n, 4] boxes, float[1, 2, n] scores) => (int64[?, 3] y)
    <int64[1] most = {9223372036854775807}, float[1] overlap = {0.1}, float[1] least = {-0.5}> {
    y = NonMaxSuppression(boxes, scores, most, overlap, least)
}"""
DISTINCT = """g (int64[n] x) => (int64[?] y, int64[?] first, int64[n] inverse, int64[?] counts) {
    y, first, inverse, counts = Unique<sorted = 0>(x)
}"""
SIZED_BY_VALUES = {
    "mask": (MASKED, 2, [{"x": noise(n, 3), "keep": noise(n) > 0} for n in (7, 1, 0)]),
    "sum": (STRETCHED, 2, [{"durations": abs(noise(n)) * 3} for n in (4, 9, 0)]),
    "float_shape_arithmetic": (HALVED, 1, [{"x": noise(n)} for n in (5, 8, 1)]),
    "float_shape_arithmetic_after_a_cut": (
        HALVED_AFTER_A_CUT,
        2,
        [{"x": noise(n)} for n in (5, 8)],
    ),
    "shape_input": (
        RESHAPED,
        1,
        [{"x": noise(2, 6), "target": np.array(target)} for target in ([3, 4], [-1, 2], [0, 6])],
    ),
    "growing_loop": (GROWING, 1, [{"x": noise(2), "trips": np.array(n)} for n in (3, 0, 5)]),
    "suppression": (
        BEST_BOXES,
        2,
        [{"boxes": noise(1, n, 4), "scores": noise(1, 2, n)} for n in (30, 1)],
    ),
    "unique": (DISTINCT, 2, [{"x": (noise(n) * 3).astype(I64)} for n in (20, 1)]),
}


@on_tensorrt
@pytest.mark.parametrize("name", SIZED_BY_VALUES)
def test_sizes_that_depend_on_values(name, backend):
    graph, engines, feeds = SIZED_BY_VALUES[name]
    plan = build(graph, examples=feeds)
    assert len(plan.engines) == engines
    assert plan.fallback_ops == (["tenon.loop"] if name == "growing_loop" else [])
    run, reference = plan.load(backend), onnxruntime_model(model(graph))
    for feed in feeds:
        assert_outputs(run(feed), reference(feed))


def value_ranges(profile):
    return [[v.tolist() for v in span.values] for span in profile.values() if span.values]


def test_a_mask_needs_no_example_and_is_bounded_by_its_length():
    assert value_ranges(ranges(build(MASKED, dims={"n": (0, 4, 50)}), 1)) == [[[0], [4], [50]]]


def test_a_size_with_no_bound_gets_headroom():
    plan = build(STRETCHED, examples=[{"durations": np.full(4, 25, np.float32)}])
    assert value_ranges(ranges(plan, 1)) == [[[0], [100], [200]]]


def test_examples_span_the_values_of_a_shape_input():
    plan = build(RESHAPED, examples=SIZED_BY_VALUES["shape_input"][2])
    assert value_ranges(ranges(plan)) == [[[-1, 2], [-1, 2], [3, 6]]]


def test_a_shape_input_that_cannot_be_guessed_asks_for_examples():
    with pytest.raises(tenon.TenonError, match="depend on the values of tensors; pass examples="):
        build(RESHAPED, dims={"n": 2})


def reshape_to(dims, target):
    entries = f"int64[{target.count(',') + 1}] target = {{{target}}}"
    return f"g (float[{dims}] x) => (float[] y) <{entries}> {{ [view] y = Reshape(x, target) }}"


@pytest.mark.parametrize(
    ("graph", "dims", "shapes"),
    [
        (reshape_to("n", "3, -1"), {"n": (1, 7, 100)}, [(3,), (6,), (99,)]),
        (reshape_to("a, b", "6"), {"a": (0, 4, 900), "b": (0, 4, 900)}, None),
        (
            "g (float[a] x, float[b] z) => (float[?] y) { y = Add(x, z) }",
            {"a": (2, 3, 9), "b": (2, 8, 9)},
            None,
        ),
    ],
)
def test_ranges_whose_corners_break_a_condition_still_build(graph, dims, shapes):
    plan = build(graph, dims=dims)
    assert shapes is None or ranges(plan)["x"].shapes == shapes
    usual = {name: np.zeros(span.shapes[1], np.float32) for name, span in ranges(plan).items()}
    assert plan.load("trt-sim")(usual)["y"].size


def test_a_range_that_varies_a_fixed_dim_is_refused_before_the_build():
    with pytest.raises(tenon.TenonError) as caught:
        build(reshape_to("batch, 6", "1, 2, 3"), dims={"batch": (1, 8, 32)})
    node, condition, fix = str(caught.value).splitlines()
    assert "node 'view'" in node
    assert "f32[batch, 6]" in node
    assert condition.strip() == "needs batch == 1, but the ranges reach batch = 32"
    assert "the target fixes batch" in fix


def test_a_range_with_no_valid_size_is_refused():
    with pytest.raises(tenon.TenonError, match=r"needs n .*3.*, but no sizes in the ranges fit"):
        build(reshape_to("n", "3, -1"), dims={"n": (4, 5)})


def test_a_dim_with_no_range_is_named():
    with pytest.raises(tenon.TenonError, match="the dim 'n' has no range"):
        build(reshape_to("n", "-1, 1"))


def test_a_widened_profile_covers_the_old_calls_and_the_new():
    values = [np.array([n]) for n in (0, 2, 3)]
    profile = {"x": InputRange([(4, 3)] * 3), "size": InputRange([(1,)] * 3, values)}
    old = {"x": (4, 3), "size": (1,)}, {"size": np.array([3])}
    new = {"x": (0, 3), "size": (1,)}, {"size": np.array([40])}
    assert not covers(profile, *new)
    assert all(covers(widened(profile, *new), *call) for call in (old, new))
    assert [covers(exact(profile, *new), *call) for call in (old, new)] == [False, True]


def test_a_failed_build_names_the_source_node():
    (engine,) = engines_in(
        transformed(tenon.load(model(reshape_to("n", "3, -1"))), PartitionPass())
    )
    with pytest.raises(tenon.TenonError, match="could not build the engine at node 'view'"):
        build_engine(engine, [{"x": InputRange([(7,)] * 3)}])


def in_a_loop(x, i):
    def body(counter, total):
        return [total + x.gather(i.gather(counter, 0), 0)]

    return loop(x.builder.scalar(2, I64), [x.sum()], body)[0]


INDEXING = {
    "gather": lambda x, i: x.gather(i, 0),
    "scatter": lambda x, i: x.apply(ScatterNDOp, i.unsqueeze(1), i.cast(x.dtype)),
    "scatter_add": lambda x, i: x.apply(
        ScatterNDOp, i.unsqueeze(1), i.cast(x.dtype), reduction="add"
    ),
    "loop": in_a_loop,
    "branch": lambda x, i: branch(x.sum() > 0, lambda: [x.gather(i, 0)], lambda: [i.cast(x.dtype)])[
        0
    ],
}


@on_tensorrt
@pytest.mark.parametrize("name", INDEXING)
def test_an_index_out_of_range_is_an_error(name, backend):
    inputs = {"x": ("float32", ["n"]), "i": ("int64", [2])}
    module = tenon.trace(lambda x, i: {"y": INDEXING[name](x, i)}, inputs)
    plan, x = tenon.build(module, dims={"n": (1, 3, 5)}), np.arange(3, dtype=np.float32)
    assert (len(plan.engines), plan.fallback_ops) == (1, [])
    run = plan.load(backend)
    assert_outputs(run(x=x, i=[2, -3]), tenon.compile(module, "numpy")(x=x, i=[2, -3]))
    for index in (3, -4, -(2**63)):
        with pytest.raises(tenon.TenonError, match="out of range for an axis of size n"):
            run(x=x, i=[index, 0])
    if name == "branch":
        assert run(x=-x, i=[9, 0])["y"].tolist() == [9, 0]


@on_tensorrt
def test_the_status_tells_which_node_failed(backend):
    graph = """g (float[4] x, int64[2] i, int64[2] j) => (float[2] y) {
        [first] a = Gather(x, i)  [second] y = Gather(a, j)
    }"""
    run = build(graph).load(backend)
    for node, i, j in (("first", [4, 0], [0, 1]), ("second", [3, 0], [0, 2])):
        with pytest.raises(tenon.TenonError, match=f"node '{node}'"):
            run(x=noise(4), i=i, j=j)


def test_indices_that_are_proved_in_range_cost_no_layers():
    def clamped(x, i):
        return {"y": x.gather(i.maximum(0).minimum(4), 1)}

    plan = tenon.build(tenon.trace(clamped, {"x": ("float32", [9, 5]), "i": ("int64", [2])}))
    assert plan.built[0].outputs == ["y"]


@pytest.mark.models
def test_minilm_is_one_small_engine():
    dims = {"batch_size": (1, 2, 8), "sequence_length": (1, 16, 128)}
    plan = tenon.build(tenon.load(minilm_path()), dims=dims)
    assert (len(plan.engines), plan.fallback_ops) == (1, [])
    assert plan.num_layers <= 370


def test_a_loop_counter_is_proved_in_range():
    def total(x):
        trips = x.builder.scalar(x.dims[0], I64)
        return {"y": loop(trips, [x.sum()], lambda i, so_far: [so_far * x.gather(i, 0)])[0]}

    plan = tenon.build(tenon.trace(total, {"x": ("float32", ["n"])}), dims={"n": (0, 2, 4)})
    assert plan.built[0].outputs == ["y"]
