"""Public models with dynamic axes, against onnxruntime and through the real builder."""

import numpy as np
import pytest

import tenon
from support import public_models as public
from support.compare import relative_error
from support.onnx_files import onnxruntime_model

pytestmark = pytest.mark.models


def piper_feeds():
    rng, silent = np.random.default_rng(0), np.float32([0, 1, 0])
    return [
        {"input": rng.integers(1, 120, (1, n)), "input_lengths": np.int64([n]), "scales": silent}
        for n in (9, 23)
    ]


def exported(model, dynamo=False):
    name = model.name + "-dynamo" * dynamo
    return pytest.param(lambda: (model.path(dynamo), model.feeds()), id=name)


each_model = pytest.mark.parametrize(
    "source",
    [
        *map(exported, (public.RESNET, public.VIT, public.BERT, public.GPT2_WITH_CACHE)),
        *map(exported, (public.DETR, public.T5, public.WAV2VEC2, public.LLAMA, public.DINOV2)),
        *(exported(m, dynamo=True) for m in (public.RESNET, public.VIT, public.BERT, public.LLAMA)),
        pytest.param(lambda: (public.piper_path(), piper_feeds()), id="piper"),
    ],
)


@each_model
@pytest.mark.parametrize(
    "backend", ["numpy", "trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)]
)
def test_equals_onnxruntime(source, backend):
    path, feeds = source()
    run, reference = tenon.compile(tenon.load(path), backend), onnxruntime_model(path)
    for feed in feeds:
        actual = run(feed)
        for name, expected in reference(feed).items():
            assert actual[name].shape == expected.shape, name
            assert relative_error(actual[name], expected) < 1e-3, name


@each_model
@pytest.mark.builder
def test_builds_with_no_op_on_the_host(source):
    path, feeds = source()
    assert tenon.build(tenon.load(path), examples=feeds).fallback_ops == []
