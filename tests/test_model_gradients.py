"""Input and weight gradients of public models, against torch.autograd."""

import numpy as np
import pytest

import tenon
from support import public_models
from support.compare import relative_error

pytestmark = pytest.mark.models

MODELS = [public_models.VIT, public_models.GPT2, public_models.RESNET]


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: model.name)
def differentiated(request):
    """The model, its module with all gradients, and feeds with a cotangent."""
    model = request.param
    module = tenon.load(model.path())
    forward, feeds = tenon.compile(module, "numpy"), model.feeds()
    for feed in feeds:
        feed["grad_logits"] = public_models.noise(*forward(feed)["logits"].shape)
    return model, tenon.grad(module, [next(iter(feeds[0])), "*"], of="logits"), feeds


def torch_gradients(module, feed):
    import torch

    *inputs, cotangent = map(torch.from_numpy, feed.values())
    leaves = {next(iter(feed)): inputs[0].requires_grad_(), **dict(module.named_parameters())}
    gradients = torch.autograd.grad(
        module(*inputs)[0], leaves.values(), cotangent, allow_unused=True
    )
    return {n: g.numpy() for n, g in zip(leaves, gradients, strict=True) if g is not None}


@pytest.mark.parametrize("backend", ["trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)])
def test_gradients_match_torch(differentiated, backend):
    model, module, feeds = differentiated
    run, reference = tenon.compile(module, backend, examples=feeds), model.torch_module()
    for feed in feeds:
        actual, expected = run(feed), torch_gradients(reference, feed)
        # Softmax ignores the bias of its keys, so that gradient is rounding noise on both sides.
        noise = 1e-6 * np.median([np.linalg.norm(gradient) for gradient in expected.values()])
        errors = {
            name: relative_error(actual[f"grad_{name}"], gradient)
            for name, gradient in expected.items()
            if np.linalg.norm(gradient) > noise
        }
        print(f"{model.name}: {len(errors)} gradients, the worst off by {max(errors.values()):.1e}")
        assert {name: error for name, error in errors.items() if not error < 1e-3} == {}


@pytest.mark.builder
def test_builds_with_no_op_on_the_host(differentiated):
    _, module, feeds = differentiated
    plan = tenon.build(module, examples=feeds)
    assert (len(plan.engines), plan.fallback_ops) == (1, [])
