"""Resize and grid sample layers."""

from typing import Any

from tenon.dialects.spatial.interpolation import PADDINGS, ROUNDINGS
from tenon.dialects.tenon.constants import constant_of
from tenon.dialects.trt.interpolating import GridSampleLayer, ResizeLayer
from tenon.lowering.network import EMITTERS, NetworkEmitter

_ROUND_MODES = dict(zip(ROUNDINGS, ("HALF_DOWN", "HALF_UP", "FLOOR", "CEIL"), strict=True))
_SAMPLE_MODES = dict(zip(PADDINGS, ("FILL", "CLAMP", "REFLECT"), strict=True))


@EMITTERS.on(ResizeLayer)
def resize(op: ResizeLayer, net: NetworkEmitter) -> Any:
    layer, trt = net.network.add_resize(net[op.data]), net.trt
    if (sizes := constant_of(op.sizes)) is None:
        layer.set_input(1, net[op.sizes])
    else:
        layer.shape = sizes.tolist()
    transform = op.transform.removeprefix("pytorch_").upper()
    layer.resize_mode = getattr(trt.InterpolationMode, op.mode.upper())
    layer.coordinate_transformation = getattr(trt.ResizeCoordinateTransformation, transform)
    selector = "FORMULA" if op.transform == "half_pixel" else "UPPER"
    layer.selector_for_single_pixel = getattr(trt.ResizeSelector, selector)
    layer.nearest_rounding = getattr(trt.ResizeRoundMode, _ROUND_MODES[op.rounding])
    layer.cubic_coeff = op.cubic_coefficient
    return layer


@EMITTERS.on(GridSampleLayer)
def grid_sample(op: GridSampleLayer, net: NetworkEmitter) -> Any:
    layer = net.network.add_grid_sample(net[op.data], net[op.grid])
    layer.align_corners = op.align_corners
    layer.sample_mode = getattr(net.trt.SampleMode, _SAMPLE_MODES[op.padding])
    return layer
