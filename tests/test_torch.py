"""`tenon.torch` against PyTorch itself."""

import copy
import re

import pytest

import tenon

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
nn = torch.nn

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Formula(nn.Module):
    """`function(self, ...)`, with a layer that it may use and a parameter that it does not."""

    def __init__(self, function):
        super().__init__()
        self.function, self.layer = function, nn.Linear(4, 4)
        self.unused = nn.Parameter(torch.ones(2))

    def forward(self, *args, **kwargs):
        return self.function(self, *args, **kwargs)


def gradients(module, x):
    y = module(x := x.clone().requires_grad_())
    return y, torch.autograd.grad(y.sin().sum(), [x, *module.parameters()], allow_unused=True)


def assert_same(compiled, *inputs):
    for x in inputs:
        torch.testing.assert_close(gradients(compiled, x), gradients(compiled.module, x))


@pytest.mark.parametrize("backend", ["trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)])
def test_training_matches_pytorch(backend):
    device = "cuda" if backend == "tensorrt" and torch.cuda.is_available() else "cpu"
    layers = nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.ReLU(), nn.Flatten(), nn.Linear(12, 2)
    reference = nn.Sequential(*layers).to(device)
    batches = [torch.randn(size, 2, 4, 4, device=device) for size in (4, 7, 2)]
    compiled = tenon.torch.compile(copy.deepcopy(reference), batches[0], backend=backend)
    with torch.backends.cudnn.flags(enabled=False):
        for module in (reference, compiled):
            optimizer = torch.optim.SGD(module.parameters(), lr=0.1, momentum=0.9)
            for x in batches:
                optimizer.zero_grad()
                module(x).square().mean().backward()
                optimizer.step()
        torch.testing.assert_close(compiled.module.state_dict(), reference.state_dict())
        torch.testing.assert_close(compiled.eval()(batches[1]), reference.eval()(batches[1]))


def test_one_trace_serves_every_batch_and_other_axes_follow(monkeypatch):
    module = Formula(lambda self, x: self.layer(x).softmax(1))
    compiled = tenon.torch.compile(module, torch.ones(2, 3, 4), backend="numpy")
    assert_same(compiled, torch.randn(2, 5, 4))
    monkeypatch.delattr(torch.export, "export")
    assert_same(compiled, torch.randn(9, 3, 4), torch.randn(3, 8, 4))


def test_python_branches_on_sizes_are_traced_again():
    module = Formula(lambda self, x: self.layer(x) if x.shape[0] % 2 else x.exp())
    compiled = tenon.torch.compile(module, torch.ones(2, 4), backend="numpy")
    assert_same(compiled, *(torch.randn(size, 4) for size in (4, 3, 1)))


def test_nested_arguments_and_results():
    def function(self, pair, *, scale):
        return {
            "sum": (self.layer(pair[0]) + pair[1]) * scale,
            "best": (pair[0].argmax(1), None),
            "same": [pair[1], pair[1]],
        }

    module, x = Formula(function), torch.randn(3, 4)
    compiled = tenon.torch.compile(module, ([x, x],), {"scale": 2}, backend="numpy")
    for scale in (2, 3):
        torch.testing.assert_close(compiled([x, -x], scale=scale), module([x, -x], scale=scale))
    with pytest.raises(tenon.TenonError, match=r"tensors or plain values, .* not ndarray"):
        compiled([x, x.numpy()], scale=2)
    assert torch.equal(copy.deepcopy(compiled).module.layer.bias, module.layer.bias)


def test_detach_and_no_grad_stop_gradients():
    def function(self, x):
        with torch.no_grad():
            teacher = self.layer(x).tanh()
        return self.layer(x) * teacher + x.detach() * x + x.data**2

    assert_same(
        tenon.torch.compile(Formula(function), torch.ones(2, 4), backend="numpy"), torch.randn(3, 4)
    )


def test_padding_rows_and_instance_statistics():
    layers = nn.Embedding(5, 4, padding_idx=1), nn.InstanceNorm1d(3, track_running_stats=True)
    reference, ids = nn.Sequential(*layers), torch.tensor([[0, 1, 4], [1, 2, 2]])
    compiled = tenon.torch.compile(copy.deepcopy(reference), ids, backend="numpy")
    for module in (reference, compiled):
        module(ids).exp().sum().backward()
    torch.testing.assert_close(compiled.module.state_dict(), reference.state_dict())
    torch.testing.assert_close(compiled.module[0].weight.grad, reference[0].weight.grad)


def test_dropout_uses_one_mask_both_ways():
    x = torch.ones(50, 4, requires_grad=True)
    compiled = tenon.torch.compile(nn.Dropout(0.5), x, backend="numpy")
    (y := compiled(x)).sum().backward()
    assert set(y.unique().tolist()) == {0, 2}
    assert torch.equal(x.grad, y)
    assert not torch.equal(compiled(x), y)


def test_a_loss_on_forces_has_parameter_gradients():
    def of_forces(module, x):
        (forces,) = torch.autograd.grad(module(x).sum(), x, create_graph=True)
        return torch.autograd.grad(forces.square().sum(), module.parameters(), allow_unused=True)

    module, x = Formula(lambda self, x: self.layer(x).tanh()), torch.randn(3, 4, requires_grad=True)
    compiled = tenon.torch.compile(module, x, backend="numpy")
    torch.testing.assert_close(of_forces(compiled, x), of_forces(module, x))


def test_a_custom_backward_is_refused():
    class Reverse(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x * 1)
        backward = staticmethod(lambda ctx, cotangent: -cotangent)

    x = torch.ones(2, 4, requires_grad=True)
    y = tenon.torch.compile(Formula(lambda self, x: Reverse.apply(x)), x, backend="numpy")(x)
    assert torch.equal(y, x)
    with pytest.raises(tenon.TenonError, match="cannot run the custom ReverseBackward"):
        y.sum().backward()


def test_what_pytorch_cannot_export_is_one_line_that_names_the_place(capfd):
    def by_sign(self, x):
        return x if x.sum() > 0 else -x

    place = re.escape(f"{__file__}:{by_sign.__code__.co_firstlineno + 1}")
    with pytest.raises(tenon.TenonError, match=f"^PyTorch cannot export Formula at {place}: .*$"):
        tenon.torch.compile(Formula(by_sign), torch.ones(2, 4))
    assert "def forward" not in capfd.readouterr().err


CLASSES = [3, -100, 0]
MISTRANSLATED = {
    "a mean scattered in place": lambda y, x: y.clone().scatter_reduce_(
        1, (x > 0).long(), x, "mean", include_self=False
    ),
    "a mean beside a sum": lambda y, x: y.scatter_reduce(
        1, (x > 0).long(), x, "mean"
    ).scatter_reduce(1, (y > 0).long(), x, "sum"),
    "a norm that keeps all axes": lambda y, x: (
        torch.linalg.norm(y, keepdim=True) * torch.norm(x, keepdim=True)[0, 0]
    ),
    "a squeeze of longer axes": lambda y, x: (y * x).squeeze(-1)[:, None].squeeze((1, 2)),
    "a squeeze of a scalar": lambda y, x: (y * x).sum().squeeze(0),
    "label smoothing": lambda y, x: nn.functional.cross_entropy(
        y, torch.tensor(CLASSES), label_smoothing=0.2
    ),
    "soft targets": lambda y, x: nn.functional.cross_entropy(y, x.softmax(1)),
    "smoothing with class weights": lambda y, x: nn.functional.cross_entropy(
        y, torch.tensor(CLASSES), torch.arange(1.0, 5), label_smoothing=0.1
    ),
}


@pytest.mark.parametrize("function", MISTRANSLATED.values(), ids=MISTRANSLATED)
def test_what_the_exporter_would_mistranslate(function):
    module, x = Formula(lambda self, x: function(self.layer(x), x)), torch.randn(3, 4)
    assert_same(tenon.torch.compile(module, x, backend="numpy"), x)


def test_a_normal_sample_passes_no_gradient():
    module, x = Formula(lambda self, x: x + torch.normal(x, x.exp())), torch.randn(3, 4)
    y = tenon.torch.compile(module, x, backend="numpy")(x.requires_grad_())
    assert torch.equal(*torch.autograd.grad(y.sum(), x), torch.ones(3, 4))


def test_the_weights_of_a_loss_may_be_inputs():
    def loss(self, x, weights):
        return nn.functional.binary_cross_entropy_with_logits(self.layer(x), x.sigmoid(), weights)

    module, inputs = Formula(loss), (torch.randn(3, 4), torch.rand(3, 4))
    compiled = tenon.torch.compile(module, inputs, backend="numpy")
    ours, theirs = (torch.autograd.grad(f(*inputs), module.layer.bias) for f in (compiled, module))
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda self, x: nn.functional.avg_pool2d(x[None], 2, divisor_override=1), "divisor_over"),
        (torch.no_grad()(lambda self, x: x.multinomial(2)), "multinomial without replacement"),
    ],
)
def test_an_argument_that_the_exporter_would_drop_is_refused(function, message):
    with pytest.raises(tenon.TenonError, match=message):
        tenon.torch.compile(Formula(function), torch.ones(2, 4))


