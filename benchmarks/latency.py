"""Latency on the GPU, and the time to a first gradient, beside the peers."""

import os
import re
import statistics
import tempfile
import time

import numpy as np
import torch
from contestants import CONTESTANTS, Job
from measuring import Row, in_turns
from workloads import WORKLOADS

TOLERANCES = {"float16": 5e-2, "float32": 1e-3}
"""Relative, by norm. They leave room for a peer that rounds f32 to TF32 when told not to."""
GRADIENT_PEERS, FORWARD_PEERS = ("torch.compile", "jax.jit"), ("NVIDIA's parser",)
COLD_TARGETS = {"torch.compile": 5, "jax.jit": 2}
BURST, SECONDS = 20, 0.15

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"


def _flat(results):
    arrays = (x.detach().cpu() if isinstance(x, torch.Tensor) else x for x in results)
    return np.concatenate([np.asarray(array).astype(np.float64).ravel() for array in arrays])


def agreeing_calls(job, names):
    """For each contestant that takes the job: its call, and the seconds to its first result.

    Each must give what eager torch gives.
    """
    expected, calls = _flat(CONTESTANTS["eager torch"](job)()), {}
    assert job.onnx, "Tenon and NVIDIA's parser start from the exported file"
    for name in names:
        start = time.perf_counter()
        try:
            actual = _flat((call := CONTESTANTS[name](job))())
        except NotImplementedError as refusal:
            print(f"  {job}: {name} refuses: {refusal}", flush=True)
            continue
        seconds = time.perf_counter() - start
        for _ in range(3):
            actual = _flat(call())
        error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
        print(difference := f"  {job}: {name} differs from eager torch by {error:.1e}", flush=True)
        if not error < TOLERANCES[job.dtype]:
            raise AssertionError(difference)
        calls[name] = call, seconds
    return calls


def microseconds(call):
    """The median over bursts of calls, each of which is queued without waiting for the last."""
    times, deadline = [], time.perf_counter() + SECONDS
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(BURST):
            last = call()[0]
        getattr(last, "block_until_ready", torch.cuda.synchronize)()
        times.append((time.perf_counter() - start) / BURST)
    return statistics.median(times) * 1e6


def _tasks(pattern, dtype):
    return [(name, dtype) for name in WORKLOADS if re.search(pattern, f"{name} {dtype}")]


def _jobs(name, dtype, device):
    workload = WORKLOADS[name]()
    return [Job(name, workload, dtype, differentiate, device) for differentiate in (True, False)]


def check_agreement(pattern):
    """Without a GPU: eager torch, JAX and `trt-sim` do the same jobs."""
    for task in (task for dtype in TOLERANCES for task in _tasks(pattern, dtype)):
        for job in _jobs(*task, "cpu"):
            assert len(agreeing_calls(job, ["jax.jit", "Tenon"])) == 2


def _measure(name, dtype):
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        for cache in ("TENON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"):
            os.environ[cache] = folder
        backward, forward = _jobs(name, dtype, "cuda")
        gradients = agreeing_calls(backward, ["Tenon", *GRADIENT_PEERS])
        forwards = agreeing_calls(forward, ["Tenon", *FORWARD_PEERS])
        yield
        label = f"{name}, {dtype.replace('float', 'f')}"
        for measure, calls, target in (("gradient", gradients, 2), ("forward", forwards, 1.2)):
            times = {contestant: microseconds(call) for contestant, (call, _) in calls.items()}
            if (ours := times.pop("Tenon", None)) and times:
                best = min(times, key=times.get)
                yield Row(f"{measure} latency", label, "µs", ours, best, times[best], target)
        for peer, target in COLD_TARGETS.items():
            if name.endswith("small") and {"Tenon", peer} <= gradients.keys():
                ours, theirs = gradients["Tenon"][1], gradients[peer][1]
                yield Row(f"first gradient, beside {peer}", label, "s", ours, peer, theirs, target)


def rows(pattern):
    for dtype in TOLERANCES:
        yield from in_turns(_measure, _tasks(pattern, dtype))
