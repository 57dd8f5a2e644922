"""Tenon's output in xDSL's own interpreter: as `tenon` ops, and converted to linalg."""

import numpy as np
import pytest
from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.interpreter import Interpreter
from xdsl.interpreters import register_implementations
from xdsl.parser import Parser

import tenon
from support.cases import all_cases
from support.compare import assert_outputs
from support.ir import parse, to_text
from tenon.dialects.base import TensorOp
from tenon.dialects.functions import entry_function, output_names, returned_values
from tenon.dialects.types import dtype_of
from tenon.lowering.upstream.passes import ConvertTenonToLinalgPass, ConvertToTenonPass
from tenon.optimizing import transformed
from tenon.runtime.xdsl_interpreter import TenonFunctions, to_array, to_shaped_array

each_case = pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
MOST_ELEMENTS = 300
"""xDSL's interpreter takes one element at a time."""


def run_in_xdsl(module, feed, with_tenon=True):
    interpreter = Interpreter(module, index_bitwidth=64)
    register_implementations(interpreter, Context())
    if with_tenon:
        interpreter.register_implementations(TenonFunctions())
    function = entry_function(module)
    results = interpreter.call_op(function, tuple(map(to_shaped_array, feed.values())))
    dtypes = map(dtype_of, returned_values(function))
    return dict(zip(output_names(function), map(to_array, results, dtypes), strict=True))


def size(feed):
    return sum(array.size for array in feed.values())


def to_linalg(module):
    return transformed(module, ConvertTenonToLinalgPass())


@each_case
def test_tenon_ops_run(case):
    feed = min(case.feeds()[:2], key=size)
    assert_outputs(run_in_xdsl(case.module(), feed), case.expected(feed))


@each_case
def test_linalg_form_gives_the_same_values(case):
    converted = to_linalg(case.module())
    converted.verify()
    for feed in sorted(case.feeds(), key=size)[:2]:
        if size(feed) <= MOST_ELEMENTS:
            assert_outputs(run_in_xdsl(converted, feed), case.expected(feed))


def parse_without_tenon(text):
    context = Context()
    for name, factory in get_all_dialects().items():
        context.register_dialect(name, factory)
    return Parser(context, text).parse_module()


def embedding_loss(ids, scale):
    table = ids.builder.weight("table", np.linspace(-1, 1, 15, dtype=np.float32).reshape(5, 3))
    rows = (table.gather(ids, 0) * scale).maximum(0)
    return {"loss": (rows @ table.transpose([1, 0])).mean()}


def test_a_gradient_runs_with_nothing_of_tenon_installed():
    model = tenon.trace(embedding_loss, {"ids": ("int64", ["n"]), "scale": ("float32", [3])})
    module = tenon.grad(model, wrt=["table", "scale"], of="loss")
    stock = parse_without_tenon(to_text(to_linalg(module)))
    feed = {"ids": np.array([4, -1, 2]), "scale": np.float32([1, -2, 3])}
    assert_outputs(run_in_xdsl(stock, feed, with_tenon=False), tenon.compile(module, "numpy")(feed))


def test_constants_keep_their_bits_through_text():
    values = np.float32([-np.inf, np.nan, 123456789.0, -0.0, 0.0])
    module = tenon.trace(lambda x: {"y": x * x.builder.constant(values)}, {"x": ("float32", [])})
    stock = parse_without_tenon(to_text(to_linalg(module)))
    result = run_in_xdsl(stock, {"x": np.float32(1)}, with_tenon=False)["y"]
    assert result.tobytes() == values.tobytes()


def test_linalg_converts_back():
    def model(x, w):
        hidden = (x @ w).maximum(0).transpose([1, 0]).slice(0, 1, 2)
        return {"y": hidden.reshape([6]).exp().sum(), "top": hidden.reduce("max", [1])}

    module = tenon.trace(model, {"x": ("float32", [3, 2]), "w": ("float32", [2, 4])})
    back = transformed(parse(to_text(to_linalg(module))), ConvertToTenonPass())
    *body, _ = entry_function(back).body.ops
    assert all(isinstance(op, TensorOp) for op in body)
    rng = np.random.default_rng(0)
    feed = {"x": rng.random((3, 2), np.float32), "w": rng.random((2, 4), np.float32)}
    assert_outputs(tenon.compile(back, "numpy")(feed), tenon.compile(module, "numpy")(feed))
