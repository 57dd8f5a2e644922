"""Small models that have broken other compilers, on every back end."""

from pathlib import Path

import numpy as np
import onnx.parser
import pytest

import tenon
from support.compare import assert_outputs

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("cases/*/model.onnxtxt"))
BACKENDS = ["numpy", "trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)]

each_case = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def arrays(folder, kind):
    return [dict(np.load(path)) for path in sorted(folder.glob(f"{kind}_*.npz"))]


def model_and_outputs(folder):
    """With the gradients of `loss`, where the case has them."""
    module, outputs = tenon.load(folder / "model.onnxtxt"), arrays(folder, "out")
    if gradients := arrays(folder, "grad"):
        module = tenon.grad(module, wrt=list(gradients[0]), of="loss")
        for wanted, more in zip(outputs, gradients, strict=True):
            wanted.update({f"grad_{name}": array for name, array in more.items()})
    return module, outputs


@each_case
@pytest.mark.parametrize("backend", BACKENDS)
def test_outputs(folder, backend):
    (module, outputs), feeds = model_and_outputs(folder), arrays(folder, "in")
    run = tenon.compile(module, backend, examples=feeds)
    for feed, wanted in zip(feeds, outputs, strict=True):
        assert_outputs(run(feed), wanted)


@each_case
@pytest.mark.builder
def test_builds_with_no_op_on_the_host(folder):
    plan = tenon.build(model_and_outputs(folder)[0], examples=arrays(folder, "in"))
    assert plan.fallback_ops == []
    assert len(plan.engines) <= (2 if "nonzero" in folder.name else 1)


def reshaping(dims, target):
    text = f"""
        <ir_version: 9, opset_import: ["" : 19]>
        model (float{dims} x) => (float[?, ?, ?, ?] y) <int64[4] target = {{{target}}}> {{
            y = Reshape(x, target)
        }}"""
    return tenon.load(onnx.parser.parse_model(text))


@pytest.mark.builder
@pytest.mark.parametrize("backend", BACKENDS[1:])
@pytest.mark.parametrize(
    ("dims", "target"), [("[n, 3, 2, 3]", "-1, 1, 2, 3"), ("[1, n, 2, 3]", "1, -1, 2, 3")]
)
def test_one_engine_serves_a_reshape_that_changes_the_batch(dims, target, backend):
    plan = tenon.build(reshaping(dims, target), dims={"n": (0, 1, 3)})
    assert (len(plan.engines), plan.fallback_ops) == (1, [])
    run = plan.load(backend)
    for n in (1, 1, 0, 2, 3, 0, 1, 3, 2):
        shape = [n if size == "n" else int(size) for size in dims.strip("[]").split(", ")]
        x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
        assert_outputs(run(x=x), {"y": x.reshape(list(map(int, target.split(","))))})
