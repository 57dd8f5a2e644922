"""Randomly drawn convolutions, pools and samplers, against onnxruntime, with dynamic sizes."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import tenon
from support.compare import assert_gradient, assert_outputs
from support.onnx_files import onnxruntime_model


class Draw:
    """One node. Its first input has a dynamic batch and dynamic spatial axes."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.opset, self.outputs = 22, ["y"]

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def ints(self, low, high, count):
        return self.rng.integers(low, high + 1, count).tolist()

    def floats(self, *shape, low=-2, high=2):
        return self.rng.uniform(low, high, shape).astype(np.float32)

    def image(self, channels, rank, least=7):
        return self.floats(2, channels, *self.ints(least, least + 4, rank))

    def window(self, rank, dilated=True):
        kernel = self.ints(1, 3, rank)
        attributes = {"kernel_shape": kernel, "strides": self.ints(1, 3, rank)}
        if self.pick(True, False, False):
            attributes["strides"] = np.minimum(attributes["strides"], kernel).tolist()
            return attributes | {"auto_pad": self.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
        pads = [int(self.rng.integers(taps)) for taps in kernel * 2]
        return (
            attributes | {"pads": pads} | ({"dilations": self.ints(1, 2, rank)} if dilated else {})
        )

    def model(self, op_type, inputs, attributes, dtype=np.float32):
        """An input in a list is given as a constant."""
        names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
        given = {name: value for name, value in zip(names, inputs, strict=True) if name}
        feed = {name: value for name, value in given.items() if not isinstance(value, list)}
        feed = {n: v.astype(dtype) if v.dtype.kind == "f" else v for n, v in feed.items()}
        shapes = {name: list(value.shape) for name, value in feed.items()}
        shapes["x0"] = [size if i == 1 else f"d{i}" for i, size in enumerate(shapes["x0"])]
        graph = helper.make_graph(
            [helper.make_node(op_type, names, self.outputs, **attributes)],
            op_type,
            [
                helper.make_tensor_value_info(
                    n, helper.np_dtype_to_tensor_dtype(v.dtype), shapes[n]
                )
                for n, v in feed.items()
            ],
            [onnx.ValueInfoProto(name=name) for name in self.outputs],
            [numpy_helper.from_array(v[0], n) for n, v in given.items() if n not in feed],
        )
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10), feed


def conv(draw):
    rank, groups = draw.pick(1, 2, 3), draw.pick(1, 2)
    window = draw.window(rank) | {"group": groups}
    kernel = draw.floats(4, 2, *window["kernel_shape"])
    return "Conv", [draw.image(2 * groups, rank), kernel, draw.floats(4)], window


def conv_transpose(draw):
    rank, groups = draw.pick(1, 2, 3), draw.pick(1, 2)
    window = draw.window(rank) | {"group": groups}
    if "pads" in window:
        window["output_padding"] = [int(draw.rng.integers(step)) for step in window["strides"]]
    kernel = draw.floats(4, 3, *window["kernel_shape"])
    return "ConvTranspose", [draw.image(4, rank, 3), kernel, draw.floats(3 * groups)], window


