"""Work grows no faster than the model. It is counted in Python calls, which no clock disturbs."""

import cProfile
import pstats

import numpy as np
import pytest
from xdsl.context import Context

import tenon
from support.two_layers import mlp
from tenon.dialects.control_flow import branch
from tenon.formats.mlir_text import parse_module
from tenon.lowering.passes import LowerToTrtPass
from tenon.lowering.upstream.passes import ConvertTenonToLinalgPass, ConvertToTenonPass
from tenon.optimizing import transformed

X = {"x": ("float64", ["n", 4])}
STEP = 65
"""Enough operands to make an op count as wide, at every size."""


def outputs(count):
    module = tenon.trace(lambda x: {f"y{i}": x * (i + 2) for i in range(count)}, X)
    return lambda: tenon.grad(module, wrt="x", of=[f"y{i}" for i in range(count)])


def calls(count):
    model = mlp()

    def repeated(x):
        return {f"y{i}": tenon.call(model, x=x)["y"] for i in range(count)}

    return lambda: tenon.trace(repeated, X)


def branches(count):
    def chain(x, flag):
        for _ in range(count):
            (x,) = branch(flag, lambda x=x: [x.exp()], lambda x=x: [-x])
        return {"y": x}

    module = tenon.trace(chain, {"x": ("float32", [4]), "flag": ("bool", [])})
    return lambda: LowerToTrtPass().apply(Context(), module)


def global_constants(count):
    def shifted(x):
        return {f"y{i}": x + x.builder.constant(np.arange(4.0) + i) for i in range(count)}

    module = transformed(tenon.trace(shifted, {"x": ("float64", [4])}), ConvertTenonToLinalgPass())
    return lambda: ConvertToTenonPass().apply(Context(), module)


def functions(count):
    type = "tensor<?xf32>"
    parts = [
        f"func.func private @f{i}(%x: {type}) -> {type} {{ return %x : {type} }}"
        for i in range(count)
    ]
    steps = [f"%{i + 1} = func.call @f{i}(%{i}) : ({type}) -> {type}" for i in range(count)]
    main = f"func.func @main(%0: {type}) -> {type} {{ {' '.join(steps)} return %{count} : {type} }}"
    module = parse_module("\n".join([*parts, main]), "functions")
    return lambda: (tenon.optimize(module), tenon.weights(module))


def python_calls(function):
    profile = cProfile.Profile()
    profile.runcall(function)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("job", [outputs, calls, branches, global_constants, functions])
def test_each_further_part_costs_the_same(job):
    job(3 * STEP)()  # Imports, and fills the caches.
    small, medium, large = (python_calls(job(steps * STEP)) for steps in (1, 2, 3))
    assert large - medium < 1.05 * (medium - small)
