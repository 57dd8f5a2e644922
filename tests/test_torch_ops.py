"""Ops that PyTorch's exporter lacks or would mistranslate, against PyTorch itself."""

import math

import pytest

import tenon

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
F = torch.nn.functional

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


class Formula(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def tied(x):
    """Whole numbers, through which a gradient passes."""
    return x.round() + (x - x.detach())


def counts(x):
    return (x[:, 0, 0] > 0).long() * 2 + (x[:, 0, 1] > 0)


def unusual(x):
    return x.masked_fill(x.abs() > 0.7, math.inf).masked_fill(x.abs() > 1.3, math.nan) * x.sign()


def bags(x, **options):
    ids = torch.tensor([1, 0, 1, 3, 2, 2])
    return F.embedding_bag(ids, x.flatten(0, 1), torch.tensor([0, 3, 3, 5]), **options)


FORMULAS = {
    "a product along the batch": lambda x: x.relu().cumprod(0) + x.cumprod(-1),
    "distances": lambda x: torch.cdist(x, x) + torch.cdist(x, x.flip(0), p=1),
    "distances of many points": lambda x: torch.cdist(*[tied(x).repeat(1, 7, 1)] * 2),
    "uneven windows": lambda x: F.adaptive_max_pool2d(tied(x), (3, 4)),
    "one window": lambda x: F.adaptive_max_pool1d(x, 1),
    "windows in a volume": lambda x: F.adaptive_avg_pool3d(x[None], (1, 3, 2)),
    "samples of a volume": lambda x: F.grid_sample(
        x[None, None], x[None, None, ..., :3] / 3, align_corners=False
    ),
    "bags with padding": lambda x: bags(x, mode="mean", padding_idx=0),
    "bags with an end": lambda x: bags(x, mode="max", include_last_offset=True),
    "a selection": lambda x: x.masked_select(x[0] > 0),
    "repeats": lambda x: x.repeat_interleave(counts(x), 0),
    "a stable order": lambda x: x.gather(2, x.round().argsort(stable=True, descending=True)),
    "medians": lambda x: x.median(0).values + x.median() + x.kthvalue(2, 0).values,
    "the larger of a number and NaN": lambda x: x.fmax(x.flip(1).masked_fill(x > 0, math.nan)),
    "the largest of all": lambda x: x.amax() + x.amin(keepdim=True),
    "an unread addend": lambda x: torch.baddbmm(torch.full([4], math.nan), x, x.mT, beta=0),
    "a repeated index": lambda x: x.index_fill(1, torch.tensor([2, 0, 2]), x.mean()),
    "the logit of NaN": lambda x: x.masked_fill(x > 1, math.nan).logit(0.1).isnan() * x,
    "extremes of NaN and of flags": lambda x: (
        x.masked_fill(x > 1, math.nan).min(dim=2, keepdim=True).values.isnan() * x
        + (x > 1).max(0).values
    ),
    "positions of NaN beside infinities": lambda x: (
        x
        * sum(
            position(unusual(x), axis, keepdim=True)
            for position in (torch.argmin, torch.argmax, lambda *a, **k: torch.max(*a, **k).indices)
            for axis in (0, -1)
        )
        + unusual(x).argmin()
        + x.argmax(1).sum()
        + x.long().argmax(keepdim=True)
    ),
    "norms of low order over zeros": lambda x: (
        torch.linalg.vector_norm(x.relu(), -1, 0)
        + torch.linalg.norm(x.relu(), 0.5, 0)
        + torch.cdist(tied(x), tied(x), p=0.5).mean() / 9
        + x.relu().norm(-2.0, keepdim=True)
    ),
    "a query with no key": lambda x: sum(
        F.scaled_dot_product_attention(*[x[:, None]] * 3, mask[:, None])
        for mask in (x[..., :4] > 1, (x[..., :4] > 1).float().log())
    ),
    "diagonals beside infinities": lambda x: sum(
        x.where(torch.eye(4, 6).roll(offset, 1) > 0, math.inf).diagonal(offset, 1, 2)
        for offset in (0, 2)
    ),
    "sinc at zero": lambda x: tied(x / 2).div(3).sinc(),
    "the first of equal maxima": lambda x: tied(x).max(1).values,
}


SPECIAL = torch.special
EDGES = {
    "logits": lambda x, y: F.binary_cross_entropy_with_logits(x * 60, y * y / 9, reduction="none"),
    "logsigmoid": lambda x, y: F.logsigmoid(x * 60),
    "certainty": lambda x, y: F.binary_cross_entropy(x.abs() / 3, y.detach().abs() / 3),
    "small numbers": lambda x, y: ((x * 1e-9).expm1() + (y * 1e-9).log1p()) * 1e9,
    "logarithms": lambda x, y: x.xlogy(x.detach().abs()) + SPECIAL.xlog1py(x, y * y),
    "tails": lambda x, y: (x * 3).erfc().log() + SPECIAL.log_ndtr(x * 4) + SPECIAL.erfcx(y),
    "angles": lambda x, y: torch.atan2(-y, x) + torch.complex(y, x).angle(),
    "sums of exponentials": lambda x, y: (x * 90).logcumsumexp(1) + (x * 90).logaddexp(y),
    "steps": lambda x, y: y.detach() // 0.1 + x % 0.1 + 0.3 % (y.detach().abs() + 0.1) + x % 2,
    "distances": lambda x, y: x.dist(y, 0.5) + F.pairwise_distance(x, y, 0.5, eps=0),
}


@pytest.mark.parametrize("function", EDGES.values(), ids=EDGES)
def test_values_and_gradients_at_zeros_and_in_tails(function):
    x = torch.tensor([[1.0, 0, -2, 0], [3, 1, 1, -3]], requires_grad=True)
    y = torch.tensor([[1.0, 2, 0, -3], [-3, 1, 2, 0]], requires_grad=True)
    compiled = tenon.torch.compile(Formula(function), (x, y), backend="trt-sim")
    actual, expected = (
        (result, torch.autograd.grad(result.sum(), x))
        for result in (compiled(x, y), function(x, y))
    )
    torch.testing.assert_close(actual, expected, atol=1e-5, rtol=1e-4)


def test_integers_and_f16_are_not_rounded_on_the_way():
    def function(n, x):
        quotients = (torch.div(n, -3, rounding_mode=mode) for mode in ("floor", "trunc"))
        return *quotients, x * 1e-8, x / 1e5

    inputs = torch.tensor([2**40 + 1, -(2**40) - 1]), torch.tensor([1e4, -3e4]).half()
    compiled = tenon.torch.compile(Formula(function), inputs, backend="trt-sim")
    torch.testing.assert_close(compiled(*inputs), function(*inputs), atol=0, rtol=0)


def test_a_bare_batch_norm_in_training_is_refused():
    def function(x):
        return torch.batch_norm(x, None, None, torch.zeros(4), torch.ones(4), True, 0.1, 0.1, False)

    with pytest.raises(tenon.TenonError, match=r"call functional\.batch_norm"):
        tenon.torch.compile(Formula(function), torch.randn(3, 4))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ((x > 0.1) * x, x.clamp(min=1e-300).log(), torch.add(x, 1.1, alpha=-0.1)),
        pytest.param(
            lambda x: torch.cond(x.sum() > 0, lambda x: x * 0.3, lambda x: x * 0.7, [x]),
            marks=pytest.mark.skipif(torch.__version__ < "2.12", reason="cannot trace torch.cond"),
        ),
    ],
    ids=["plain", "in a branch"],
)
def test_python_floats_keep_their_digits_in_f64(function):
    x = torch.tensor([0.1 + 1e-12, 0, 2], dtype=torch.float64)
    compiled = tenon.torch.compile(Formula(function), x, backend="numpy")
    torch.testing.assert_close(compiled(x), function(x), atol=0, rtol=1e-14)


@pytest.mark.parametrize("function", FORMULAS.values(), ids=FORMULAS)
def test_values_and_gradients_at_any_batch_size(function):
    def results(module, x):
        y = module(x)
        return y, torch.autograd.grad(y.sin().sum(), x)

    torch.manual_seed(0)
    compiled = tenon.torch.compile(Formula(function), torch.ones(3, 4, 6), backend="trt-sim")
    for batch in (3, 6):
        x = torch.randn(batch, 4, 6, requires_grad=True)
        torch.testing.assert_close(results(compiled, x), results(function, x), atol=1e-4, rtol=1e-4)
