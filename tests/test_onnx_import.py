"""The structure of ONNX models: names, order, functions, initializers and declared types."""

from collections import defaultdict

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import tenon
from support.onnx_text import parse_graph, run
from tenon.dialects.functions import entry_function, input_names, returned_values
from tenon.dialects.types import spec_of
from tenon.formats.onnx_import.node import conversions
from tenon.formats.onnx_import.schemas import has_body

X = np.float32([1, -2, 3])
LOCAL = ', "local" : 1'
FUNCTION = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'


def refusal(model):
    with pytest.raises(tenon.TenonError) as error:
        tenon.load(model)
    return str(error.value)


def signature(model):
    function = entry_function(tenon.load(model))
    return [str(spec_of(value)) for value in (*function.args, *returned_values(function))]


def test_nodes_need_not_be_sorted():
    model = parse_graph("g (float[3] x) => (float[3] y) { y = Neg(h) \n h = Relu(x) }")
    assert run(model, x=X).tolist() == [-1, 0, -3]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = Neg(b) \n [first] a = Add(x, b) \n b = Neg(a)", "a cycle through node"),
        ("[n] y = Add(x, lost)", "node 'n' (Add): nothing defines the tensor 'lost'"),
        ("y = Neg(x) \n y = Abs(x)", "the tensor 'y' is defined twice"),
        ("z = Neg(x)", "nothing defines the tensor 'y'"),
        ("y = Add(x)", "the input 'B' is missing"),
        ("y = Neg(x, x)", "has 2 inputs, but at most 1"),
        ("y = Cast(x)", "the attribute 'to' is missing"),
        ("y = Softmax <axis = 0.5> (x)", "the attribute 'axis' must be INT, not FLOAT"),
        ("y = Softmax <axes = [0]> (x)", "has no attribute 'axes'"),
        ("y = Softmax <axis = 3> (x)", "axis 3 is out of range for rank 1"),
        ("y = Cast <to = 8> (x)", "tensors of strings are not supported"),
        ('y = Einsum <equation = "ij->i"> (x)', "'ij' does not label a tensor of rank 1"),
    ],
)
def test_a_malformed_graph_is_refused_by_name(body, expected):
    assert expected in refusal(parse_graph(f"g (float[3] x) => (float[3] y) {{ {body} }}"))


def test_one_error_lists_every_missing_op():
    model = parse_graph(
        f"""g (float[3] x, bool c) => (float[3] y) {{
          [one] a = acme.Warp(x)
          b = acme.Warp(a)
          d = local.f(b)
          y = If(c) <then_branch = t () => (float[3] r) {{ [deep] r = Fold(d) }},
                     else_branch = e () => (float[3] s) {{ s = Neg(d) }}>
        }}
        {FUNCTION} f (p) => (q) {{ [called] q = acme.Twist(p) }}""",
        more_opsets=LOCAL,
    )
    assert sorted(refusal(model).splitlines()[1:]) == [
        "  Fold x1, such as node 'deep'",
        "  acme.Twist x1, such as node 'called'",
        "  acme.Warp x2, such as node 'one'",
    ]


def test_local_functions_pass_attributes_and_optional_inputs_on():
    model = parse_graph(
        f"""g (float[3] x) => (float[3] y) {{
          a = local.outer <slope = 0.5> (x)
          b = local.outer(x)
          y = Add(a, b)
        }}
        {FUNCTION} outer <slope: float = 0.25> (p, limit) => (q) {{
          r = local.inner <s: float = @slope> (p)
          q = Clip(r, limit)
        }}
        {FUNCTION} inner <s> (p) => (q) {{ q = LeakyRelu <alpha: float = @s> (p) }}""",
        more_opsets=LOCAL,
    )
    assert run(model, x=X).tolist() == [2, -1.5, 6]


def calling(functions):
    main = "g (float[3] x) => (float[3] y) { y = local.f0(x) }"
    return parse_graph("\n".join([main, *(FUNCTION + f for f in functions)]), more_opsets=LOCAL)


def test_recursion_and_runaway_expansion_are_refused():
    assert "'f0' calls itself" in refusal(calling(["f0 (p) => (q) { q = local.f0(p) }"]))
    doubling = [
        f"f{i} (p) => (q) {{ r = local.f{i + 1}(p) \n q = local.f{i + 1}(r) }}" for i in range(40)
    ]
    assert "expands to more than" in refusal(calling([*doubling, "f40 (p) => (q) { q = Neg(p) }"]))


