"""The examples of gradients, at small sizes."""

import importlib
from pathlib import Path

import numpy as np
import pytest

import tenon
from support.two_layers import X, mlp


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples")
    return importlib.import_module


@pytest.mark.builder
def test_forces(example, capsys):
    forces = example("forces")
    assert tenon.check_grad(forces.energy_model(), forces.molecule(6), "positions").error < 1e-6
    forces.main()
    plan, _, *rows = capsys.readouterr().out.splitlines()
    assert "engines=1" in plan
    assert "fallback_ops=[]" in plan
    table = np.loadtxt(rows)
    assert (table[:, -1] < 1e-3 * table[:, -2]).all(), "the forces on a molecule cancel"


def test_the_normals_of_a_ball(example):
    sdf = example("sdf_normals")
    layers = sdf.fitted_layers(lambda p: np.linalg.norm(p, axis=1) - 0.8, width=256, samples=3000)
    pixels = np.asarray(sdf.render(sdf.distance_model(layers), size=5)) / 127.5 - 1
    expected = [[0, 0, 1], [0.625, 0, 0.78], [0, 0.625, 0.78], [1, 1, 1]]
    np.testing.assert_allclose(pixels[[2, 2, 1, 0], [2, 3, 2, 0]], expected, atol=0.1)


@pytest.mark.builder
def test_a_training_step_is_one_engine(example):
    tuning, inputs = example("fine_tuning"), {"x": ("float32", ["batch", 4])}
    step, state = tuning.training_step(mlp(np.float32), inputs, "w*", rate=0.003)
    plan = tenon.build(step, dims={"batch": (1, 3, 8)})
    assert (len(plan.engines), plan.fallback_ops) == (1, [])
    first, *_, last = tuning.losses(plan.load(), {"x": np.float32(X)}, state, steps=40)
    assert last < first / 100


@pytest.mark.models
def test_minilm_learns(example, capsys):
    example("fine_tuning").main()
    plan, first, *_, last = capsys.readouterr().out.splitlines()
    assert "engines=1" in plan
    assert float(last.split()[3]) < float(first.split()[3]) / 10
