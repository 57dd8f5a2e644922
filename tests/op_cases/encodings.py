import numpy as np
from scipy import special

from support.cases import case, floats, integers
from tenon.dialects.tenon.bits import BitcastOp, BitwiseOp
from tenon.dialects.tenon.normalization import LogSoftmaxOp
from tenon.dialects.tenon.quantization import DequantizeOp, QuantizeOp
from tenon.dialects.tenon.random import RandomOp

for kind, function in BitwiseOp.KINDS.items():
    bound = 40 if kind.startswith("shift") else 2**31
    case(
        f"bitwise_{kind}",
        lambda x, y, kind=kind: x.apply(BitwiseOp, y, kind=kind),
        function,
        integers("n", "m", 4, low=-(2**31), high=2**31, dtype="int32"),
        integers("m", 4, low=-bound // 8, high=bound, dtype="int32"),
    )
case(
    "bitwise_low_bits",
    lambda x: x.apply(BitwiseOp, 15, kind="and"),
    lambda x: x & 15,
    integers("n", 4, low=-99, high=99),
)
case(
    "bitcast",
    lambda x: x.apply(BitcastOp, dtype=np.dtype("float32")),
    lambda x: x.view("float32"),
    integers("n", low=2**29, high=2**30, dtype="int32"),
    on_host=["tenon.bitcast"],
)
case(
    "log_softmax",
    lambda x: x.apply(LogSoftmaxOp, axis=1),
    lambda x: special.log_softmax(x, 1),
    floats("n", "m", 2),
)
for distribution, (low, high) in {"uniform": (0, 1), "normal": (-9, 9)}.items():
    case(
        f"random_{distribution}",
        lambda x, distribution=distribution, low=low, high=high: (
            ((samples := x.builder.dims(x.dims).apply(RandomOp, distribution=distribution)) >= low)
            & (samples < high)
        ),
        lambda x: np.ones(x.shape, bool),
        integers("n", "m"),
    )

SCALES = np.array([[0.25, 0.5], [0.125, 0.01], [1, 2]], np.float32)


def round_trip(x, scale, zero_point, **layout):
    parameters = x.builder.constant(scale, x.dtype), x.builder.constant(zero_point)
    return x.apply(QuantizeOp, *parameters, **layout).apply(DequantizeOp, *parameters, **layout)


def rounded(x, scale, low, high):
    return np.clip(np.rint(x / scale), low, high) * scale


case(
    "quantize_per_axis",
    lambda x: round_trip(x, SCALES[1], np.int8(0), axis=1),
    lambda x: rounded(x, SCALES[1], -128, 127),
    floats("n", 2),
    differentiable=False,
)
case(
    "quantize_ragged_blocks_with_zero_point",
    lambda x: round_trip(x, SCALES, np.uint8(3), axis=1, block_size=4),
    lambda x: rounded(x, SCALES.repeat(4, 1)[:, :7], -3, 252),
    floats(3, 7),
    differentiable=False,
)
CODES = np.arange(-10, 11, dtype=np.int8).reshape(3, 7)
case(
    "dequantize_by_unknown_scales",
    lambda scale: scale.builder.constant(CODES).apply(
        DequantizeOp, scale, scale.builder.constant(np.int8(2)), axis=1, block_size=4
    ),
    lambda scale: (CODES - 2) * scale.repeat(4, 1)[:, :7],
    floats(3, 2),
)
