"""The convolutions and pools of linalg and tosa, which TensorRT has layers for."""

from collections.abc import Sequence

from xdsl.dialects import tosa
from xdsl.dialects.linalg import ops
from xdsl.dialects.linalg.abstract_ops import ConvOperation, PoolingOperation

from tenon.dialects.dtypes import FLOATS
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tensor import Tensor
from tenon.lowering.upstream.converter import TO_TENON, Converter
from tenon.lowering.upstream.to_tenon.tosa import require_nan_propagation

_LAYOUTS: dict[type[ConvOperation], tuple[str, str]] = {
    ops.Conv2DNchwFchwOp: ("nchw", "fchw"),
    ops.Conv2DNhwc_HwcfOp: ("nhwc", "hwcf"),
    ops.Conv2DNhwc_FhwcOp: ("nhwc", "fhwc"),
    ops.Conv2DNgchwFgchwOp: ("ngchw", "fgchw"),
    ops.Conv2DNgchwGfchwOp: ("ngchw", "gfchw"),
    ops.Conv2DNhwgcGfhwcOp: ("nhwgc", "gfhwc"),
}


def _relaid(x: Tensor, layout: str, wanted: str) -> Tensor:
    """Gives an axis that `layout` lacks the size 1, and drops one that `wanted` lacks."""
    missing = [letter for letter in wanted if letter not in layout]
    extra = [letter for letter in layout if letter not in wanted]
    grown, letters = x.unsqueeze(*range(len(missing))), [*missing, *layout]
    return grown.transpose(map(letters.index, [*extra, *wanted])).squeeze(*range(len(extra)))


def _window(op: ConvOperation | PoolingOperation, kernel: Tensor) -> Window:
    return Window(map(Slide, kernel.dims[-2:], op.strides.get_values(), op.dilations.get_values()))


def _cropped(result: Tensor, init: Tensor) -> Tensor:
    """The output decides how many windows there are, though the input may have room for more."""
    return result.slice(-2, 0, init.dims[-2]).slice(-1, 0, init.dims[-1])


@TO_TENON.on(*_LAYOUTS)
def conv(
    op: ConvOperation, converter: Converter, data: Tensor, kernel: Tensor, init: Tensor
) -> Tensor:
    layout, kernel_layout = _LAYOUTS[type(op)]
    data, start = (_relaid(x.cast(init.dtype), layout, "ngchw") for x in (data, init))
    kernel = _relaid(kernel.cast(init.dtype), kernel_layout, "gfchw")
    batch, groups, channels, *sizes = data.dims
    if not isinstance(groups, int):
        raise UnsupportedError("the number of groups is not fixed")
    filtered = sliding.conv(
        data.reshape([batch, groups * channels, *sizes]),
        kernel.reshape([groups * kernel.dims[1], *kernel.dims[2:]]),
        _window(op, kernel),
        groups,
    )
    return _relaid(start + _cropped(filtered, start).reshape(start.dims), "ngchw", layout)


@TO_TENON.on(ops.PoolingNchwMaxOp)
def pooling(
    op: ops.PoolingNchwMaxOp, converter: Converter, data: Tensor, kernel: Tensor, init: Tensor
) -> Tensor:
    return init.maximum(_cropped(sliding.pool(data, _window(op, kernel), "max"), init))


def _tosa_pool(op: tosa.MaxPool2DOp | tosa.AvgPool2DOp, data: Tensor, kind: str) -> Tensor:
    pads: Sequence[int] = op.pad.get_values()
    columns = (op.kernel.get_values(), op.stride.get_values(), (1, 1), pads[::2], pads[1::2])
    pooled = sliding.pool(_relaid(data, "nhwc", "nchw"), Window(map(Slide, *columns)), kind)
    return _relaid(pooled, "nchw", "nhwc")


@TO_TENON.on(tosa.MaxPool2DOp)
def max_pool(op: tosa.MaxPool2DOp, converter: Converter, data: Tensor) -> Tensor:
    require_nan_propagation(op)
    return _tosa_pool(op, data, "max")


@TO_TENON.on(tosa.AvgPool2DOp)
def average_pool(
    op: tosa.AvgPool2DOp, converter: Converter, data: Tensor, *zero_points: Tensor
) -> Tensor:
    if data.dtype not in FLOATS:
        raise UnsupportedError("the mean is quantized")
    return _tosa_pool(op, data, "data_mean")
