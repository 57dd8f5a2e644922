"""Every op through every check: text, values, gradients, the simulator and the real builder."""

from dataclasses import replace

import pytest
from xdsl.traits import IsTerminator

import tenon
from support.cases import all_cases
from support.compare import assert_gradient, assert_outputs, with_cotangent
from support.ir import assert_tensorrt_infers_our_types, parse, to_text
from support.onnx_files import onnxruntime_model, to_onnx
from tenon.dialects.functions import entry_function, input_names, output_names, set_names
from tenon.dialects.registry import tensor_ops
from tenon.dialects.trt.layer import LayerOp
from tenon.formats.onnx_export.writer import EXPORTERS
from tenon.lowering.legalize import LOWERING
from tenon.lowering.network import EMITTERS
from tenon.lowering.passes import PartitionPass
from tenon.optimizing import transformed
from tenon.runtime.interpreter import Interpreter
from tenon.transforms.backward import GRADIENTS
from tenon.transforms.patterns import CANONICAL

CASES = all_cases()
DIFFERENTIABLE = [case for case in CASES if case.differentiable and case.float_inputs]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


both_forms = pytest.mark.parametrize("static", [True, False], ids=["static", "dynamic"])


def interpret(module, feed):
    """Runs the ops as they stand, with no pass before."""
    function = entry_function(module)
    results = Interpreter(module).run(function, list(feed.values()))
    return dict(zip(output_names(function), results, strict=True))


def with_gradients(case):
    """The case with the gradients of its first output, where it has any, and feeds for that."""
    module, feeds = case.module(), case.feeds()
    if case not in DIFFERENTIABLE:
        return module, feeds
    seeded = [with_cotangent(feed, "y0", interpret(module, feed)["y0"]) for feed in feeds]
    return tenon.grad(module, wrt=case.float_inputs, of="y0"), seeded


@each(CASES)
@both_forms
def test_values(case, static):
    module = case.module(static=static)
    forms = [module, tenon.optimize(module), transformed(module, PartitionPass())]
    for form in forms:
        for feed in case.feeds(static=static):
            assert_outputs(interpret(form, feed), case.expected(feed))


@each(CASES)
def test_text_round_trips(case):
    for module in (case.module(), transformed(case.module(), PartitionPass())):
        for generic in (False, True):
            assert to_text(parse(to_text(module, generic))) == to_text(module)


@each(CASES)
def test_optimize_reaches_a_fixed_point(case):
    once = tenon.optimize(with_gradients(case)[0])
    assert to_text(tenon.optimize(once)) == to_text(once)


@each(DIFFERENTIABLE)
@both_forms
def test_first_and_second_derivatives(case, static):
    # Squaring makes the cotangent depend on the inputs, so linear rules are differentiated too.
    def loss(*tensors):
        results = case.build(*tensors)
        first = results[0] if isinstance(results, list | tuple) else results
        return (first * first + first).sum()

    squared = replace(case, build=loss)
    module, feeds = squared.module("float64", static), squared.feeds("float64", static)
    assert_gradient(module, feeds, case.float_inputs, "y0")
    first_order = tenon.grad(module, wrt=case.float_inputs, of="y0")
    for name in case.float_inputs:
        renamed = rename_output(first_order, f"grad_{name}", "slope")
        assert_gradient(renamed, feeds, case.float_inputs, "slope")


def rename_output(module, name, new_name):
    """Keeps one output's name, so that a second `grad` finds the names of its results free."""
    function = entry_function(module := module.clone())
    outputs = [new_name if n == name else f"other_{n}" for n in output_names(function)]
    set_names(function, input_names(function), outputs)
    return module


@each(DIFFERENTIABLE)
def test_simulated_gradients(case):
    module, feeds = with_gradients(case)
    reference, simulated = (tenon.compile(module, backend) for backend in ("numpy", "trt-sim"))
    for feed in feeds:
        assert_outputs(simulated(feed), reference(feed))


@pytest.mark.builder
@each(CASES)
@both_forms
def test_tensorrt_infers_the_same_types(case, static):
    assert_tensorrt_infers_our_types(transformed(case.module(static=static), PartitionPass()))


@pytest.mark.builder
@each(CASES)
def test_builds(case):
    module, feeds = with_gradients(case)
    assert set(tenon.build(module, examples=feeds).fallback_ops) == set(case.on_host)


@each(CASES)
@both_forms
def test_onnx_export(case, static):
    """The ops as they stand at fixed sizes, and with their gradients at any size."""
    if static:
        module, feeds = case.module(static=True), case.feeds(static=True)
    else:
        module, feeds = with_gradients(case)
    model = to_onnx(module)
    run, loaded = onnxruntime_model(model), tenon.load(model)
    for feed in feeds:
        expected = interpret(module, feed)
        assert_outputs(run(feed), expected)
        assert_outputs(interpret(loaded, feed), expected)


@pytest.mark.gpu
@each(CASES)
def test_real_engine(case):
    module, feeds = with_gradients(case)
    reference, real = (
        tenon.compile(module, name, examples=feeds) for name in ("numpy", "tensorrt")
    )
    for feed in feeds:
        assert_outputs(real(feed), reference(feed))


def op_types(modules):
    return {type(op) for module in modules for op in module.walk()}


def test_every_op_has_a_case():
    covered = op_types(case.module() for case in CASES)
    assert [op.name for op in tensor_ops("tenon") if op not in covered] == []


def test_every_layer_has_a_case():
    covered = op_types(transformed(with_gradients(case)[0], PartitionPass()) for case in CASES)
    assert [op.name for op in tensor_ops("trt") if op not in covered] == ["trt.guard"]


def test_every_op_has_a_gradient_rule_or_is_declared_inactive():
    assert [op.name for op in tensor_ops("tenon") if not GRADIENTS.rules_for(op)] == []


def test_every_op_lowers_or_says_why_not():
    lowered_last = {"tenon.constant", "tenon.weight", "tenon.dims", "tenon.yield"}
    lacking = {
        op.name
        for op in tensor_ops("tenon")
        if not LOWERING.rules_for(op) and not CANONICAL.rules_for(op)
    }
    assert lacking - lowered_last == set()


def test_every_op_has_a_form_in_onnx():
    ops = (op for op in tensor_ops("tenon") if not op.has_trait(IsTerminator))
    lacking = [op for op in ops if not EXPORTERS.rules_for(op)]
    assert [op.name for op in lacking if not CANONICAL.rules_for(op)] == []


def test_every_layer_has_an_emitter():
    layers = (op for op in tensor_ops("trt") if issubclass(op, LayerOp))
    assert {op.name for op in layers if not EMITTERS.rules_for(op)} == {"trt.constant", "trt.guard"}
