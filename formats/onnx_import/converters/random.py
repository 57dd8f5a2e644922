"""Ops that draw random numbers."""

from collections.abc import Sequence

from tenon.dialects.decompositions import scaled
from tenon.dialects.dims import Dim
from tenon.dialects.dtypes import BOOL, F32, F64, I32, DType
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.tenon.random import SEEDS, UNSEEDED, RandomOp
from tenon.dialects.tenon.reductions import CumSumOp
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_import.formulas import wide_float
from tenon.formats.onnx_import.node import Node, converts
from tenon.formats.onnx_import.values import known_value


def _samples(node: Node, distribution: str, dims: Sequence[Dim], dtype: DType = F32) -> Tensor:
    seed = node.get("seed")
    return node.builder.dims(dims).apply(
        RandomOp,
        distribution=distribution,
        dtype=F64 if dtype == F64 else F32,
        seed=UNSEEDED if seed is None else int(seed) % len(SEEDS),
    )


@converts("RandomUniform", "RandomUniformLike", "RandomNormal", "RandomNormalLike")
def random(node: Node, like: Tensor | None = None) -> Tensor:
    dims, dtype = (like.dims, like.dtype) if like else (node["shape"], F32)
    dtype = node.dtype("dtype", dtype)
    if "Normal" in node.op_type:
        distribution, offset, spread = "normal", node["mean"], node["scale"]
    else:
        distribution, offset, spread = "uniform", node["low"], node["high"] - node["low"]
    samples = scaled(_samples(node, distribution, dims, dtype), spread)
    return (samples + offset if offset else samples).cast(dtype)


@converts("Bernoulli")
def bernoulli(node: Node, chances: Tensor) -> Tensor:
    samples = _samples(node, "uniform", chances.dims, chances.dtype)
    return (samples < chances.cast(samples.dtype)).cast(node.dtype("dtype", chances.dtype))


@converts("Multinomial")
def multinomial(node: Node, logits: Tensor) -> Tensor:
    totals = wide_float(logits).apply(SoftmaxOp, axis=1).apply(CumSumOp, axis=1).unsqueeze(1)
    samples = _samples(node, "uniform", [logits.dims[0], node["sample_size"], 1], totals.dtype)
    # Rounding leaves the last total near 1, and no sample may lie past it.
    thresholds = samples * totals.reduce("max", [2], keepdims=True)
    chosen = (totals <= thresholds).cast(I32).sum([2]).minimum(logits.dims[1] - 1)
    return chosen.cast(node.dtype("dtype", I32))


@converts("Dropout")
def dropout(
    node: Node, data: Tensor, ratio: Tensor | None = None, training: Tensor | None = None
) -> list[Tensor]:
    if training is None or ((known := known_value(training)) is not None and not known.any()):
        return [data, node.builder.full(data.dims, 1, BOOL if node.opset >= 10 else data.dtype)]
    wide = wide_float(data)
    share = ratio.reshape([]).cast(wide.dtype) if ratio else node.builder.scalar(0.5, wide.dtype)
    share = training.reshape([]).where(share, 0)
    is_kept = ~(_samples(node, "uniform", data.dims, wide.dtype) < share)
    return [is_kept.where(wide / (1 - share), 0).cast(data.dtype), is_kept]
