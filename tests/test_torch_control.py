"""Recurrent modules and scripted control flow, as PyTorch's exporters write them."""

from pathlib import Path

import pytest

import tenon
from support.compare import assert_outputs
from support.public_models import noise

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.models, pytest.mark.builder]

SCRIPTED = Path(__file__).parent / "scripted"
"""Modules below as PyTorch 2.13 exported them by `torch.jit.script`, which is gone since."""


class Recurrent(torch.nn.Module):
    def __init__(self, kind, **options):
        super().__init__()
        self.cell = kind(4, 3, **options)

    def forward(self, x):
        return self.cell(x)[0]


class StackedSteps(torch.nn.Module):
    def forward(self, x):
        hidden, steps = torch.zeros_like(x[0]), []
        for i in range(x.size(0)):
            hidden = torch.tanh(hidden + x[i])
            steps.append(hidden)
        return torch.stack(steps)


class BranchInALoop(torch.nn.Module):
    def forward(self, x):
        total = x[0]
        for i in range(x.size(0)):
            total = total * x[i] if bool(x[i].sum() > 0) else total + 1
        return total


class WritesRows(torch.nn.Module):
    def forward(self, x):
        y = torch.zeros_like(x)
        for i in range(x.size(0)):
            y[i] = x[i] * x[i - 1]
        return y


class UntilSmall(torch.nn.Module):
    def forward(self, x):
        while bool((x * x).sum() > 1):
            x = torch.sin(x) * 0.7
        return x


class Cond(torch.nn.Module):
    def forward(self, x):
        return torch.cond(x.sum() > 0, torch.sin, torch.exp, (x,))


MODULES = {
    "lstm": lambda: Recurrent(torch.nn.LSTM, num_layers=2, bidirectional=True, batch_first=True),
    "gru": lambda: Recurrent(torch.nn.GRU, bidirectional=True),
    "rnn": lambda: Recurrent(torch.nn.RNN, nonlinearity="relu"),
    "stacked_steps": StackedSteps,
    "branch_in_a_loop": BranchInALoop,
    "writes_rows": WritesRows,
    "until_small": UntilSmall,
    "cond": Cond,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MODULES)
def test_values_and_gradients(name, tmp_path):
    torch.manual_seed(0)
    model, axes = MODULES[name]().eval(), {0: "n", 1: "m"}
    inputs = [torch.from_numpy(noise(*dims, 4)).requires_grad_() for dims in [(3, 2), (5, 4)]]
    dynamo = name == "cond"
    options = {"dynamic_shapes": (axes,)} if dynamo else {"dynamic_axes": {"x": axes}}
    names = {"input_names": ["x"], "output_names": ["y"]}
    if not (path := SCRIPTED / f"{name}.onnxtxt").exists():
        path = tmp_path / "model.onnx"
        torch.onnx.export(model, (inputs[0].detach(),), path, dynamo=dynamo, **names, **options)
    module = tenon.grad(tenon.load(path), wrt=["x"], of="y")
    runs, feeds = [tenon.compile(module, backend) for backend in ("numpy", "trt-sim")], []
    for x in inputs:
        y = model(x)
        (gradient,) = torch.autograd.grad(y, x, y.detach())
        feeds.append({"x": x.detach().numpy(), "grad_y": y.detach().numpy()})
        for run in runs:
            assert_outputs(run(feeds[-1]), {"y": y.detach(), "grad_x": gradient})
    assert not tenon.build(module, examples=feeds).fallback_ops
