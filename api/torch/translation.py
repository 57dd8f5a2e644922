"""Keeps PyTorch's translation to ONNX from dropping arguments that change an op's result."""

from typing import Any

import torch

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
        if op is _ATEN.cross_entropy_loss and _has_soft_targets(arguments):
            decomposed.add(node.target)
    if not decomposed:
        return exported
    table = torch.export.default_decompositions()
    return exported.run_decompositions({op: table[op] for op in decomposed})


def _needs_distinct_samples(arguments: dict[str, Any]) -> bool:
    return arguments["num_samples"] != 1 and not arguments.get("replacement")


def _has_soft_targets(arguments: dict[str, Any]) -> bool:
    return arguments.get("label_smoothing") or arguments["target"].meta["val"].is_floating_point()
