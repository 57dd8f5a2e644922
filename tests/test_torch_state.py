"""`tenon.torch` on modules that hold, share and overwrite tensors, against PyTorch itself."""

import numpy as np
import pytest

import tenon

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
nn = torch.nn

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


class Holder(nn.Module):
    def __init__(self, function, make_held=lambda self: None):
        super().__init__()
        self.function, self.layer = function, nn.Linear(4, 4)
        self.register_buffer("total", torch.zeros(4))
        self.held = make_held(self)

    def forward(self, x):
        return self.function(self, x)


def cached(self, x):
    if self.held is None:
        self.held = torch.arange(4.0)
    return self.layer(x) + self.held


def cached_by_key(self, x):
    return self.layer(x) + self.held.setdefault("table", torch.arange(4.0))


def left_for_others(self, x):
    self.held = self.layer(x)
    return self.held * 2


def counted_in_place(self, x):
    self.held += 1
    return self.layer(x) * self.held


def data_assigned(self, x):
    self.total.data = self.total + 1
    self.layer.weight.data = self.layer.weight.data * 0.5
    return self.layer(x) + self.total


def data_clamped(self, x):
    self.layer.weight.data.clamp_(-0.1, 0.1)
    return self.layer(x)


def view_written_without_gradient(self, x):
    with torch.no_grad():
        self.layer.bias[1:].mul_(0.5)
    return self.layer(x)


def masked_then_overwritten(self, x):
    y = self.layer(x)
    y.data[:, :2] = -torch.inf
    y.data[:, 1] = 0
    return y.softmax(-1)


def written_after_detaching(self, x):
    detached = (y := self.layer(x)).detach()
    y.add_(1)
    nn.functional.relu(y.data[0], inplace=True)
    return y * detached


def attends_with_a_learned_bias(self, x):
    heads = (self.layer(x)[:, None] * torch.arange(3.0)[:, None]).view(-1, 3, 2, 2).transpose(1, 2)
    mixed = nn.functional.scaled_dot_product_attention(heads, heads, heads, self.held)
    return mixed.transpose(1, 2).reshape(-1, 3, 4)


def twice(part):
    return nn.Sequential(part, nn.Linear(4, 4), part)


MODULES = {
    "a layer used twice": lambda: twice(nn.Linear(4, 4)),
    "a batch norm used twice": lambda: twice(nn.BatchNorm1d(4)),
    "spectral norm": lambda: nn.utils.spectral_norm(nn.Linear(4, 4)),
    "a cache": lambda: Holder(cached),
    "a cache in a dict": lambda: Holder(cached_by_key, lambda self: {}),
    "a value left for others": lambda: Holder(left_for_others),
    "a plain tensor written to": lambda: Holder(counted_in_place, lambda self: torch.zeros(4)),
    "a parameter in a list too": lambda: Holder(
        lambda self, x: self.layer(x) @ self.held[0], lambda self: [self.layer.weight]
    ),
    "a NumPy constant": lambda: Holder(lambda self, x: x + torch.from_numpy(np.ones(4, "f"))),
    "sizes in a tensor": lambda: Holder(
        lambda self, x: x.split(self.held.tolist(), 1)[1], lambda self: torch.tensor([1, 3])
    ),
    "data assigned": lambda: Holder(data_assigned),
    "data clamped": lambda: Holder(data_clamped),
    "a view written without gradient": lambda: Holder(view_written_without_gradient),
    "masked, then overwritten": lambda: Holder(masked_then_overwritten),
    "written after detaching": lambda: Holder(written_after_detaching),
    "detached in place": lambda: Holder(lambda self, x: self.layer(x).detach_() * x),
    "max_norm": lambda: Holder(
        lambda self, x: self.held(torch.tensor([0, 2, 0])) * x,
        lambda self: nn.Embedding(3, 4, max_norm=1.0),
    ),
    "a learned attention bias": lambda: Holder(
        attends_with_a_learned_bias, lambda self: nn.Parameter(torch.randn(1, 2, 3, 3))
    ),
}


def compiled(module):
    return tenon.torch.compile(module, torch.ones(3, 4), backend="numpy")


def outcome(function, x, variables):
    y = function(x := x.clone().requires_grad_())
    return y, torch.autograd.grad(y.square().sum(), [x, *variables], materialize_grads=True)


@pytest.mark.parametrize("make", MODULES.values(), ids=MODULES)
def test_calls_match_pytorch_and_leave_a_module_that_runs_without_tenon(make):
    module, reference = (torch.manual_seed(0) and make() for _ in range(2))
    ours = compiled(module)
    for function, x in zip((ours, ours, module), torch.randn(3, 3, 4), strict=True):
        torch.testing.assert_close(
            (outcome(function, x, module.parameters()), module.state_dict()),
            (outcome(reference, x, reference.parameters()), reference.state_dict()),
            rtol=1e-4,
            atol=1e-4,
        )


def test_a_layer_in_a_plain_list_is_trained():
    module = Holder(lambda self, x: self.held[0](x), lambda self: [nn.Linear(4, 4)])
    ours, x, variables = compiled(module), torch.randn(3, 4), [*module.held[0].parameters()]
    variables[0].data += 1
    torch.testing.assert_close(outcome(ours, x, variables), outcome(module, x, variables))


@pytest.mark.parametrize(
    "values", [(2.0, 3.0), ([2.0], [3.0], [1.0, 2.0, 3.0, 4.0], 5.0)], ids=["numbers", "tensors"]
)
def test_a_new_value_of_an_attribute_counts(values):
    first, *later = (torch.tensor(v) if isinstance(v, list) else v for v in values)
    ours = compiled(Holder(lambda self, x: x * self.held, lambda self: first))
    for value in later:
        ours.module.held, x = value, torch.randn(3, 4)
        torch.testing.assert_close(ours(x), x * value)


def accumulated(self, x):
    self.held = x if self.held is None else self.held + x
    return self.held


@pytest.mark.parametrize("start", [None, torch.zeros(4)])
def test_state_in_a_plain_attribute_is_refused_and_left_as_it_was(start):
    module = Holder(accumulated, lambda self: start)
    with pytest.raises(tenon.TenonError, match="the attribute 'held' carries a tensor"):
        compiled(module)
    assert module.held is start


def hooked(self, x):
    (y := self.layer(x)).register_hook(torch.neg)
    return y


@pytest.mark.parametrize("on_module", [False, True])
def test_a_backward_hook_is_refused(on_module):
    module = nn.Linear(4, 4) if on_module else Holder(hooked)
    if on_module:
        module.register_backward_hook(lambda *arguments: None)
    y = compiled(module)(torch.ones(3, 4))
    with pytest.raises(tenon.TenonError, match="cannot run the custom backward hook"):
        y.sum().backward()


def test_a_gradient_inside_forward_is_refused():
    with pytest.raises(tenon.TenonError, match="a forward pass cannot take a gradient"):
        compiled(Holder(lambda self, x: torch.autograd.grad(self.layer(x).sum(), x)))


def test_lazy_parameters_are_refused():
    with pytest.raises(tenon.TenonError, match="lazy parameters; call it once"):
        compiled(nn.LazyLinear(4))
