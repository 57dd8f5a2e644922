"""What a call on GPU arrays costs the host, and whether many calls stay right with flat memory.

Needs a GPU, and torch built for CUDA:  python benchmarks/calls.py [--calls 100000] [--threads 8]
"""

import argparse
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

import tenon
from tenon.runtime.gpu.model import GpuModel
from tenon.runtime.gpu.replay import Replay

WIDTH, MAX_BATCH = 64, 64
BURST, BURSTS = 100, 100
"""A burst is short enough that the driver's queue never fills and makes the host wait."""
ROUNDS = 10
RNG = np.random.default_rng(0)
WEIGHT = RNG.standard_normal((WIDTH, WIDTH), np.float32) / 8


def compiled() -> GpuModel:
    inputs = {"x": ("float32", ["batch", WIDTH])}
    module = tenon.trace(lambda x: {"y": x @ x.builder.constant(WEIGHT) + x}, inputs)
    model = tenon.compile(module, "tensorrt", dims={"batch": (1, 8, MAX_BATCH)})
    assert isinstance(model, GpuModel)
    return model


def host_microseconds(call: Callable[[], object]) -> float:
    bursts = []
    for _ in range(BURSTS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(BURST):
            call()
        bursts.append((time.perf_counter() - start) / BURST)
    return 1e6 * statistics.median(bursts)


def measure_overhead(model: GpuModel) -> None:
    feed = {"x": torch.ones(8, WIDTH, device="cuda")}
    whole = host_microseconds(lambda: model(feed))
    assert model.session is not None
    ((replay,),) = (runner.frequent.values.values() for runner in model.session.runners.values())
    if not isinstance(replay, Replay):
        print(f"a call: {whole:.1f} µs of host time, with no CUDA graph, as the capture failed")
        return
    cuda = model.device.cuda
    stream = cuda.CUstream(model.device.own_stream)
    bare = host_microseconds(lambda: cuda.cuGraphLaunch(replay.graph, stream))
    print(f"a call: {whole:.1f} µs of host time, {whole - bare:.1f} over a bare graph launch")


def count_wrong_calls(model: GpuModel, calls: int, threads: int) -> int:
    x = RNG.standard_normal((2 * MAX_BATCH, WIDTH), np.float32)
    inputs, expected = (torch.tensor(a, device="cuda") for a in (x, x @ WEIGHT + x))
    streams = [torch.cuda.Stream() for _ in range(threads)]

    def work(stream: torch.cuda.Stream, rows: list[list[int]]) -> int:
        with torch.cuda.stream(stream):
            wrong = torch.zeros((), dtype=torch.int64, device="cuda")
            for start, count in rows:
                y = model(x=inputs[start : start + count])["y"]
                wrong += ~((y - expected[start : start + count]).abs() < 1e-4).all()
            return int(wrong)

    wrong = 0
    print(f"{'calls':>8} {'wrong':>6} {'GPU MiB':>8} {'peak host MiB':>14}")
    with ThreadPoolExecutor(threads) as pool:
        for done in range(1, ROUNDS + 1):
            share = calls // ROUNDS // threads
            rows = RNG.integers(1, MAX_BATCH + 1, (threads, share, 2)).tolist()
            wrong += sum(pool.map(work, streams, rows))
            free, total = torch.cuda.mem_get_info()
            host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            print(f"{done * share * threads:8} {wrong:6} {(total - free) >> 20:8} {host:14}")
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--threads", type=int, default=8)
    args = parser.parse_args()
    try:
        model = compiled()
    except tenon.TenonError as error:
        sys.exit(f"error: {error}")
    print(f"{model.device.name}, {model.builder.target}")
    measure_overhead(model)
    return int(count_wrong_calls(model, args.calls, args.threads) > 0)


if __name__ == "__main__":
    sys.exit(main())
