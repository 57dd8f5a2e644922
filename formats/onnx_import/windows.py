"""The `Window` that a node's attributes describe."""

from tenon.dialects.dims import Dim, Shape, ceil_div, floor_div, maximum
from tenon.dialects.errors import TenonError
from tenon.dialects.spatial import sliding
from tenon.dialects.spatial.window import Slide, Window
from tenon.dialects.tensor import Operand, Tensor
from tenon.dialects.types import static_shape
from tenon.formats.onnx_import.node import Node

SAME = ("SAME_UPPER", "SAME_LOWER")


def auto_pad(node: Node) -> str:
    if not node.get("auto_pad"):
        return "NOTSET"
    return node.choice("auto_pad", "NOTSET", "VALID", *SAME)


def per_axis(node: Node, name: str, length: int, least: int) -> list[int]:
    """A list attribute, whose least value is also its default."""
    values = node.get(name) or [least] * length
    if len(values) != length or min(values, default=least) < least:
        raise TenonError(f"{name} must be {length} numbers of at least {least}")
    return values


def stated_window(node: Node, kernel: Shape, sizes: Shape) -> Window:
    """The window over axes of these sizes, with no automatic pads."""
    if (rank := len(sizes)) != len(kernel) or not rank:
        raise TenonError(f"a kernel of {len(kernel)} axes cannot slide over {rank} spatial axes")
    pads = per_axis(node, "pads", 2 * rank, 0) if auto_pad(node) == "NOTSET" else [0] * (2 * rank)
    strides, dilations = (per_axis(node, name, rank, 1) for name in ("strides", "dilations"))
    return Window(map(Slide, kernel, strides, dilations, pads[:rank], pads[rank:]))


def share_before(node: Node, total: Dim) -> Dim:
    """The part of an automatic pad that goes before the axis."""
    return floor_div(total, 2) if auto_pad(node) == "SAME_UPPER" else ceil_div(total, 2)


def auto_padded(
    node: Node, data: Tensor, kernel: Shape, fill: Operand = 0
) -> tuple[Tensor, Window]:
    """A pad that depends on a dynamic size is added to the data, and any other to the window."""
    slides = list(stated_window(node, kernel, data.dims[2:]))
    for axis, slide in enumerate(slides if auto_pad(node) in SAME else ()):
        size = data.dims[2 + axis]
        needed = slide.extent(ceil_div(size, slide.stride))
        total = maximum(needed - size, 0)
        before = share_before(node, total)
        if pads := static_shape([before, total - before]):
            slides[axis] = slide._replace(before=pads[0], after=pads[1])
        else:
            data = sliding.reframed(data, 2 + axis, before, needed, fill)
    return data, Window(slides)
