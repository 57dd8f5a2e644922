"""ONNX's branches, loops, sequences and recurrent cells, against onnxruntime."""

import numpy as np
import onnx
import pytest

import tenon
from support.compare import assert_gradient, assert_outputs
from support.onnx_files import onnxruntime_model
from support.public_models import noise

ONE_TRIP_PER_ROW = """
    zero = Constant<value_int = 0>()
    shape = Shape(x)
    n = Gather(shape, zero)
    empty = SequenceEmpty()
"""
ON_TENSORRT = {
    "branches_of_two_lengths": """
        total = ReduceSum<keepdims = 0>(x)
        limit = Constant<value_float = 1.5>()
        c = Less(total, limit)
        y = If(c) <then_branch = a () => (float[?, 3] p) { p = Concat<axis = 0>(x, x) },
                   else_branch = b () => (float[?, 3] q) { q = Exp(x) }>
    """,
    "append_to_a_sequence": """
        rows = Loop(n, "", empty) <body = b (int64 i, bool c, seq(float[3]) s)
            => (bool d, seq(float[3]) t) {
            d = Identity(c)
            row = Gather(x, i)
            grown = Exp(row)
            t = SequenceInsert(s, grown)
        }>
        y = ConcatFromSequence<axis = 1, new_axis = 1>(rows)
    """,
    "append_to_a_tensor": """
        y = Loop(n, "", x) <body = b (int64 i, bool c, float[?, 3] s) => (bool d, float[?, 3] t) {
            d = Identity(c)
            axes = Constant<value_ints = [0]>()
            one = Constant<value_ints = [1]>()
            start = Unsqueeze(i, axes)
            end = Add(start, one)
            row = Slice(x, start, end, axes)
            squared = Mul(row, row)
            t = Concat<axis = 0>(s, squared)
        }>
    """,
    "scan_backward_along_columns": """
        h = ReduceMax<keepdims = 0, axes = [1]>(x)
        last, y = Scan(h, x) <num_scan_inputs = 1, scan_input_axes = [1],
            scan_input_directions = [1], scan_output_axes = [-1], scan_output_directions = [1],
            body = b (float[n] s, float[n] column) => (float[n] t, float[n] out) {
                t = Mul(s, column)
                out = Sin(t)
            }>
    """,
    "map_over_unbound_rows": """
        rows = SplitToSequence<keepdims = 0>(x)
        mapped = SequenceMap(rows) <body = b (float[3] row) => (float[3] p) { p = Softmax(row) }>
        y = ConcatFromSequence<axis = 0, new_axis = 1>(mapped)
    """,
    "last_chunk": """
        two = Constant<value_int = 2>()
        end = Constant<value_int = -1>()
        chunks = SplitToSequence(x, two)
        y = SequenceAt(chunks, end)
    """,
    "insert_and_erase": """
        rows = SplitToSequence<keepdims = 0>(x)
        total = ReduceMin<keepdims = 0, axes = [0]>(x)
        more = SequenceInsert(rows, total, zero)
        fewer = SequenceErase(more)
        y = ConcatFromSequence<axis = 0, new_axis = 1>(fewer)
    """,
}
DRIVEN_BY_THE_HOST = {
    "rows_that_grow": """
        rows = Loop(n, "", empty) <body = b (int64 i, bool c, seq(float[?, 3]) s)
            => (bool d, seq(float[?, 3]) t) {
            d = Identity(c)
            axes = Constant<value_ints = [0]>()
            end = Unsqueeze(i, axes)
            head = Slice(x, axes, end, axes)
            t = SequenceInsert(s, head)
        }>
        y = ConcatFromSequence<axis = 0>(rows)
    """,
    "read_the_last_item": """
        first = Gather(x, zero)
        start = SequenceConstruct(first)
        rows = Loop(n, "", start) <body = b (int64 i, bool c, seq(float[3]) s)
            => (bool d, seq(float[3]) t) {
            d = Identity(c)
            end = Constant<value_int = -1>()
            last = SequenceAt(s, end)
            next = Cos(last)
            t = SequenceInsert(s, next)
        }>
        y = ConcatFromSequence<axis = 0, new_axis = 1>(rows)
    """,
    "branches_of_two_sequences": """
        two = Constant<value_int = 2>()
        c = Less(n, two)
        parts = If(c) <then_branch = a () => (seq(float[n, 3]) p) { p = SequenceConstruct(x) },
                       else_branch = b () => (seq(float[n, 3]) q) { q = SequenceConstruct(x, x) }>
        y = ConcatFromSequence<axis = 1>(parts)
    """,
    "a_branch_that_fits_only_its_own_sizes": """
        two = Constant<value_int = 2>()
        c = Equal(n, two)
        y = If(c) <else_branch = b () => (float[?, ?] q) { q = Neg(x) },
            then_branch = a () => (float[?, ?] p) {
                target = Constant<value_ints = [3, 2]>()
                p = Reshape(x, target)
            }>
    """,
}
FEEDS = [{"x": noise(n, 3)} for n in (2, 1, 5)]


def parse(body):
    header = '<ir_version: 8, opset_import: ["" : 17]> g (float[n, 3] x) => (float[?, ?] y)'
    return onnx.parser.parse_model(f"{header} {{ {ONE_TRIP_PER_ROW} {body} }}")