@pytest.mark.parametrize("positions", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers(positions):
    model = parse_graph("g (float[3] x) => (float[2, 3] y) { y = Mul(x, w) }")
    values = numpy_helper.from_array(np.float32([10, 20]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(positions)), [2, 3])
    model.graph.sparse_initializer.append(sparse)
    assert run(model, x=X).tolist() == [[0, -20, 0], [0, 0, 60]]


def test_an_input_with_an_initializer_is_a_weight():
    model = parse_graph("g (float[3] x, float w) => (float[3] y) <float w = {2}> { y = Mul(x, w) }")
    assert input_names(entry_function(tenon.load(model))) == ["x"]
    assert run(model, x=X).tolist() == [2, -4, 6]


def test_declared_types_past_the_inputs_are_not_trusted():
    model = parse_graph(
        "g (float[n, 3] x) => (int64[7] y) <bool[1] h> { h = Transpose(x) \n y = Neg(h) }"
    )
    assert signature(model) == ["f32[n, 3]", "f32[3, n]"]


def test_unnamed_dims_are_distinct():
    model = parse_graph(
        "g (float[?, x_1] x, float[?, x_1] z) => (y) { y = Concat <axis=0> (x, z) }"
    )
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = -1
    assert signature(model) == ["f32[x_0, x_1]", "f32[z_0, x_1]", "f32[x_0 + z_0, x_1]"]


def test_a_size_that_depends_on_data_takes_its_declared_name():
    model = parse_graph("g (float[n] x) => (int64[1, found] y) { y = NonZero(x) }")
    assert signature(model)[1] == "i64[1, found]"


def test_an_input_of_unknown_rank_is_refused():
    model = parse_graph("g (float[] x) => (float[] y) { y = Neg(x) }")
    assert "input 'x': the rank is unknown" in refusal(model)


def test_names_keep_any_characters(tmp_path):
    source, result, size = 'a "b"\n%0', "é/😀:0 \\", "batch size + 1"
    infos = [helper.make_tensor_value_info(name, 1, [size]) for name in (source, result)]
    node = helper.make_node("Neg", [source], [result], name='}"\n')
    module = tenon.load(helper.make_model(helper.make_graph([node], "g", infos[:1], infos[1:])))
    tenon.save(module, tmp_path / "m.mlir")
    compiled = tenon.compile(tenon.load(tmp_path / "m.mlir"), "trt-sim", dims={size: (1, 2, 3)})
    assert compiled({source: X})[result].tolist() == [-1, 2, -3]


@pytest.mark.parametrize(
    ("opset", "body", "expected"),
    [
        (6, "y = Abs(x)", [[1, 2, 3]]),
        (7, "y = Clip <min = 0.0> (x)", [[1, 0, 3]]),
        (9, "y = Slice <starts = [1], ends = [9], axes = [1]> (x)", [[-2, 3]]),
        (10, "y = Pad <pads = [0, 1, 0, 0], value = 7.0> (x)", [[7, 1, -2, 3]]),
        (11, "y = Hardmax <axis = 0> (x)", [[0, 0, 1]]),
        (12, "y = ReduceSum <axes = [1], keepdims = 0> (x)", [2]),
        (12, "y, rest = Split <axis = 1, split = [1, 2]> (x)", [[1]]),
        (13, "y = Hardmax <axis = 0> (x)", [[1, 1, 1]]),
        (12, "y = HardSwish(x)", [[2 / 3, -1 / 3, 3]]),
    ],
)
def test_older_opsets(opset, body, expected):
    model = parse_graph(f"g (float[1, 3] x) => (float[?, ?] y) {{ {body} }}", opset)
    np.testing.assert_allclose(run(model, x=X[None]), expected, 1e-6)


def test_a_squeeze_with_no_axes_checks_that_its_rank_holds():
    model = parse_graph("g (float[n, 1] x) => (float[n] y) { [thin] y = Squeeze(x) }")
    assert run(model, x=X[:, None]).shape == (3,)
    with pytest.raises(tenon.TenonError, match=r"'thin'.*another rank when n is 1"):
        run(model, x=X[:1, None])


def test_shape_arithmetic_keeps_its_names():
    model = parse_graph("""g (float[batch, seq, 8] x) => (flat, again)
        <int64 zero = {0}, int64 one = {1}, int64[1] front = {0}, int64[1] rest = {-1}> {
          shape = Shape(x)
          b = Gather(shape, zero)
          s = Gather(shape, one)
          rows = Mul(b, s)
          listed = Unsqueeze(rows, front)
          target = Concat <axis = 0> (listed, rest)
          flat = Reshape(x, target)
          again = Reshape(flat, shape)
        }""")
    assert signature(model)[1:] == ["f32[batch*seq, 8]", "f32[batch, seq, 8]"]


def test_a_long_chain_needs_no_deep_stack():
    nodes = [helper.make_node("Neg", [f"t{i}"], [f"t{i + 1}"]) for i in range(3001)]
    infos = [
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [3]) for name in ("t0", "t3001")
    ]
    model = helper.make_model(helper.make_graph(nodes[::-1], "g", infos[:1], infos[1:]))
    assert run(model, t0=X).tolist() == [-1, 2, -3]


def test_slices_of_one_length_get_one_size():
    model = parse_graph("""g (float[n] x) => (y)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] last = {-1},
         int64[1] end = {9223372036854775807}> {
          later = Slice(x, one, end)
          earlier = Slice(x, zero, last)
          y = Sub(later, earlier)
        }""")
    assert signature(model)[1] == "f32[n - min(n, 1)]"


def test_an_op_that_imports_does_so_in_every_opset():
    """ONNX may give only the newest version of an op a function body."""
    answers = defaultdict(set)
    for schema in onnx.defs.get_all_schemas_with_history():
        op = schema.domain, schema.name
        answers[op].add(op in conversions() or has_body(schema))
    assert [op for op, distinct in answers.items() if len(distinct) > 1] == []
