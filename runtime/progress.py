"""Runs a build so that it shows its progress, and so that Ctrl-C stops it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from typing import Any, TypeVar

from tqdm import tqdm

from tenon.lowering.tensorrt_api import tensorrt

T = TypeVar("T")

_QUIET_SECONDS, _REFRESH_SECONDS = 2.0, 0.2
_BAR = "building: {percentage:3.0f}%|{bar}| {elapsed}"


def monitored(build: Callable[[Any], T], show: bool) -> T:
    """Calls `build` with an IProgressMonitor.

    It gets a thread of its own: TensorRT would swallow a KeyboardInterrupt in its callbacks.
    """
    monitor, thread = _new_monitor(), ThreadPoolExecutor(1)
    # Even a hidden bar would start a thread and a process that outlive the build.
    with _new_bar() if show else nullcontext() as bar:
        try:
            result = thread.submit(build, monitor)
            while wait([result], _REFRESH_SECONDS).not_done:
                if bar is not None:
                    bar.update(monitor.fraction() - bar.n)
        finally:
            # After an interrupt, the build ends by itself at TensorRT's next step.
            monitor.is_wanted = False
            thread.shutdown(wait=False)
    return result.result()


def _new_bar() -> "tqdm[Any]":
    """It shows only if stderr is a terminal."""
    return tqdm(
        total=1.0, bar_format=_BAR, delay=_QUIET_SECONDS, leave=False, miniters=0, disable=None
    )


def _new_monitor() -> Any:
    base = tensorrt().IProgressMonitor

    class Monitor(base):  # type: ignore[misc, valid-type]
        def __init__(self) -> None:
            base.__init__(self)
            self.is_wanted = True
            self._phases: dict[str, tuple[int, int]] = {}
            """The steps done and to do in each open phase, the outermost first."""

        def phase_start(self, name: str, parent: str | None, steps: int) -> None:
            self._phases[name] = 0, steps

        def step_complete(self, name: str, step: int) -> bool:
            if phase := self._phases.get(name):
                self._phases[name] = step + 1, phase[1]
            return self.is_wanted

        def phase_finish(self, name: str) -> None:
            self._phases.pop(name, None)

        def fraction(self) -> float:
            fraction = 0.0
            for done, steps in reversed(list(self._phases.values())):
                fraction = min((done + fraction) / max(steps, 1), 1.0)
            return fraction

    return Monitor()
