"""Input and weight gradients of public models, against torch.autograd."""

import numpy as np
import pytest

import tenon
from support import public_models
from support.compare import relative_error
from tenon.dialects.functions import entry_function, output_names, returned_values
from tenon.dialects.tenon.unary import ReluOp
from tenon.transforms.grad import select_outputs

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


def with_relus(module):
    """The module, which also gives the result of each ReLU."""
    function = entry_function(module := module.clone())
    outputs = dict(zip(output_names(function), returned_values(function), strict=True))
    relus = (op.result for op in function.body.ops if isinstance(op, ReluOp))
    select_outputs(function, outputs | {f"relu{i}": value for i, value in enumerate(relus)})
    return module


def torch_gradients(module, feed, relus):
    """Where rounding decides the side of a ReLU's kink, PyTorch is made to take Tenon's side.

    One such element moves ResNet's gradient by 1.4e-3, even between PyTorch's own f32 and f64.
    """
    import torch

    def same_side(layer, inputs, output):
        is_on = torch.from_numpy(next(relus) > 0)
        assert (inputs[0][is_on != (output > 0)].abs() < 1e-4).all()
        return inputs[0] * is_on

    for layer in module.modules():
        if isinstance(layer, torch.nn.ReLU):
            layer.register_forward_hook(same_side)
    *inputs, cotangent = map(torch.from_numpy, feed.values())
    leaves = {next(iter(feed)): inputs[0].requires_grad_(), **dict(module.named_parameters())}
    gradients = torch.autograd.grad(
        module(*inputs)[0], leaves.values(), cotangent, allow_unused=True
    )
    return {n: g.numpy() for n, g in zip(leaves, gradients, strict=True) if g is not None}


@pytest.mark.parametrize("backend", ["trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)])
def test_gradients_match_torch(differentiated, backend):
    model, module, feeds = differentiated
    run = tenon.compile(with_relus(module), backend, examples=feeds)
    for feed in feeds:
        actual = run(feed)
        relus = (array for name, array in actual.items() if name.startswith("relu"))
        expected = torch_gradients(model.torch_module(), feed, relus)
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
