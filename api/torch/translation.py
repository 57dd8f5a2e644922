"""Keeps PyTorch's translation to ONNX from changing what an op means."""

from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from tenon.dialects.errors import UnsupportedError

_ATEN = torch.ops.aten

_DROPPED = {
    _ATEN.allclose: "equal_nan",
    _ATEN.avg_pool2d: "divisor_override",
    _ATEN.avg_pool3d: "divisor_override",
    _ATEN.embedding: "scale_grad_by_freq",
    _ATEN.embedding_bag: "scale_grad_by_freq",
}
"""Each is harmless where it is false or None."""


def translatable(exported: Any) -> Any:
    """The exported program, with PyTorch's own decompositions for what would be mistranslated."""
    decomposed = set()
    # A stretch under `no_grad` or autocast is a graph of its own.
    for node in (node for part in exported.graph_module.modules() for node in part.graph.nodes):
        if (op := getattr(node.target, "overloadpacket", None)) is None:
            continue
        names = [argument.name for argument in node.target._schema.arguments]
        arguments = dict(zip(names, node.args, strict=False)) | node.kwargs
        if op in _DROPPED and arguments.get(_DROPPED[op]):
            raise UnsupportedError(f"PyTorch cannot export {op.__name__} with {_DROPPED[op]}")
        if op is _ATEN.multinomial and _needs_distinct_samples(arguments):
            raise UnsupportedError("PyTorch cannot export multinomial without replacement")
        if op is _ATEN.squeeze and "dim" in arguments:
            _squeeze_only_unit_axes(node, arguments["self"], arguments["dim"])
        if op is _ATEN.cross_entropy_loss and _has_soft_targets(arguments):
            decomposed.add(node.target)
    if not decomposed:
        return exported
    table = torch.export.default_decompositions()
    return exported.run_decompositions({op: table[op] for op in decomposed})


def _squeeze_only_unit_axes(node: Any, data: Any, axes: int | list[int]) -> None:
    """PyTorch leaves an axis that is not of size 1, where ONNX fails."""
    shape, listed = data.meta["val"].shape, [axes] if isinstance(axes, int) else axes
    units = [axis for axis in listed if shape and statically_known_true(shape[axis] == 1)]
    if len(shape) - len(units) == node.meta["val"].ndim and units != listed:
        node.target = _ATEN.squeeze.dims if units else _ATEN.alias.default
        node.args, node.kwargs = (data, units) if units else (data,), {}


def _needs_distinct_samples(arguments: dict[str, Any]) -> bool:
    return arguments["num_samples"] != 1 and not arguments.get("replacement")


def _has_soft_targets(arguments: dict[str, Any]) -> bool:
    return arguments.get("label_smoothing") or arguments["target"].meta["val"].is_floating_point()
