"""One engine at one set of shapes, as a CUDA graph."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from tenon.runtime.gpu.arrays import (
    Allocator,
    ResidentArray,
    Tensor,
    fill,
    lasting_array,
)
from tenon.runtime.gpu.context import Context
from tenon.runtime.gpu.cuda import capture

MAX_STAGED_BYTES = 32 << 20
"""A graph has fixed addresses, so calls copy in and out. Past this size that costs too much."""


class Replay:
    """It has the context to itself: a change of shape there would spoil the graph."""

    graph: Any = None
    """None if the capture failed."""

    def __init__(self, context: Context, inputs: Sequence[Tensor]) -> None:
        self._context, self._device = context, (device := context.device)
        allocate = partial(lasting_array, device)
        self._staged = {
            position: fill(
                device, allocate(inputs[position].shape, inputs[position].dtype), inputs[position]
            )
            for position in _staged_positions(context, inputs)
        }
        bound = [self._staged.get(position, tensor) for position, tensor in enumerate(inputs)]
        # A context's first run does work that cannot be captured.
        self._outputs = context.run(bound, allocate)
        with device.on_own_stream():
            device.synchronize()
            if context.is_capturable():
                self.graph = capture(device, context.enqueue)

    def __del__(self) -> None:
        if self.graph is not None:
            with self._device.releasing():
                self._device.cuda.cuGraphExecDestroy(self.graph)

    @staticmethod
    def suits(context: Context, inputs: Sequence[Tensor]) -> bool:
        shapes = context.output_shapes(inputs)
        if context.engine.host_outputs or any(size < 0 for shape in shapes for size in shape):
            return False
        outputs = zip(shapes, context.engine.dtypes, strict=True)
        size = sum(math.prod(shape) * dtype.itemsize for shape, dtype in outputs)
        size += sum(inputs[position].nbytes for position in _staged_positions(context, inputs))
        return size <= MAX_STAGED_BYTES

    def run(self, inputs: Sequence[Tensor], allocate: Allocator) -> list[Tensor]:
        """The results are the graph's own buffers, which its next run overwrites."""
        device = self._device
        for position, buffer in self._staged.items():
            fill(device, buffer, inputs[position])
        device.launch(self.graph)
        return self._outputs


def _staged_positions(context: Context, inputs: Sequence[Tensor]) -> list[int]:
    engine = context.engine
    return [
        position
        for position, name in enumerate(engine.built.inputs)
        if name not in engine.host_inputs and not isinstance(inputs[position], ResidentArray)
    ]
