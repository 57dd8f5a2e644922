"""ResNet-50's gradients against PyTorch's, and the Grad-CAM example."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import tenon
from support.compare import relative_error, with_cotangent
from support.public_models import RESNET

pytestmark = pytest.mark.models


@pytest.mark.builder
def test_gradients_of_the_input_and_every_weight():
    torch = pytest.importorskip("torch")
    reference = RESNET.torch_module().double()
    weights = dict(reference.named_parameters())
    module = tenon.grad(tenon.load(RESNET.path()), wrt=["pixel_values", *weights], of="logits")
    simulated, feeds = tenon.compile(module, "trt-sim"), []
    for feed in RESNET.feeds():
        pixels = torch.tensor(feed["pixel_values"], dtype=torch.float64, requires_grad=True)
        (logits,) = reference(pixels)
        feeds.append(feed := with_cotangent(feed, "logits", logits.detach().float().numpy()))
        sources = {"pixel_values": pixels, **weights}
        expected = torch.autograd.grad(logits, sources.values(), torch.tensor(feed["grad_logits"]))
        actual = simulated(feed)
        errors = {
            name: relative_error(actual[f"grad_{name}"], gradient.numpy())
            for name, gradient in zip(sources, expected, strict=True)
        }
        assert max(errors.values()) < 1e-3, max(errors, key=errors.get)
    assert tenon.build(module, examples=feeds).fallback_ops == []


def test_grad_cam_finds_the_cat_and_the_coffee(tmp_path):
    script = Path(__file__).parents[1] / "examples" / "grad_cam.py"
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    peaks = {name: int(x) for name, x in re.findall(r"(\w+): .* x=(\d+)", printed)}
    assert peaks["tabby"] < Image.open(tmp_path / "grad_cam.png").width / 2 < peaks["espresso"]