def assert_like_onnxruntime(model, feeds):
    reference, module = onnxruntime_model(model), tenon.load(model)
    for backend in ("numpy", "trt-sim"):
        run = tenon.compile(module, backend)
        for feed in feeds:
            assert_outputs(run(feed), reference(feed))
    return module


@pytest.mark.parametrize("name", ON_TENSORRT | DRIVEN_BY_THE_HOST)
def test_values(name):
    assert_like_onnxruntime(parse((ON_TENSORRT | DRIVEN_BY_THE_HOST)[name]), FEEDS)


@pytest.mark.builder
@pytest.mark.parametrize("name", ON_TENSORRT)
def test_builds_with_its_gradient(name):
    module = tenon.load(parse(ON_TENSORRT[name]))
    forward = tenon.compile(module, "numpy")
    feeds = [{**feed, "grad_y": forward(feed)["y"]} for feed in FEEDS]
    assert not tenon.build(tenon.grad(module, wrt=["x"], of="y"), examples=feeds).fallback_ops


SQUEEZE_IF_ONE = """
    one = Constant<value_int = 1>()
    c = Equal(n, one)
    y = If(c) <else_branch = b () => (float[n, 3] q) { q = Identity(x) },
        then_branch = a () => (float[3] p) {
            axes = Constant<value_ints = [0]>()
            p = Squeeze(x, axes)
        }>
"""


def test_a_branch_that_changes_the_rank_at_one_size_becomes_a_condition():
    run = tenon.compile(tenon.load(parse(SQUEEZE_IF_ONE)), "numpy")
    assert_outputs(run(FEEDS[0]), {"y": FEEDS[0]["x"]})
    with pytest.raises(tenon.TenonError, match=r"(?s)different ranks.*n = 1"):
        run(FEEDS[1])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = SequenceAt(empty, zero)", "out of range for a sequence of 0"),
        ("y = ConcatFromSequence<axis = 0>(empty)", "the sequence is empty"),
        ("y = SequenceLength(x)", "expected a sequence"),
        ("y = SplitToSequence(x)", "length is known only at run time"),
        ("none = Optional<type = float[3]>()\n y = OptionalGetElement(none)", "has no value"),
    ],
)
def test_refusals(body, message):
    with pytest.raises(tenon.TenonError, match=message):
        tenon.load(parse(body))


def recurrent_model(kind, dtype="float32", **attributes):
    """With every optional input, at a hidden size of 2."""
    gates = {"RNN": 1, "GRU": 3, "LSTM": 4}[kind] * 2
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    shapes = {"w": (gates, 3), "r": (gates, 2), "b": (2 * gates,), "p": (6,)}
    rng, element = np.random.default_rng(0), onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    weights = {name: rng.uniform(-1, 1, (directions, *dims)) for name, dims in shapes.items()}
    inputs, outputs = ["x", "w", "r", "b", "lengths", "h"], ["y", "y_h"]
    if kind == "LSTM":
        inputs, outputs = [*inputs, "h", "p"], [*outputs, "y_c"]
    info = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node(kind, inputs, outputs, hidden_size=2, **attributes)],
        kind,
        [
            info("x", element, ["steps", "batch", 3]),
            info("h", element, [directions, "batch", 2]),
            info("lengths", onnx.TensorProto.INT32, ["batch"]),
        ],
        [info(name, element, None) for name in outputs],
        [onnx.numpy_helper.from_array(w.astype(dtype), name) for name, w in weights.items()],
    )
    feeds = [
        {
            "x": noise(max(lengths), len(lengths), 3).astype(dtype),
            "h": noise(directions, len(lengths), 2).astype(dtype),
            "lengths": np.array(lengths, np.int32),
        }
        for lengths in ([4, 1, 3], [1])
    ]
    opsets = [onnx.helper.make_opsetid("", 14)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8), feeds


BOTH_WAYS = {"direction": "bidirectional"}


@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        ("RNN", {**BOTH_WAYS, "activations": ["Relu", "Softsign"]}),
        (
            "RNN",
            {"activations": ["ScaledTanh"], "activation_alpha": [2.0], "activation_beta": [0.5]},
        ),
        ("GRU", {**BOTH_WAYS, "clip": 0.7}),
        ("GRU", {"direction": "reverse", "linear_before_reset": 1}),
        ("LSTM", BOTH_WAYS),
        ("LSTM", {"clip": 0.7, "input_forget": 1}),
        (
            "LSTM",
            {
                "activations": ["HardSigmoid", "Elu", "Affine"],
                "activation_alpha": [0.3, 0.8, 0.5],
                "activation_beta": [0.4, 0.1],
            },
        ),
    ],
)
def test_recurrent_cells(kind, attributes):
    assert_like_onnxruntime(*recurrent_model(kind, **attributes))


@pytest.mark.parametrize("kind", ["RNN", "GRU", "LSTM"])
def test_recurrent_gradients(kind):
    model, feeds = recurrent_model(kind, "float64", **BOTH_WAYS)
    assert_gradient(tenon.load(model), feeds, ["x", "h"], "y")


@pytest.mark.builder
@pytest.mark.parametrize("kind", ["GRU", "LSTM"])
def test_a_recurrent_gradient_is_one_engine(kind):
    model, _ = recurrent_model(kind, **BOTH_WAYS)
    module = tenon.grad(tenon.load(model), wrt=["x", "w", "r"], of="y")
    plan = tenon.build(module, dims={"steps": (1, 8, 64), "batch": (1, 2, 8)}, require_full=True)
    assert len(plan.engines) == 1
