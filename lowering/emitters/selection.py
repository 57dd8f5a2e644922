"""The layer of `dialects/trt/selection.py`."""

from typing import Any

from tenon.dialects.trt.selection import TopKLayer
from tenon.dialects.types import rank_of
from tenon.lowering.network import EMITTERS, NetworkEmitter, axes_mask


@EMITTERS.on(TopKLayer)
def top_k(op: TopKLayer, net: NetworkEmitter) -> Any:
    axes = axes_mask([rank_of(op.data) - 1])
    return net.network.add_topk(net[op.data], net.trt.TopKOperation.MIN, op.k, axes)
