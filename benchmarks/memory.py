"""Peak memory of load, optimize, grad and build for 2 GB of weights, until TensorRT's builder runs.

uv run python benchmarks/memory.py
"""

import os
import re
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np

import tenon
from tenon.dialects.tenon.matmul import MatMulOp
from tenon.dialects.tenon.unary import TanhOp

WIDTH = 4096
LAYER_BYTES = 4 * WIDTH * (WIDTH + 1)
FILES = {
    "one ONNX file": ("model.onnx", 31),
    "ONNX with external data": ("model.onnx", 32),
    "MLIR with a weights file": ("model.mlir", 32),
}
"""The name and the number of layers. Protobuf holds 31 of them."""


def peak_over_weights(kind: str) -> float:
    """The peak resident memory of a new process, imports and mapped pages included. Linux only."""
    name, layers = FILES[kind]
    with tempfile.TemporaryDirectory() as folder:
        tenon.save(_perceptron(layers), path := Path(folder) / name)
        environment = {**os.environ, "TENON_CACHE_DIR": folder}
        printed = subprocess.check_output([sys.executable, __file__, path], env=environment)
    return int(printed) / (layers * LAYER_BYTES)


def _perceptron(layers: int):
    # Overlapping views, so that making the model takes the memory of one layer.
    pool = np.random.default_rng(0).standard_normal(WIDTH * WIDTH + layers, np.float32) / 64

    def forward(x):
        for i in range(layers):
            weight = x.builder.weight(f"w{i}", pool[i : i + WIDTH * WIDTH].reshape(WIDTH, WIDTH))
            bias = x.builder.weight(f"b{i}", pool[i : i + WIDTH])
            x = (x.apply(MatMulOp, weight, transpose_rhs=True) + bias).apply(TanhOp)
        return {"y": x}

    return tenon.trace(forward, {"x": ("float32", ["batch", WIDTH])})


def _print_peak_at_the_builder(path: str) -> None:
    def watch(frame, event, function):
        if event == "c_call" and function.__name__ == "build_serialized_network":
            kibibytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
            print(int(kibibytes) * 1024, flush=True)
            os._exit(0)

    module = tenon.grad(tenon.optimize(tenon.load(path)), wrt=["x"])
    threading.setprofile(watch)
    sys.setprofile(watch)
    tenon.build(module, dims={"batch": (1, 8, 32)})


if __name__ == "__main__":
    if len(sys.argv) > 1:
        _print_peak_at_the_builder(sys.argv[1])
    else:
        for kind in FILES:
            print(f"{kind}: {peak_over_weights(kind):.2f}x the weights")
