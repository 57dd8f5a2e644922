"""What the benchmarks share."""

import multiprocessing
import signal
import statistics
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


def in_reference_loops(function, *arguments):
    """The function's result, and how often a fixed loop could have run in its CPU time.

    A core of a shared machine can lose half its speed for seconds on end, so the loop is timed
    throughout. For the main thread only.
    """
    speeds = []

    def sample(*_):
        start = time.thread_time()
        for number in range(2000):
            {number: str(number)}.get(number)
        speeds.append(1 / (time.thread_time() - start))

    signal.signal(signal.SIGALRM, sample)
    sample()
    start = time.thread_time()
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        result = function(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return result, (time.thread_time() - start) * statistics.fmean(speeds)


def in_turns(generator, tasks):
    """Runs `generator(*task)` for each task, each in a process of its own.

    All run at once up to their first `yield`. Then each has the machine to itself, and what it
    yields from there on is passed on. If any process fails, that is an error at the end.
    """
    context, pipes, processes = multiprocessing.get_context("spawn"), [], {}
    for task in tasks:
        pipe, far_end = context.Pipe()
        processes[task] = context.Process(target=_take_turn, args=(far_end, generator, task))
        processes[task].start()
        far_end.close()
        pipes.append(pipe)
    ready = [pipe for pipe in pipes if _received(pipe) is not None]
    for pipe in ready:
        pipe.send("go")
        while (result := _received(pipe)) is not None:
            yield result
    for process in processes.values():
        process.join()
    if failed := [task for task, process in processes.items() if process.exitcode]:
        raise RuntimeError(f"these tasks failed: {failed}")


def _take_turn(pipe, generator, task):
    next(results := generator(*task))
    pipe.send("ready")
    pipe.recv()
    for result in results:
        pipe.send(result)


def _received(pipe):
    """None once the process has ended, for whatever reason."""
    try:
        return pipe.recv()
    except EOFError:
        return None
