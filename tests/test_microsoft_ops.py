"""onnxruntime's own ops give what onnxruntime gives, at dynamic sizes."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np
import onnx
import pytest
from huggingface_hub import hf_hub_download
from onnx import helper

import tenon
from support import public_models
from support.compare import assert_outputs, relative_error
from support.onnx_files import onnxruntime_model, to_onnx

RNG = np.random.default_rng(0)
BATCH, LENGTH = 2, 3
CASES = {}


@dataclass
class Fed:
    """An input of the model, whose axes may have names. Other arrays are initializers."""

    array: np.ndarray
    dims: tuple = ()


def floats(*shape):
    return RNG.standard_normal(shape, np.float32)


def codes(*shape, dtype=np.uint8, low=0, high=256):
    return RNG.integers(low, high, shape).astype(dtype)


def tokens(*rest, length=LENGTH):
    return Fed(floats(BATCH, length, *rest), ("batch", f"length{length}"))


def cache(heads, length, width):
    return Fed(floats(BATCH, heads, length, width), ("batch", heads, "past"))


def integers(values, *dims, dtype=np.int32):
    return Fed(np.array(values, dtype), dims)


def one_node(op_type, inputs, outputs="y", **attributes):
    """The model and its feed. `outputs` has a letter for each, or a space for one left out."""
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    fed = {name: v for name, v in zip(names, inputs, strict=True) if isinstance(v, Fed)}
    domain = "" if op_type == "SimplifiedLayerNormalization" else "com.microsoft"
    graph = helper.make_graph(
        [helper.make_node(op_type, names, map(str.strip, outputs), domain=domain, **attributes)],
        op_type,
        [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(value.array.dtype),
                value.dims + value.array.shape[len(value.dims) :],
            )
            for name, value in fed.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs.replace(" ", "")],
        [
            onnx.numpy_helper.from_array(np.asarray(value), name)
            for name, value in zip(names, inputs, strict=True)
            if name and name not in fed
        ],
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    return model, {name: value.array for name, value in fed.items()}


def case(name, *inputs, **options):
    CASES[name] = one_node(name.partition("-")[0], inputs, **options)


case("Gelu", tokens(8))
case("BiasGelu", tokens(8), floats(8))
case("FastGelu", tokens(8), floats(8))
case("QuickGelu", tokens(8))
case("FusedMatMul", tokens(8), floats(4, 8), transB=1, alpha=0.5)
case("FusedMatMul-batch", Fed(floats(5, 2, 3, 4)), floats(2, 3, 5, 6), transBatchA=1, transA=1)
case(
    "FusedGemm",
    Fed(floats(3, 8)),
    floats(4, 8),
    floats(4),
    transB=1,
    activation="LeakyRelu",
    activation_alpha=0.3,
)
IMAGE, KERNEL = Fed(floats(2, 2, 5, 5), ("batch",)), floats(3, 2, 3, 3)
case("FusedConv", IMAGE, KERNEL, floats(3), floats(2, 3, 5, 5), pads=[1] * 4, activation="Relu")
for name in ("Clip", "HardSigmoid"):
    case(f"FusedConv-{name}", IMAGE, KERNEL, activation=name, activation_params=[0.1, 0.6])

case("SimplifiedLayerNormalization", tokens(8), floats(8), epsilon=0.1)
case("SkipLayerNormalization", tokens(8), tokens(8), *floats(3, 8), outputs="y  s")
case("SkipLayerNormalization-bare", tokens(8), floats(1, LENGTH, 8), floats(8), epsilon=0.1)
case("SkipSimplifiedLayerNormalization", tokens(8), tokens(8), *floats(2, 8), outputs="y  s")
IDS, MASK = (
    integers(v, "batch", "length3") for v in ([[4, 1, 0], [2, 3, 3]], [[1, 1, 1], [1, 1, 0]])
)
TABLES = floats(5, 8), floats(6, 8)
case(
    "EmbedLayerNormalization", IDS, MASK, *TABLES, floats(2, 8), *floats(2, 8), MASK, outputs="yms"
)
case(
    "EmbedLayerNormalization-ids", IDS, None, *TABLES, None, *floats(2, 8), None, IDS, outputs="ym"
)

PROJECTION = tokens(8), floats(8, 24) / 3, floats(24)
for name, mask in {
    "none": None,
    "ends": integers([3, 0], "batch"),
    "spans": integers([3, 2, 1, 0], "spans"),
    "keys": MASK,
    "pairs": integers(np.tril(np.ones((2, 3, 3))), "batch", "length3", "length3"),
}.items():
    case(f"Attention-{name}", *PROJECTION, mask, num_heads=2, mask_filter_value=-30.0)
PAST = Fed(floats(2, BATCH, 2, 4, 4), (2, "batch", 2, "past"))
case("Attention-past", *PROJECTION, None, PAST, num_heads=2, unidirectional=1, outputs="yp")
case(
    "Attention-widths",
    *PROJECTION,
    MASK,
    None,
    floats(1, 2, 3, 3),
    num_heads=2,
    qkv_hidden_sizes=[6, 6, 12],
    scale=0.3,
)
MEMORY = tokens(8, length=5), tokens(12, length=5)
case("MultiHeadAttention", tokens(8), *MEMORY, floats(28), integers([5, 2], "batch"), num_heads=2)
case("MultiHeadAttention-cached", tokens(8), cache(2, 5, 4), cache(2, 5, 4), num_heads=2)
QKV = tokens(8), tokens(8), tokens(8)
PADDING = integers([[0, 1, 1, 1, 1, 1, 1], [1] * 7], "batch", "total")
case(
    "MultiHeadAttention-past",
    *QKV,
    None,
    PADDING,
    None,
    cache(2, 4, 4),
    cache(2, 4, 4),
    num_heads=2,
    unidirectional=1,
    outputs="ykv",
)

ANGLES = floats(2, 12, 8)
POSITIONS = integers([[0, 1, 2], [5, 6, 9]], "batch", "length3", dtype=np.int64)
case("RotaryEmbedding", tokens(32), POSITIONS, *ANGLES)
case(
    "RotaryEmbedding-offset",
    Fed(floats(2, 2, 3, 16)),
    integers([4], dtype=np.int64),
    *ANGLES,
    interleaved=1,
)
case("RotaryEmbedding-part", tokens(48), POSITIONS, *ANGLES, num_heads=2, rotary_embedding_dim=16)


def grouped(name, count, past, last, *more, packed=False, **attributes):
    qkv = [tokens(width, length=count) for width in ([128] if packed else [64, 32, 32])]
    qkv += [None, None] if packed else []
    lengths = integers(last, "batch"), np.int32(max(last) + 1)
    inputs = *qkv, cache(2, past, 16), cache(2, past, 16), *lengths, *more
    attributes.update(num_heads=4, kv_num_heads=2, outputs="ykv")
    case(f"GroupQueryAttention-{name}", *inputs, **attributes)


grouped("prompt", 3, 0, [2, 2], *ANGLES, do_rotary=1)
grouped("step", 1, 4, [4, 2], *ANGLES, do_rotary=1, rotary_interleaved=1, packed=True)
grouped("buffer", 1, 8, [4, 2], scale=0.2)
grouped("window", 5, 0, [4, 4], local_window_size=2, softcap=2.0)
grouped("smooth", 1, 4, [4, 4], smooth_softmax=1)
grouped(
    "sinks",
    1,
    4,
    [4, 4],
    *ANGLES,
    Fed(np.array([[7], [3]])),
    floats(2, 1, 1, 5),
    floats(4),
    do_rotary=1,
)

for bits in (4, 8):
    weights = tokens(40), codes(5, 3, 2 * bits), floats(15) / 50
    options = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
    case(f"MatMulNBits-{bits}", *weights, None, None, floats(5), **options)
    case(f"MatMulNBits-{bits}-zeros", *weights, codes(5, 2 if bits == 4 else 3), **options)
case(
    "MatMulNBits-float-zeros",
    tokens(32),
    codes(5, 2, 8),
    floats(5, 2),
    floats(5, 2),
    K=32,
    N=5,
    block_size=16,
)
case("GatherBlockQuantized", codes(5, 16), IDS, floats(5, 2), block_size=16)
case("GatherBlockQuantized-zeros", codes(5, 24), IDS, floats(5, 3), codes(5, 2), block_size=16)
case(
    "GatherBlockQuantized-u4",
    codes(5, 32, dtype=ml_dtypes.uint4, high=16),
    IDS,
    floats(5, 2),
    block_size=16,
)

# Small weights, since some processors saturate sums of two full products.
WEIGHTS, SCALES = codes(8, 24, dtype=np.int8, low=-60, high=60), abs(floats(24)) / 100
CODES, SCALE, ZERO = Fed(codes(BATCH, LENGTH, 8), ("batch",)), np.float32(0.0213), np.uint8(120)
INPUT, OUTPUT = (CODES, SCALE, ZERO), (np.float32(0.0371), np.uint8(100))
case("DynamicQuantizeMatMul", tokens(8), WEIGHTS, SCALES, None, floats(24))
case("MatMulIntegerToFloat", CODES, WEIGHTS, SCALE, SCALES, ZERO, np.int8(3), floats(24))
case("QAttention", CODES, WEIGHTS, floats(24), SCALE, SCALES, MASK, ZERO, num_heads=2)
PARAMETERS = *codes(3, 5, 8), *codes(2, 8), MASK, *[SCALE] * 5, *[ZERO] * 5
case("QEmbedLayerNormalization", IDS, MASK, *PARAMETERS, outputs="ym")
GEMM = Fed(codes(3, 8)), SCALE, ZERO, WEIGHTS.T, SCALE, np.int8(0), codes(24, dtype=np.int32)
case("QGemm", *GEMM, transB=1, alpha=0.5)
case("QGemm-codes", *GEMM, *OUTPUT, transB=1)
case("QuantizeLinear", tokens(8), SCALE, np.int16(5))
case("DequantizeLinear", *INPUT)
for name in ("QLinearAdd", "QLinearMul"):
    case(name, *INPUT, codes(8), np.float32(0.0172), ZERO, *OUTPUT)
case("QLinearSigmoid", *INPUT, *OUTPUT)
case("QLinearLeakyRelu", *INPUT, *OUTPUT, alpha=0.2)
case("QLinearSoftmax", *INPUT, np.float32(1 / 256), np.uint8(0), axis=-1, opset=13)
case("QLinearGlobalAveragePool", *INPUT, *OUTPUT, channels_last=1)
case("QLinearAveragePool", *INPUT, *OUTPUT, kernel_shape=[3], pads=[1, 1])
case("QLinearConcat", *OUTPUT, *INPUT, CODES, *OUTPUT, axis=1)
case("QLinearWhere", floats(8) > 0, *INPUT, codes(8), *OUTPUT, *OUTPUT)


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_onnxruntime(name):
    model, feed = CASES[name]
    expected, module = onnxruntime_model(model)(feed), tenon.load(model)
    for backend in ("numpy", "trt-sim"):
        assert_outputs(tenon.compile(module, backend)(feed), expected, atol=1e-4)
    assert_outputs(onnxruntime_model(to_onnx(module))(feed), expected, atol=1e-4)


@pytest.mark.builder
@pytest.mark.parametrize(
    "name", ["Attention-past", "GroupQueryAttention-step", "MatMulNBits-4", "QAttention"]
)
def test_builds(name):
    model, feed = CASES[name]
    assert not tenon.build(tenon.load(model), examples=[feed]).fallback_ops


def test_packed_heads_mean_the_same_as_separate_ones():
    def run(*inputs):
        model, feed = one_node("MultiHeadAttention", inputs, num_heads=2)
        return tenon.compile(tenon.load(model), "numpy")(feed)

    packed = np.stack([x.array.reshape(BATCH, LENGTH, 2, 4) for x in QKV], 3)
    assert_outputs(run(Fed(packed)), run(*QKV))
    assert_outputs(run(QKV[0], Fed(packed[:, :, :, 1:])), run(*QKV))


def test_an_option_that_would_change_the_result_is_refused():
    with pytest.raises(tenon.TenonError, match="do_rotary is not supported"):
        tenon.load(one_node("Attention", PROJECTION, num_heads=2, do_rotary=1)[0])


def optimized_minilm(path):
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(public_models.minilm_path(), num_heads=12, hidden_size=384).save_model_to_file(
        str(path)
    )
    return path


def quantized_minilm(path):
    from onnxruntime.quantization import quantize_dynamic

    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(optimized_minilm(path), path, extra_options=options)
    return path


def four_bit_minilm(path):
    quantizers = pytest.importorskip("onnxruntime.quantization.matmul_nbits_quantizer")
    quantizer = quantizers.MatMulNBitsQuantizer(public_models.minilm_path(), block_size=32)
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))
    return path


def published_minilm(path):
    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")


@pytest.mark.models
@pytest.mark.parametrize(
    ("make", "tolerance"),
    [
        (optimized_minilm, 1e-5),
        (four_bit_minilm, 1e-5),
        # One code that rounds the other way changes all that follows.
        (quantized_minilm, 0.1),
        (published_minilm, 0.1),
    ],
    ids=["optimized", "q4", "optimized-int8", "int8"],
)
def test_minilm(make, tolerance, tmp_path):
    path = make(tmp_path / "m.onnx")
    reference, run = onnxruntime_model(path), tenon.compile(tenon.load(path), "numpy")
    for feed in (public_models.tokens(2, 7), public_models.tokens(3, 12)):
        (actual,), (expected,) = run(feed).values(), reference(feed).values()
        assert relative_error(actual, expected) < tolerance
