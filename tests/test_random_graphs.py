"""Properties of random graphs of shape ops. TENON_SEEDS=START:STOP asks for a longer run."""

import numpy as np
import pytest

import tenon
from support.compare import assert_gradient, assert_outputs
from support.ir import parse, to_text
from support.random_graphs import RandomGraph
from support.random_steps import LAYER_STEPS, NATIVE_STEPS, ONNX_STEPS
from support.seeds import seeds
from tenon.dialects.dims import evaluate
from tenon.dialects.functions import entry_function, output_names
from tenon.dialects.requirements import first_broken, requirements_of
from tenon.dialects.types import dims_of
from tenon.dialects.verification import verify
from tenon.lowering.passes import PartitionPass
from tenon.optimizing import transformed
from tenon.runtime.interpreter import Interpreter
from tenon.transforms.conditions import AssumeRangePass
from tenon.transforms.pipeline import OptimizePass, SpeedPass

SEEDS = seeds(80)


def run_checking_shapes(module, graph, sample):
    """Runs the ops as they stand, and compares each shape with the one in its type."""
    function, sizes = entry_function(module), graph.sizes[sample]
    if broken := first_broken(requirements_of(function), sizes):
        raise broken.error(sizes)

    def compare(op, operands, results):
        for value, array in zip(op.results, results, strict=True):
            for dim, size in zip(dims_of(value), array.shape, strict=True):
                inferred = evaluate(dim, sizes)
                assert inferred == size or not isinstance(inferred, int), op

    results = Interpreter(module, observer=compare).run(function, list(graph.feed(sample).values()))
    return dict(zip(output_names(function), results, strict=True))


def forms_of(module):
    optimized = tenon.optimize(module)
    assert to_text(tenon.optimize(optimized)) == to_text(optimized)
    fast = transformed(optimized, OptimizePass(freeze=True), SpeedPass())
    lowered = [transformed(form, PartitionPass()) for form in (module, fast)]
    return [module, optimized, fast, *lowered]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_pass_keeps_shapes_values_and_errors(seed):
    graph = RandomGraph(seed, ONNX_STEPS, NATIVE_STEPS)
    for form in forms_of(graph.module()):
        verify(form)
        for sample, runs in enumerate(graph.runs):
            if runs:
                assert_outputs(run_checking_shapes(form, graph, sample), graph.expected(sample))
            elif runs is False:
                with pytest.raises(tenon.TenonError):
                    run_checking_shapes(form, graph, sample)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_layers_keep_their_values(seed):
    graph = RandomGraph(seed, LAYER_STEPS, NATIVE_STEPS)
    for form in forms_of(graph.module()):
        verify(form)
        for sample in (sample for sample, runs in enumerate(graph.runs) if runs):
            outputs = run_checking_shapes(form, graph, sample)
            assert_outputs(outputs, graph.expected(sample), rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_ranges_and_text_keep_values(seed):
    graph = RandomGraph(seed + 1, ONNX_STEPS, NATIVE_STEPS)
    samples = [sample for sample, runs in enumerate(graph.runs) if runs][:2]
    names = {dim for dims in graph.inputs.values() for dim in dims if isinstance(dim, str)}
    spans = {name: [graph.sizes[sample][name] for sample in samples] for name in sorted(names)}
    limits = [AssumeRangePass(name, min(sizes), max(sizes)) for name, sizes in spans.items()]
    module = transformed(graph.module(), *limits, OptimizePass())
    assert to_text(parse(to_text(module))) == to_text(module)
    for sample in samples:
        assert_outputs(run_checking_shapes(module, graph, sample), graph.expected(sample))


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_gradients(seed):
    graph = RandomGraph(seed + 2, ONNX_STEPS, NATIVE_STEPS, "float64")
    module = graph.module()

    def loss(*inputs):
        outputs = tenon.call(module, dict(zip(graph.inputs, inputs, strict=True))).values()
        terms = [(y * y).sum() for y in (*inputs, *outputs) if y.dtype == np.float64]
        return {"loss": (sum(terms[1:], terms[0]) + 1).log()}

    traced = tenon.trace(loss, {name: ("float64", dims) for name, dims in graph.inputs.items()})
    feeds = [graph.feed(sample) for sample, runs in enumerate(graph.runs) if runs]
    assert_gradient(traced, feeds, list(graph.inputs), "loss")
