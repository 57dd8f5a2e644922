import numpy as np
from scipy import special

from support.cases import Input, booleans, case, floats
from tenon.dialects.decompositions import masked_attention
from tenon.dialects.dtypes import F16
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.composites import RmsNormOp, SiluOp

case("silu", lambda x: x.apply(SiluOp), lambda x: x * special.expit(x), floats("n", 3))
case(
    "rms_norm",
    lambda x: x.apply(RmsNormOp, axes=[1, 2], epsilon=1e-3),
    lambda x: x / np.sqrt((x * x).mean((1, 2), keepdims=True) + 1e-3),
    floats("n", "m", 4),
)


def first_row_blocked(*dims):
    def sample(rng, shape, sizes):
        mask = rng.random(shape) < 0.7
        mask[..., 0, :] = False
        return mask

    return Input(dims, "bool", sample)


def attend(scores, value):
    return np.nan_to_num(special.softmax(scores, -1)) @ value


HEADS = floats("n", 2, 3, 4), floats("n", 1, "m", 4), floats("n", 1, "m", 5)

case(
    "attention",
    lambda *tensors: tensors[0].apply(AttentionOp, *tensors[1:], scale=0.5, fill=-3.0),
    lambda q, k, v, kept, bias: attend(np.where(kept, q @ k.mT / 2, -3) + bias, v),
    *HEADS,
    booleans(3, "m"),
    floats("n", 1, 1, "m"),
)
for name, build in {
    "attention_with_nan_to_zero": lambda q, *rest: q.apply(AttentionOp, *rest, nan_to_zero=True),
    "attention_with_blocked_rows": lambda q, k, v, kept: masked_attention(q, k, v, [kept], 1.0),
}.items():
    case(
        name,
        build,
        lambda q, k, v, kept: attend(np.where(kept, q @ k.mT, -np.inf), v),
        *HEADS,
        first_row_blocked(3, "m"),
    )


def half_attention(x, kept):
    """Each score is 0 or -inf, so that the result is exact in f16."""
    heads = x.cast(F16)
    bias = kept.where(x.builder.scalar(0, F16), -np.inf)
    attended = (heads * 0).apply(AttentionOp, heads, heads, bias, scale=0.25, nan_to_zero=True)
    return attended.cast(x.dtype)


case(
    "attention_in_f16",
    half_attention,
    lambda x, kept: attend(np.where(kept, 0.0, -np.inf), x),
    Input(("n", 2, 2, 16), None, lambda rng, shape, sizes: rng.integers(-8, 8, shape)),
    first_row_blocked(2, 2),
    differentiable=False,
)
