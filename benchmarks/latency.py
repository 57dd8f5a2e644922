"""Latency on the GPU, and the time to a first gradient, beside the peers."""

import os
import re
import statistics
import tempfile
import time

import numpy as np
import torch
from contestants import CONTESTANTS, Job
from measuring import Row, in_fresh_process
from workloads import WORKLOADS

TOLERANCES = {"float32": 1e-3, "float16": 5e-2}
"""Relative, by norm. They leave room for a peer that rounds f32 to TF32 when told not to."""
GRADIENT_PEERS, FORWARD_PEERS = ("torch.compile", "jax.jit"), ("NVIDIA's parser",)
COLD_TARGETS = {"torch.compile": 5, "jax.jit": 2}

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def _flat(results):
    arrays = (x.detach().cpu() if isinstance(x, torch.Tensor) else x for x in results)
    return np.concatenate([np.asarray(array).astype(np.float64).ravel() for array in arrays])


def agreeing_calls(job, names):
    """A call for each contestant that can do the job, once all give what the first gives."""
    calls, expected = {}, None
    for name in names:
        try:
            call = CONTESTANTS[name](job)
        except NotImplementedError as refusal:
            print(f"  {name} refuses: {refusal}")
            continue
        actual = _flat(call())
        expected = actual if expected is None else expected
        error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
        if not error < TOLERANCES[job.dtype]:
            raise AssertionError(f"{name} differs from {names[0]} by {error:.1e}")
        calls[name] = call
    return calls


def _microseconds(call):
    times, deadline = [], time.perf_counter() + 0.5
    while len(times) < 20 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def jobs(pattern, device):
    for name, make in WORKLOADS.items():
        for dtype in TOLERANCES:
            if re.search(pattern, label := f"{name} {dtype}"):
                workload = make()
                for differentiate in (True, False):
                    yield label, Job(workload, dtype, differentiate, device)


def check_agreement(pattern):
    """Without a GPU: eager torch, JAX and `trt-sim` do the same jobs."""
    for label, job in jobs(pattern, "cpu"):
        agreeing_calls(job, [*GRADIENT_PEERS, "Tenon"])
        print(f"{label} {job.kind}: the results agree")


def latency_rows(pattern):
    for label, job in jobs(pattern, "cuda"):
        peers = GRADIENT_PEERS if job.differentiate else FORWARD_PEERS
        calls = agreeing_calls(job, list(dict.fromkeys([*GRADIENT_PEERS, *peers, "Tenon"])))
        times = {name: _microseconds(call) for name, call in calls.items()}
        best = min((peer for peer in peers if peer in times), key=times.get, default=None)
        if best is not None:
            measure, target = ("gradient", 2) if job.differentiate else ("forward", 1.2)
            yield Row(f"{measure} latency", label, "µs", times["Tenon"], best, times[best], target)


def _seconds_to_first_gradient(contestant, workload):
    with tempfile.TemporaryDirectory() as folder:
        for cache in ("TENON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"):
            os.environ[cache] = folder
        job = Job(WORKLOADS[workload](), "float32", True, "cuda")
        assert job.onnx, "Tenon starts from the exported file"
        start = time.perf_counter()
        CONTESTANTS[contestant](job)()
        return time.perf_counter() - start


def cold_rows(pattern):
    for name in WORKLOADS:
        if name.endswith("small") and re.search(pattern, f"{name} float32"):
            ours = in_fresh_process(_seconds_to_first_gradient, "Tenon", name)
            for peer, target in COLD_TARGETS.items():
                theirs = in_fresh_process(_seconds_to_first_gradient, peer, name)
                yield Row(f"first gradient, beside {peer}", name, "s", ours, peer, theirs, target)