def test_complex_parameters_and_results():
    module = Formula(lambda self, x: torch.complex(x, self.layer(x)) * self.phase)
    module.phase = nn.Parameter(torch.randn(4, dtype=torch.complex64))
    compiled, x = tenon.torch.compile(module, torch.ones(2, 4), backend="numpy"), torch.randn(3, 4)
    ours, theirs = (
        (y := f(x), torch.autograd.grad(y.real.sin().sum(), [module.phase, module.layer.bias]))
        for f in (compiled, module)
    )
    torch.testing.assert_close(ours, theirs)


def wide_layers():
    return nn.Sequential(nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 32), nn.GELU()).double()


@pytest.mark.parametrize(("recompute", "kept"), [(False, 2), (True, 0)])
def test_costly_values_are_kept_unless_they_are_to_be_recomputed(recompute, kept):
    module, x = wide_layers(), torch.randn(3, 32).double()
    compiled = tenon.torch.compile(module, x, backend="trt-sim", recompute=recompute)
    assert len(compiled(x).grad_fn.saved_tensors) == len([x, *module.parameters()]) + kept
    assert_same(compiled, x, torch.randn(5, 32).double())


def test_second_derivatives_pass_through_kept_values():
    def of_forces(module, x):
        (forces,) = torch.autograd.grad((y := module(x)).sum(), x, create_graph=True)
        return torch.autograd.grad(forces.square().sum() + y.sin().sum(), [x, *module.parameters()])

    module, x = wide_layers(), torch.randn(3, 32).double().requires_grad_()
    compiled = tenon.torch.compile(module, x, backend="numpy")
    torch.testing.assert_close(of_forces(compiled, x), of_forces(module, x))


def test_a_result_that_is_also_kept_may_be_changed_in_place():
    module, x = wide_layers()[:2], torch.randn(3, 32).double().requires_grad_()
    compiled = tenon.torch.compile(module, x, backend="numpy")
    actual = torch.autograd.grad(compiled(x).mul_(2).sum(), x)
    torch.testing.assert_close(actual, torch.autograd.grad(2 * module(x).sum(), x))
