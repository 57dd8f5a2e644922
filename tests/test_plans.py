"""Plans in memory and on disk, and the rebuilds that a call or another machine may need."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tenon
from support.backends import every_backend
from support.compare import assert_outputs
from support.small_models import W2, mlp, mlp_output, rows, stored_case
from tenon.lowering.partition import engines_in
from tenon.runtime import plan_file
from tenon.runtime.backends import gpu_problem
from tenon.runtime.building import Builder
from tenon.runtime.plan import Plan
from tenon.runtime.widening import Demand, Rebuilder

pytestmark = pytest.mark.builder

STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def plan():
    return tenon.build(mlp(), dims={"batch": (1, 4, 8)}, swappable=["w2"])


@pytest.fixture
def path(plan, tmp_path):
    plan.save(path := tmp_path / "mlp.plan")
    return path


def assert_runs_the_mlp(run, w2=W2):
    assert_outputs(run(x=rows(3)), {"y": mlp_output(rows(3), w2=w2)})


def test_a_file_keeps_the_engines_and_the_ranges(plan, path):
    read = Plan.read(path)
    assert (read.engines, read.num_layers) == (plan.engines, plan.num_layers)
    assert [engine.facts() for engine in read.built] == [engine.facts() for engine in plan.built]
    assert read.program.ranges == {"batch": (1, 4, 8)}


@every_backend
def test_a_loaded_plan_runs_and_swaps_weights(path, backend):
    assert_runs_the_mlp(run := tenon.load_plan(path, backend))
    run.set_weights({"w2": -W2})
    assert_runs_the_mlp(run, -W2)
    with pytest.raises(tenon.TenonError, match="batch = 9, outside the range 1 to 8"):
        run(x=rows(9))


@every_backend
@pytest.mark.parametrize("name", ["boolean_mask_nonzero_gather_nd", "shape_from_input_value"])
def test_a_file_keeps_host_ops_and_shape_inputs(name, backend, tmp_path):
    module, feeds, outputs = stored_case(name)
    tenon.build(module, examples=feeds).save(tmp_path / "case.plan")
    run = tenon.load_plan(tmp_path / "case.plan", backend)
    for feed, expected in zip(feeds, outputs, strict=True):
        assert_outputs(run(feed), expected)


def test_a_file_keeps_the_conditions(tmp_path):
    module = tenon.trace(lambda x: {"y": x.reshape([-1, 3])}, {"x": ("float32", ["n"])})
    tenon.build(module, dims={"n": (3, 6, 9)}).save(tmp_path / "case.plan")
    with pytest.raises(tenon.TenonError, match="the inputs have n = 4"):
        tenon.load_plan(tmp_path / "case.plan")(x=np.ones(4, np.float32))


def test_any_cut_or_change_is_refused_by_name(path):
    whole = path.read_bytes()
    for place in (0, 3, 9, 50, 400, len(whole) // 2, len(whole) - 33, len(whole) - 1):
        changed = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for damaged in (whole[:place], changed, whole + whole[: place + 1]):
            path.write_bytes(damaged)
            with pytest.raises(tenon.TenonError, match=r"mlp\.plan: .*(altered|damaged|empty)"):
                tenon.load_plan(path)


def test_a_missing_file_is_refused_by_name(tmp_path):
    with pytest.raises(tenon.TenonError, match=r"absent\.plan: No such file"):
        tenon.load_plan(tmp_path / "absent.plan")


@every_backend
def test_a_plan_from_version_0_1_still_opens(backend):
    """Never write this file again: it stands for the plans that users have."""
    run = tenon.load_plan(STORED / "mlp-0.1.plan", backend)
    assert_runs_the_mlp(run)
    run.set_weights({"w2": -W2})
    assert_runs_the_mlp(run, -W2)


def test_a_later_format_asks_for_an_upgrade(plan, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(plan_file, "FORMAT_VERSION", 99)
        plan.save(tmp_path / "new.plan")
    with pytest.raises(tenon.TenonError, match=r"format version 99.*upgrade"):
        tenon.load_plan(tmp_path / "new.plan")


def test_a_plan_without_layers_needs_a_gpu(plan, path):
    plan.save(path, portable=False)
    assert b"trt.matrix_multiply" not in path.read_bytes()
    with pytest.raises(tenon.TenonError, match="portable=False"):
        tenon.load_plan(path, "numpy")
    if gpu_problem():
        with pytest.raises(tenon.TenonError, match="portable=False"):
            tenon.load_plan(path)
    else:
        assert_runs_the_mlp(tenon.load_plan(path))


@pytest.mark.gpu
@pytest.mark.parametrize("change", [{"target": "tensorrt 8.6"}, {"serialized": b"junk" * 64}])
def test_an_engine_for_another_machine_is_rebuilt(plan, change):
    exact = plan.final()
    assert_runs_the_mlp(Plan(exact.program, [replace(exact.built[0], **change)]).load("tensorrt"))


def test_a_call_outside_the_profile_widens_the_engine():
    plan = tenon.build(mlp(), dims={"batch": 2})
    rebuilder, built, builds = Rebuilder(Builder(), *engines_in(plan.module)), plan.built[0], 0
    for count in range(1, 65):
        if (demand := Demand({"x": (count, 4)}, {})).profile_in(built) is None:
            built, builds = rebuilder.wider(built, demand), builds + 1
        assert demand.profile_in(built) == 0
    assert builds <= 6
    with pytest.raises(tenon.TenonError, match=r"'x' has the shape \[999, 4\], outside the built"):
        Rebuilder(Builder(), None).wider(built, Demand({"x": (999, 4)}, {}))
