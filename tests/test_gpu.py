"""Calls on a real GPU, with the arrays of NumPy, torch, CuPy and JAX."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenon
from support.compare import assert_outputs, relative_error
from support.small_models import CASES, mlp, mlp_output, rows, stored_case
from tenon.runtime.gpu.frequent import USES_TO_ENTER
from tenon.runtime.gpu.replay import MAX_STAGED_BYTES, Replay
from tenon.runtime.gpu.runner import MAX_GRAPHS
from tenon.runtime.host_arrays import host_array

pytestmark = pytest.mark.gpu

CALLS = range(USES_TO_ENTER + 2)
"""Enough to pass from a plain enqueue to a replayed graph."""


def cuda_torch():
    if not (torch := pytest.importorskip("torch")).cuda.is_available():
        pytest.skip("torch has no CUDA")
    return torch


@pytest.fixture(params=["numpy", "torch", "cupy", "jax"])
def to_library(request, monkeypatch):
    if request.param == "torch":
        torch = cuda_torch()
        return lambda array: torch.tensor(array, device="cuda")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    library = pytest.importorskip(request.param)
    if request.param != "jax":
        return library.asarray
    if library.default_backend() != "gpu":
        pytest.skip("JAX has no CUDA")
    # Without x64, JAX would narrow the indices.
    return lambda array: library.numpy.asarray(array) if array.itemsize < 8 else array


def on_host(outputs):
    return {name: host_array(value) for name, value in outputs.items()}


def compiled_mlp(greatest=64):
    return tenon.compile(mlp(), "tensorrt", dims={"batch": (0, 4, greatest)})


def runnables(run):
    (runner,) = run.session.runners.values()
    return list(runner.frequent.values.values())


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir() if path.is_dir()))
def test_stored_cases_widen_and_replay(name):
    module, feeds, outputs = stored_case(name)
    run = tenon.compile(module, "tensorrt")
    for _ in CALLS:
        for feed, expected in zip(feeds, outputs, strict=True):
            assert_outputs(run(feed), expected)


def test_no_call_overwrites_an_earlier_result(to_library):
    run = compiled_mlp()
    inputs = [rows(count) + step for step in CALLS for count in (5, 0, 1)]
    results = [run(x=to_library(x)) for x in inputs]
    for x, outputs in zip(inputs, results, strict=True):
        assert isinstance(outputs["y"], type(to_library(x)))
        assert_outputs(on_host(outputs), {"y": mlp_output(x)})


def test_strided_and_unaligned_inputs(to_library):
    run, x = compiled_mlp(), rows(16)
    for view in (lambda a: a[1:], lambda a: a[::2], lambda a: a[:4].T):
        for _ in CALLS:
            assert_outputs(on_host(run(x=view(to_library(x)))), {"y": mlp_output(view(x))})


def test_rank_0_booleans_and_outputs_that_no_engine_makes(to_library):
    def outputs(x, k):
        return {"sum": (total := (x * k).sum()), "again": total, "sign": x > k, "same": x}

    module = tenon.trace(outputs, {"x": ("float32", ["n", 4]), "k": ("float32", [])})
    run, reference = (tenon.compile(module, backend) for backend in ("tensorrt", "numpy"))
    for step in CALLS:
        feed = {"x": rows(3), "k": np.array(step, np.float32)}
        assert_outputs(on_host(run({n: to_library(a) for n, a in feed.items()})), reference(feed))


@pytest.mark.parametrize("name", ["boolean_mask_nonzero_gather_nd", "shape_from_input_value"])
def test_sizes_that_depend_on_data(name, to_library):
    module, feeds, outputs = stored_case(name)
    run = tenon.compile(module, "tensorrt", examples=feeds)
    for feed, expected in zip(feeds, outputs, strict=True):
        assert_outputs(on_host(run({n: to_library(a) for n, a in feed.items()})), expected)


def test_an_index_error_comes_by_the_next_synchronization(to_library):
    module, feeds, outputs = stored_case("gather_runtime_negative_indices")
    run = tenon.compile(module, "tensorrt", examples=feeds)
    good = {name: to_library(array) for name, array in feeds[0].items()}
    bad = {n: to_library(a + 1000 if a.dtype.kind == "i" else a) for n, a in feeds[0].items()}
    for _ in CALLS:
        with pytest.raises(tenon.TenonError, match="out of range"):
            run(bad), run.synchronize()
        assert_outputs(on_host(run(good)), outputs[0])
        run.synchronize()


def test_calls_are_ordered_with_torchs_streams():
    torch, run = cuda_torch(), compiled_mlp()
    results = []
    for step in CALLS:
        with torch.cuda.stream(torch.cuda.Stream()):
            x, source = torch.zeros(8, 4, device="cuda"), torch.tensor(rows(8), device="cuda")
            torch.cuda._sleep(20_000_000)
            x += source + step
            results.append(run(x=x)["y"].clone())
            x.zero_()
    torch.cuda.synchronize()
    for step, y in zip(CALLS, results, strict=True):
        assert_outputs(on_host({"y": y}), {"y": mlp_output(rows(8) + step)})


def test_any_library_that_speaks_dlpack():
    torch, run = cuda_torch(), compiled_mlp()
    x = torch.tensor(rows(3), device="cuda")
    methods = {name: getattr(x, name) for name in ("__dlpack__", "__dlpack_device__")}
    y = run(x=type("Foreign", (), methods)())["y"]
    for result in (torch.from_dlpack(y), y):
        assert_outputs(on_host({"y": result}), {"y": mlp_output(rows(3))})


def test_repeated_shapes_replay_a_bounded_number_of_graphs():
    run = compiled_mlp()
    for count in range(1, MAX_GRAPHS + 5):
        for _ in CALLS:
            assert_outputs(run(x=rows(count)), {"y": mlp_output(rows(count))})
    assert [type(runnable) for runnable in runnables(run)] == [Replay] * MAX_GRAPHS


def test_large_tensors_are_not_copied_for_a_graph():
    x = np.ones(MAX_STAGED_BYTES // 4, np.float32)
    run = tenon.compile(tenon.trace(lambda x: {"y": x + x}, {"x": (x.dtype, x.shape)}), "tensorrt")
    assert all((run(x=x)["y"] == 2).all() for _ in CALLS)
    assert not isinstance(runnables(run)[0], Replay)


def test_threads_share_a_model_while_it_widens(to_library):
    run = tenon.compile(mlp(), "tensorrt")

    def call(step):
        x = rows(1 + step % 24) + step / 100
        assert_outputs(on_host(run(x=to_library(x))), {"y": mlp_output(x)})

    with ThreadPoolExecutor(8) as pool:
        assert len(list(pool.map(call, range(400)))) == 400


def test_f32_products_keep_their_accuracy():
    a, b = np.random.default_rng(0).standard_normal((2, 512, 512), np.float32)
    module = tenon.trace(lambda a, b: {"y": a @ b}, dict.fromkeys("ab", (a.dtype, a.shape)))
    run = tenon.compile(module, "tensorrt")
    for _ in CALLS:
        assert relative_error(run(a=a, b=b)["y"], a.astype(float) @ b) < 1e-5
