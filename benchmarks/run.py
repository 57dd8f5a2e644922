"""Runs Tenon and its peers side by side, and writes the tables and charts of docs/benchmarks.md.

uv run --group benchmarks benchmarks/run.py [host] [scaling] [gpu] [agree] [--only REGEX]
"""

import argparse
import platform
import re
import statistics
from importlib.metadata import packages_distributions, version
from itertools import groupby
from pathlib import Path

from tenon.lowering.tensorrt_api import installed_package, tensorrt
from tenon.runtime.backends import gpu_problem

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def host_rows(pattern):
    import host

    return (
        row for name, rows in host.MEASURES.items() if re.search(pattern, name) for row in rows()
    )


def scaling_rows(pattern):
    import scaling

    return scaling.rows(pattern)


def gpu_rows(pattern):
    import latency

    return latency.rows(pattern)


PARTS = {"host": host_rows, "scaling": scaling_rows, "gpu": gpu_rows}


def machine(part):
    if part == "gpu":
        import torch

        hardware, peers = torch.cuda.get_device_name(), ("torch", "jax")
    else:
        hardware = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
        peers = ("numpy", "onnxruntime", "onnxsim") if part == "host" else ("numpy", "xdsl")
    names = [f"{name} {version(packages_distributions()[name][0])}" for name in peers]
    names += [f"{installed_package()} {tensorrt().__version__}"]
    return f"Measured on {hardware}, with Python {platform.python_version()}, {', '.join(names)}."


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table_line(row):
    verdict = "met" if row.advantage >= row.target else "**missed**"
    return (
        f"| {row.measure} | {row.subject} | {_number(row.ours)} {row.unit} "
        f"| {row.peer}: {_number(row.theirs)} {row.unit} | {row.advantage:.2f}x "
        f"| {row.target}x, {verdict} |"
    )


def table(rows):
    yield "| measure | on | Tenon | beside | advantage | target |"
    yield "| --- | --- | --- | --- | --- | --- |"
    yield from map(table_line, rows)
    for measure, group in groupby(rows, lambda row: row.measure):
        if measure.endswith("latency") or measure.startswith("first"):
            advantages = [row.advantage for row in group]
            mean, least = statistics.geometric_mean(advantages), min(advantages)
            yield f"| {measure} | geometric mean, and worst | | | {mean:.2f}x, {least:.2f}x | |"


def draw(rows, path):
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tenon", "font.size": 9})
    axes = (figure := Figure(figsize=(9, 1 + 0.25 * len(rows)), layout="constrained")).subplots()
    labels = [f"{row.measure}: {row.subject}".replace("`", "") for row in rows]
    colours = ["#2563eb" if row.advantage >= row.target else "#ea580c" for row in rows]
    axes.barh(labels, [row.advantage - 1 for row in rows], left=1, color=colours)
    axes.plot([row.target for row in rows], labels, "k|", markersize=12, label="target")
    axes.set(xscale="log", xlabel="Tenon's advantage", ylim=(len(rows) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.legend()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def publish(part, rows):
    measures = [row.measure for row in rows]
    rows.sort(key=lambda row: measures.index(row.measure))
    draw(rows, chart := PAGE.with_name(f"benchmarks-{part}.svg"))
    lines = [machine(part), "", *table(rows), "", f"![The table as a chart]({chart.name})"]
    before, _, rest = PAGE.read_text().partition(start := f"<!-- {part} -->\n")
    _, end, after = rest.partition(f"<!-- /{part} -->")
    PAGE.write_text(before + start + "\n".join([*lines, ""]) + end + after)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help="by default all that can run here")
    parser.add_argument("--only", default="", help="run what matches, and leave the docs alone")
    args = parser.parse_args()
    for part in args.parts or ["host", "scaling", *["gpu"] * (gpu_problem() is None)]:
        if part == "agree":
            import latency

            latency.check_agreement(args.only)
            continue
        if part not in PARTS or (part == "gpu" and gpu_problem()):
            parser.error(gpu_problem() if part == "gpu" else f"no part is named {part!r}")
        rows = []
        for row in PARTS[part](args.only):
            print(table_line(row), flush=True)
            rows.append(row)
        if not args.only:
            publish(part, rows)


if __name__ == "__main__":
    main()