def deform_conv(draw):
    groups, offset_groups = draw.pick(1, 2), draw.pick(1, 2)
    data, kernel = draw.image(4, 2), draw.floats(2, 4 // groups, 2, 3)
    counts = (data.shape[2] - 2) // 2 + 1, data.shape[3] - 2
    offsets, mask = (draw.floats(2, offset_groups * taps, *counts) for taps in (12, 6))
    attributes = {"strides": [2, 1], "dilations": [2, 1], "pads": [1, 0, 0, 0]}
    attributes |= {"group": groups, "offset_group": offset_groups}
    return "DeformConv", [data, kernel, offsets, draw.floats(2), mask], attributes


def pool(draw):
    op_type, rank = draw.pick("MaxPool", "AveragePool", "LpPool"), draw.pick(1, 2, 3)
    counts_pads = op_type == "AveragePool" and draw.pick(0, 1)
    attributes = draw.window(rank, dilated=not counts_pads)
    if "pads" in attributes:
        attributes["ceil_mode"] = draw.pick(0, 1)
    if op_type == "MaxPool":
        attributes["storage_order"], draw.outputs = draw.pick(0, 1), ["y", "indices"]
    if counts_pads:
        attributes["count_include_pad"] = 1
    return op_type, [draw.image(2, rank)], attributes


def norm(draw):
    draw.opset = draw.pick(9, 15, 21)
    data, scale, bias = draw.image(4, 2, 2), draw.floats(4), draw.floats(4)
    return draw.pick(
        ("BatchNormalization", [data, scale, bias, draw.floats(4), draw.floats(4, low=0.1)], {}),
        ("InstanceNormalization", [data, scale, bias], {}),
        ("LRN", [data], {"size": draw.pick(3, 11), "alpha": 0.5}),
        *[("GroupNormalization", [data, scale, bias], {"num_groups": 2})] * (draw.opset == 21),
    )


def resize(draw):
    mode, data = draw.pick("nearest", "linear", "cubic"), draw.image(2, 2, 3)
    transforms = ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
    transform = draw.pick(*transforms, "half_pixel_symmetric", "tf_crop_and_resize")
    attributes = {"mode": mode, "coordinate_transformation_mode": transform, "axes": [2, 3]}
    if mode == "nearest":
        rounding = draw.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
        attributes["nearest_mode"] = rounding
    else:
        attributes["antialias"] = draw.pick(0, 0, 1)
        attributes["exclude_outside"] = draw.pick(0, int(mode == "cubic"))
    known = draw.pick(lambda array: [array], lambda array: array)
    if transform == "tf_crop_and_resize":
        roi = np.concatenate(
            [draw.floats(2, low=-0.2, high=0.4), draw.floats(2, low=0.6, high=1.2)]
        )
        attributes["extrapolation_value"] = 3.0
        # onnxruntime does not crop an axis that keeps its size.
        return "Resize", [data, [roi], None, known(np.array([draw.pick(1, 2), 9]))], attributes
    if draw.pick(True, False):
        scales = np.array([draw.pick(0.4, 0.5, 0.7, 1.5, 2, 3) for _ in "hw"], np.float32)
        return "Resize", [data, None, [scales]], attributes
    attributes["keep_aspect_ratio_policy"] = draw.pick("stretch", "stretch", "not_smaller")
    return "Resize", [data, None, None, known(np.array(draw.ints(1, 12, 2)))], attributes


def old_resize(draw):
    op_type, draw.opset = draw.pick(("Upsample", 7), ("Upsample", 9), ("Resize", 10))
    data, attributes = draw.image(2, 2), {"mode": draw.pick("nearest", "linear")}
    scales = [1, 1, draw.pick(2, 1.5), draw.pick(3, 0.5 if op_type == "Resize" else 2.5)]
    if draw.opset == 7:
        return op_type, [data], attributes | {"scales": list(map(float, scales))}
    return op_type, [data, [np.array(scales, np.float32)]], attributes


def grid_sample(draw):
    mode = draw.pick("nearest", "linear", "cubic")
    rank = 2 if mode == "cubic" else draw.pick(2, 3)
    attributes = {"mode": mode, "padding_mode": draw.pick("zeros", "border", "reflection")}
    inputs = [draw.image(3, rank, 2), draw.floats(2, *draw.ints(2, 4, rank), rank, low=-3, high=3)]
    return "GridSample", inputs, attributes | {"align_corners": draw.pick(0, 1)}


def roi_pool(draw):
    data, images, corners = draw.image(2, 2), np.array([1, 0, 1]), draw.floats(3, 2, high=12)
    boxes = np.concatenate([corners, corners + draw.floats(3, 2, low=0, high=14)], 1)
    if draw.pick(True, False, False):
        draw.opset, boxes = 17, np.concatenate([images[:, None].astype(np.float32), boxes], 1)
        return "MaxRoiPool", [data, [boxes]], {"pooled_shape": [2, 3], "spatial_scale": 0.5}
    draw.opset = draw.pick(10, 16)
    attributes = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5}
    attributes |= {"mode": draw.pick("avg", "max"), "sampling_ratio": draw.pick(0, 1, 2)}
    return "RoiAlign", [data, boxes, images], attributes


FAMILIES = {conv: 4, conv_transpose: 4, deform_conv: 1, pool: 12, norm: 6}
FAMILIES |= {resize: 14, old_resize: 4, grid_sample: 6, roi_pool: 5}


def draws(step):
    pairs = [(family, seed) for family, n in FAMILIES.items() for seed in range(0, n, step)]
    return pytest.mark.parametrize(("family", "seed"), pairs)


@draws(step=1)
def test_values_match_onnxruntime(family, seed):
    draw = Draw(seed)
    model, feed = draw.model(*family(draw))
    expected, module = onnxruntime_model(model)(feed), tenon.load(model)
    for backend in ("numpy", "trt-sim"):
        assert_outputs(tenon.compile(module, backend)(feed), expected, atol=1e-4)


@draws(step=4)
def test_gradients_match_finite_differences(family, seed):
    draw = Draw(seed)
    model, feed = draw.model(*family(draw), np.float64)
    assert_gradient(tenon.load(model), [feed], ["x0"], "y")
