"""What the benchmarks share."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    subject: str
    unit: str
    ours: float
    peer: str
    theirs: float
    target: float
    """The least `advantage` that meets the goal."""

    @property
    def advantage(self):
        return self.theirs / self.ours


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def least_seconds(function, repeats=3):
    """CPU time, summed over threads."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)
