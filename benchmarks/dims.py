"""Tenon's dims beside sympy: CPU time to import, and for each kind of shape arithmetic.

uv run --with sympy python benchmarks/dims.py
"""

import subprocess
import sys
import time
from collections.abc import Callable

import sympy

from tenon.dialects import dims

REPEATS = 200


def import_milliseconds(module: str) -> float:
    code = f"from time import process_time as now; t = now(); import {module}; print(now() - t)"
    return 1e3 * min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))


def microseconds(operation: Callable[[int], object]) -> float:
    """Each call gets another number, so that no cache answers it."""
    start = time.process_time()
    for number in range(3, 3 + REPEATS):
        operation(number)
    return 1e6 * (time.process_time() - start) / REPEATS


def main() -> None:
    a, b = sympy.symbols("a b", integer=True, nonnegative=True)
    n, m = dims.symbol("a"), dims.symbol("b")
    operations = {
        "expand": (lambda k: sympy.expand((a + k) * b * 12), lambda k: (n + k) * m * 12),
        "divide": (
            lambda k: sympy.floor(a * b * 12 * k / (b * k)),
            lambda k: dims.floor_div(n * m * 12 * k, m * k),
        ),
        "convolution": (
            lambda k: sympy.floor((a + 2 * k - 3) / 2) + 1,
            lambda k: dims.floor_div(n + 2 * k - 3, 2) + 1,
        ),
        "min": (lambda k: sympy.Min(a, k), lambda k: dims.minimum(n, k)),
    }
    theirs, ours = map(import_milliseconds, ("sympy", "tenon.dialects.dims"))
    print(f"import: sympy {theirs:.0f} ms, Tenon {ours:.0f} ms")
    for name, pair in operations.items():
        theirs, ours = map(microseconds, pair)
        print(f"{name}: sympy {theirs:.0f} µs, Tenon {ours:.0f} µs")


if __name__ == "__main__":
    main()
