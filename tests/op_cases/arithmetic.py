import numpy as np
from scipy import special

from support.cases import case, floats, integers
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.normalization import LayerNormOp, SoftmaxOp
from tenon.dialects.tenon.reductions import CumSumOp

for kind in ("sum", "prod", "max", "min", "mean"):
    case(
        f"reduce_{kind}",
        lambda x, kind=kind: [x.reduce(kind, [1, 2]), x.reduce(kind, [1], keepdims=True)],
        lambda x, kind=kind: [getattr(x, kind)((1, 2)), getattr(x, kind)(1, keepdims=True)],
        floats("n", "m", 2),
    )
case("sum_of_nothing", lambda x: x.sum([0]), lambda x: x.sum(0), floats("n", 2))
case(
    "integer_reductions",
    lambda x: [x.sum([1]), x.mean([1]), x.reduce("max", [1])],
    lambda x: [x.sum(1), np.trunc(x.mean(1)).astype(int), x.max(1)],
    integers("n", "m"),
)
case(
    "cumsum",
    lambda x: x.apply(CumSumOp, axis=1).apply(CumSumOp, axis=0, exclusive=True, reverse=True),
    lambda x: x.cumsum(1)[::-1].cumsum(0)[::-1] - x.cumsum(1),
    floats("n", "m"),
)
case("matmul_batched", lambda x, y: x @ y, np.matmul, floats("n", 1, 2, 3), floats("m", 3, 4))
case("matmul_by_matrix", lambda x, y: x @ y, np.matmul, floats("n", 2, "m"), floats("m", 4))
for lhs, rhs in ((False, True), (True, False), (True, True)):
    case(
        f"matmul_transposed_{lhs:d}{rhs:d}",
        lambda x, y, lhs=lhs, rhs=rhs: x.apply(MatMulOp, y, transpose_lhs=lhs, transpose_rhs=rhs),
        lambda x, y, lhs=lhs, rhs=rhs: (x.mT if lhs else x) @ (y.mT if rhs else y),
        floats("n", 3, 3),
        floats(3, 3),
    )
case(
    "softmax",
    lambda x: x.apply(SoftmaxOp, axis=1),
    lambda x: special.softmax(x, 1),
    floats("n", "m", 2),
)


def layer_norm(x, scale, bias):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-3) * scale + bias


for name, bias in {"layer_norm": floats(4), "layer_norm_with_wide_bias": floats("m", 1)}.items():
    case(
        name,
        lambda x, scale, bias: x.apply(LayerNormOp, scale, bias, axes=[2], epsilon=1e-3),
        layer_norm,
        floats("n", "m", 4),
        floats(4),
        bias,
    )
