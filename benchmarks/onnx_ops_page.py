"""Writes docs/onnx-ops.md from the table of converters and a run of ONNX's node cases."""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import onnx
from node_cases import by_reason

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

import tenon  # noqa: E402
from support.node_suite import model_and_feed, node_cases, run_case  # noqa: E402
from tenon.formats.onnx_import.node import conversions  # noqa: E402
from tenon.formats.onnx_import.schemas import domain_of, has_body  # noqa: E402
from tenon.lowering.tensorrt_api import tensorrt  # noqa: E402

HEADER = """# ONNX ops

`uv run python benchmarks/onnx_ops_page.py` writes this page, in about ten minutes and with no GPU.
It runs the {total:,} node cases of onnx {onnx}, and builds with {package} {tensorrt}.
[ONNX import](onnx.md) says how models are read.

| Outcome | `numpy` | TensorRT | Meaning |
| --- | --- | --- | --- |
{counts}

For TensorRT, a case runs on `trt-sim` and is built by the real builder; no engine is run.
Its int64 inputs of rank 0 or 1, after the first, are given as initializers.

## Each op

- **Imports**: by a converter of Tenon's, or by the function body with which ONNX defines the op.
- **Differentiates**: `tenon.grad` gave a gradient other than 0 for an input of one of its cases.
  A dash says only that no case showed one: the op is a step function, or has no case on floats.
- **`numpy`**, **TensorRT**: how many of the cases that hold just this op are right.

| Op | Imports | Differentiates | `numpy` | TensorRT |
| --- | --- | --- | --- | --- |
{ops}

Tenon lacks these ops: {lacking}.

## Cases that are not right on `numpy`

{on_numpy}

## Cases that are right on `numpy`, but not wholly on TensorRT

{on_tensorrt}
"""
MEANINGS = {
    "right": "within the case's own tolerance; for TensorRT, also with no op on the host",
    "host": "right, but with an op on the host",
    "refused": "a `TenonError`",
    "inexact": "outside the tolerance by rounding alone",
    "random": "the case expects one particular random sample",
    "wrong": "any other result",
    "crash": "any other exception",
}


def differentiates(case):
    """Whether a float output has a gradient other than 0 with respect to the float inputs."""
    try:
        model, feed = model_and_feed(case, case.data_sets[0][0], freeze_sizes=True)
        module = tenon.load(model)
        outputs = tenon.compile(module, "numpy")(feed)
    except tenon.TenonError:
        return False
    wrt, results = (
        [name for name, array in arrays.items() if np.asarray(array).dtype.kind == "f"]
        for arrays in (feed, outputs)
    )
    if not wrt or not results:
        return False
    result = outputs[of := results[0]]
    if result.ndim:
        feed[f"grad_{of}"] = np.random.default_rng(0).random(result.shape).astype(result.dtype)
    try:
        gradients = tenon.compile(tenon.grad(module, wrt=wrt, of=of), "numpy")(feed)
    except tenon.TenonError:
        return False
    return any(np.nan_to_num(gradients[f"grad_{name}"]).any() for name in wrt)


def op_rows(cases, outcomes):
    ways = {
        (s.domain, s.name): "body" if has_body(s) else None for s in onnx.defs.get_all_schemas()
    }
    ways |= dict.fromkeys(conversions(), "converter")
    names_by_op = defaultdict(list)
    for name, case in cases.items():
        if len(nodes := case.model.graph.node) == 1 and "_expanded" not in name:
            names_by_op[domain_of(nodes[0]), nodes[0].op_type].append(name)
    rows, lacking = [], []
    for op, way in sorted(ways.items()):
        label, names = ".".join(filter(None, op)), names_by_op[op]
        if way is None:
            lacking.append(label)
            continue
        has_gradient = any(differentiates(cases[name]) for name in names)
        shares = (
            f"{sum(by_name[name].kind == 'right' for name in names)}/{len(names)}" if names else "-"
            for by_name in outcomes
        )
        rows.append(row(label, way, "yes" if has_gradient else "-", *shares))
    return "\n".join(rows), ", ".join(lacking)


def reasons(outcomes):
    rows = [
        row(kind, len(names), reason.replace("|", "\\|"), f"`{names[0]}`")
        for (kind, reason), names in by_reason(outcomes)
    ]
    return "\n".join([row("Outcome", "Cases", "Reason", "Such as"), row(*["---"] * 4), *rows])


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def main():
    cases = node_cases()
    on_numpy, built = outcomes = [
        {name: run_case(case, target) for name, case in cases.items()}
        for target in ("numpy", "built")
    ]
    tallies = [Counter(outcome.kind for outcome in by_name.values()) for by_name in outcomes]
    counts = (
        row(kind, *(f"{t[kind]:,}" for t in tallies), text) for kind, text in MEANINGS.items()
    )
    ops, lacking = op_rows(cases, outcomes)
    page = HEADER.format(
        total=len(cases),
        onnx=onnx.__version__,
        package=tensorrt().__name__,
        tensorrt=tensorrt().__version__,
        counts="\n".join(counts),
        ops=ops,
        lacking=lacking,
        on_numpy=reasons(on_numpy),
        on_tensorrt=reasons({n: o for n, o in built.items() if on_numpy[n].kind == "right"}),
    )
    (ROOT / "docs" / "onnx-ops.md").write_text(page)


if __name__ == "__main__":
    main()
