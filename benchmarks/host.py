"""The measures that need no GPU."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import memory
import numpy as np
import onnx
from measuring import Row, in_fresh_process, least_seconds

import tenon

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.public_models import MINILM_RANGES, RESNET, minilm_path, noise, tokens


def _deep_encoder(copies=9):
    """MiniLM's graph several times over, each copy with small weights of its own."""
    source, rng = onnx.load(minilm_path()), np.random.default_rng(0)
    graph = onnx.helper.make_graph([], "deep", source.graph.input, [])
    inputs = {entry.name for entry in source.graph.input}
    for number in range(copies):
        copy = onnx.compose.add_prefix_graph(source.graph, f"{number}/", rename_inputs=False)
        for tensor in copy.initializer:
            if tensor.data_type == onnx.TensorProto.FLOAT:
                shape = [min(size, 2048) for size in tensor.dims]
                values = rng.standard_normal(shape, np.float32)
                tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
        assert inputs == {entry.name for entry in copy.input}
        graph.node.extend(copy.node)
        graph.initializer.extend(copy.initializer)
        graph.output.extend(copy.output)
    return onnx.helper.make_model(graph, opset_imports=source.opset_import, ir_version=8)


def _peak_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _load_and_optimize(tool, path):
    """Seconds, and megabytes above what the imports took."""
    if tool == "Tenon":

        def work(source):
            return tenon.optimize(tenon.load(source))
    else:
        import onnxsim

        def work(source):
            return onnxsim.simplify(onnx.load(source))

    with tempfile.TemporaryDirectory() as folder:
        # Both import much of themselves at their first use.
        tiny = (
            "<ir_version: 8, opset_import: ['': 17]> g (float[n] x) => (float[n] y) {y = Relu(x)}"
        )
        onnx.save(onnx.parser.parse_model(tiny.replace("'", '"')), f"{folder}/tiny.onnx")
        work(f"{folder}/tiny.onnx")
    before = _peak_megabytes()
    return least_seconds(lambda: work(path), 1), _peak_megabytes() - before


def optimizer_rows():
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(deep := _deep_encoder(), deep_path := f"{folder}/deep.onnx")
        for name, path in (
            ("MiniLM", minilm_path()),
            (f"{len(deep.graph.node):,} nodes", deep_path),
        ):
            ours, theirs = (
                min(in_fresh_process(_load_and_optimize, tool, path) for _ in range(3))
                for tool in ("Tenon", "onnxsim")
            )
            yield Row("load and optimize, time", name, "s", ours[0], "onnxsim", theirs[0], 2)
            yield Row("load and optimize, memory", name, "MB", ours[1], "onnxsim", theirs[1], 2)


def numpy_rows():
    import onnxruntime
    from threadpoolctl import threadpool_limits

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for name, path, feed in (
        ("MiniLM, 1 x 16 tokens", minilm_path(), tokens(1, 16)),
        ("MiniLM, 8 x 128 tokens", minilm_path(), tokens(8, 128)),
        ("ResNet-50, 1 image", RESNET.path(), {"pixel_values": noise(1, 3, 224, 224)}),
        ("ResNet-50, 8 images", RESNET.path(), {"pixel_values": noise(8, 3, 224, 224)}),
    ):
        run = tenon.compile(tenon.load(path), "numpy")
        session = onnxruntime.InferenceSession(str(path), options)
        # For the first call too: BLAS's threads would spin on after it, and count as CPU time.
        with threadpool_limits(1):
            (actual,), (expected,) = run(feed).values(), session.run(None, feed)
            assert np.linalg.norm(actual - expected) < 1e-4 * np.linalg.norm(expected)
            ours = least_seconds(partial(run, feed), 7)
        theirs = least_seconds(partial(session.run, None, feed), 7)
        yield Row("`numpy` back end", name, "ms", ours * 1e3, "onnxruntime", theirs * 1e3, 0.5)


def layer_rows():
    from contestants import parse_with_nvidia

    _, network, _parser = parse_with_nvidia(Path(minilm_path()).read_bytes())
    ours = tenon.build(tenon.load(minilm_path()), dims=MINILM_RANGES).num_layers
    yield Row(
        "TensorRT network", "MiniLM", "layers", ours, "NVIDIA's parser", network.num_layers, 3
    )


def memory_rows():
    for kind in memory.FILES:
        peak = memory.peak_over_weights(kind)
        yield Row("peak memory over 2 GB of weights", kind, "times", peak, "the limit", 1.2, 1)


MEASURES = {
    "optimize": optimizer_rows,
    "numpy": numpy_rows,
    "layers": layer_rows,
    "memory": memory_rows,
}
