"""Convolutions, pools and interpolation. What ONNX's own ops cannot state becomes gathers."""

from tenon.dialects.dtypes import FLOATS
from tenon.dialects.spatial import expansions, sliding
from tenon.dialects.spatial.numerics import neutral
from tenon.dialects.tenon.convolution import ConvOp, ConvTransposeOp
from tenon.dialects.tenon.interpolating import GridSampleOp, ResizeOp
from tenon.dialects.tenon.windows import FoldOp, PoolOp, UnfoldOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter, Source


@EXPORTERS.on(ConvOp)
def export_conv(
    op: ConvOp, graph: GraphWriter, data: Tensor, kernel: Tensor, bias: Tensor | None = None
) -> Source:
    window = op.window(kernel.dims[2:])
    if data.dtype not in FLOATS:
        return sliding.biased(expansions.conv(data, kernel, window, op.groups), bias)
    return graph.node("Conv", data, kernel, bias, group=op.groups, **window.properties())


@EXPORTERS.on(ConvTransposeOp)
def export_conv_transpose(
    op: ConvTransposeOp,
    graph: GraphWriter,
    data: Tensor,
    kernel: Tensor,
    sizes: Tensor,
    bias: Tensor | None = None,
) -> Source:
    window, wanted = op.window(kernel.dims[2:]), sizes.elements or ()
    if data.dtype not in FLOATS:
        result = expansions.conv_transpose(data, kernel, window, wanted, op.groups)
        return sliding.biased(result, bias)
    if (slack := static_shape(window.slack(data.dims[2:], wanted))) is None:
        return expansions.conv_transpose_without_slack(
            data, kernel, window, wanted, op.groups, bias
        )
    attributes = {"output_padding": slack if any(slack) else None, **window.properties()}
    return graph.node("ConvTranspose", data, kernel, bias, group=op.groups, **attributes)


@EXPORTERS.on(PoolOp)
def export_pool(op: PoolOp, graph: GraphWriter, data: Tensor, kernel: Tensor) -> Source:
    window = op.window(kernel.elements or ())
    op_type = "MaxPool" if op.kind == "max" else "AveragePool"
    if data.dtype in FLOATS and window.covers(data.dims[2:]):
        return graph.node(f"Global{op_type}", data)
    is_plain = data.dtype in FLOATS and static_shape(window.kernel) is not None
    if not is_plain or expansions.needs_data_shares(window, op.kind):
        return expansions.pool(data, window, op.kind)
    if not window.has_narrow_pads():
        data, window = sliding.padded(data, window, neutral(op.kind, data.dtype)), window.unpadded()
    attributes = {"count_include_pad": 1 if op.kind == "mean" else None, **window.properties()}
    return graph.node(op_type, data, kernel_shape=window.kernel, **attributes)


@EXPORTERS.on(UnfoldOp)
def export_unfold(op: UnfoldOp, graph: GraphWriter, data: Tensor, kernel: Tensor) -> Source:
    return expansions.unfold(data, op.window(kernel.elements or ()))


@EXPORTERS.on(FoldOp)
def export_fold(op: FoldOp, graph: GraphWriter, data: Tensor, sizes: Tensor) -> Source:
    return expansions.fold(data, op.own_window(), sizes.elements or ())


@EXPORTERS.on(ResizeOp)
def export_resize(op: ResizeOp, graph: GraphWriter, data: Tensor, sizes: Tensor) -> Source:
    return graph.node(
        "Resize",
        *(data, None, None, graph.builder.dims(sizes.elements or ())),
        mode=op.mode,
        coordinate_transformation_mode=op.transform,
        nearest_mode=op.rounding if op.mode == "nearest" else None,
        cubic_coeff_a=op.cubic_coefficient if op.mode == "cubic" else None,
    )


@EXPORTERS.on(GridSampleOp)
def export_grid_sample(op: GridSampleOp, graph: GraphWriter, data: Tensor, grid: Tensor) -> Source:
    return graph.node(
        "GridSample", data, grid, padding_mode=op.padding, align_corners=op.align_corners
    )
