"""Tenon and its peers. Each turns a `Job` into a function that queues it, and gives the results."""

import io
from dataclasses import dataclass
from functools import cached_property, partial
from types import SimpleNamespace

import numpy as np
import onnx
import torch
from torch.nn import functional
from workloads import LEARNING_RATE, Workload

import tenon
from tenon.dialects.tenon.autodiff import StopGradientOp
from tenon.lowering import tensorrt_api

TORCH_LAYERS = SimpleNamespace(
    relu=functional.relu,
    gelu=functional.gelu,
    softplus=functional.softplus,
    layer_norm=lambda x, scale, bias: functional.layer_norm(x, [len(scale)], scale, bias),
    attention=lambda *heads: functional.scaled_dot_product_attention(
        *(x.transpose(1, 2) for x in heads)
    ).transpose(1, 2),
    conv=functional.conv2d,
    max_pool=lambda x: functional.max_pool2d(x, 3, 2, 1),
    segment_sum=lambda rows, segments, like: torch.zeros_like(like).scatter_add(
        0, segments[:, None].expand_as(rows), rows
    ),
)


@dataclass
class Job:
    name: str
    workload: Workload
    dtype: str
    differentiate: bool
    device: str

    def __str__(self):
        return f"{self.name} {self.dtype} {self.kind}"

    @property
    def kind(self):
        return self.workload.kind if self.differentiate else "forward"

    def typed(self, arrays):
        return {n: a.astype(self.dtype) if a.dtype.kind == "f" else a for n, a in arrays.items()}

    def tensors(self, arrays, device=None):
        typed = self.typed(arrays).items()
        return {name: torch.from_numpy(array).to(device or self.device) for name, array in typed}

    @cached_property
    def onnx(self):
        """The forward model, as PyTorch's exporter writes it."""
        work, weights = self.workload, self.tensors(self.workload.weights, "cpu")

        class Model(torch.nn.Module):
            def forward(self, *inputs):
                return work.model(
                    TORCH_LAYERS, weights | dict(zip(work.inputs, inputs, strict=True))
                )

        examples, file = tuple(self.tensors(work.inputs, "cpu").values()), io.BytesIO()
        names = {"input_names": list(work.inputs), "output_names": ["y"]}
        torch.onnx.export(Model(), examples, file, dynamo=False, opset_version=20, **names)
        return file.getvalue()


def _task(job, transforms, model):
    """What torch and JAX compute. An HVP is taken along the point itself."""

    def task(inputs):
        chosen = {name: inputs[name] for name in job.workload.wrt}
        if job.kind == "forward":
            return [model(inputs)]

        def gradient(chosen):
            return transforms.grad(lambda chosen: model(inputs | chosen).sum())(chosen)

        if job.kind == "hvp":
            results = transforms.vjp(gradient, chosen)[1](chosen)[0]
        else:
            results = gradient(chosen)
        if job.kind == "step":
            results = {name: chosen[name] - LEARNING_RATE * results[name] for name in chosen}
        return [results[name] for name in chosen]

    return task


def _torch_task(job):
    """The function, and its argument."""
    torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark = False, True
    weights, inputs = (
        {
            name: x.contiguous(memory_format=torch.channels_last) if x.ndim == 4 else x
            for name, x in job.tensors(arrays).items()
        }
        for arrays in (job.workload.weights, job.workload.inputs)
    )
    task = _task(job, torch.func, lambda values: job.workload.model(TORCH_LAYERS, weights | values))
    return task, inputs


def with_eager_torch(job):
    return partial(*_torch_task(job))


def with_compiled_torch(job):
    task, inputs = _torch_task(job)
    torch.compiler.reset()
    compiled = torch.compile(task, dynamic=False, fullgraph=True)
    return _replayed(lambda: compiled(inputs))


def _replayed(enqueue):
    """Captures the work as one CUDA graph."""
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        for _ in range(3):
            enqueue()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream):
        results = enqueue()

    def replay(keep_alive=enqueue):
        graph.replay()
        return results

    return replay


def with_jax(job):
    import jax
    from jax import lax, nn

    jax.config.update("jax_default_matmul_precision", "highest" if job.dtype == "float32" else None)
    fused = "cudnn" if (job.device, job.dtype) == ("cuda", "float16") else None
    layers = SimpleNamespace(
        relu=nn.relu,
        gelu=lambda x: nn.gelu(x, approximate=False),
        softplus=nn.softplus,
        layer_norm=lambda x, scale, bias: nn.standardize(x) * scale + bias,
        attention=lambda *heads: nn.dot_product_attention(*heads, implementation=fused),
        conv=lambda x, kernel, bias, stride, pad: (
            lax.conv(x, kernel, [stride] * 2, [(pad, pad)] * 2) + bias[:, None, None]
        ),
        max_pool=lambda x: lax.reduce_window(
            x, -np.inf, lax.max, (1, 1, 3, 3), (1, 1, 2, 2), [(0, 0), (0, 0), (1, 1), (1, 1)]
        ),
        segment_sum=lambda rows, segments, like: jax.ops.segment_sum(rows, segments, len(like)),
    )

    @jax.jit
    def task(weights, inputs):
        return _task(job, jax, lambda values: job.workload.model(layers, weights | values))(inputs)

    arrays = jax.device_put([job.typed(job.workload.weights), job.typed(job.workload.inputs)])
    return lambda: task(*arrays)


def tenon_module(job):
    """The module, and the names of its results."""
    forward, work = tenon.load(onnx.ModelProto.FromString(job.onnx)), job.workload
    if job.kind == "forward":
        return forward, ["y"]
    specs = {name: (array.dtype, array.shape) for name, array in job.typed(work.inputs).items()}

    def traced(function):
        return tenon.trace(lambda *xs: function(dict(zip(specs, xs, strict=True))), specs)

    def gradient_of(function):
        module = tenon.grad(traced(lambda xs: {"loss": function(xs)}), wrt=work.wrt, of="loss")
        return lambda xs: _gradients(tenon.call(module, xs))

    gradient = gradient_of(lambda xs: tenon.call(forward, xs)["y"].sum())
    if job.kind == "hvp":
        (name,), slope = work.wrt, gradient
        gradient = gradient_of(lambda xs: (slope(xs)[name] * xs[name].apply(StopGradientOp)).sum())

    def results(xs):
        found = gradient(xs)
        if job.kind == "step":
            found = {name: xs[name] - found[name] * LEARNING_RATE for name in found}
        return {f"result_{name}": tensor for name, tensor in found.items()}

    return traced(results), [f"result_{name}" for name in work.wrt]


def _gradients(outputs):
    return {name.removeprefix("grad_"): x for name, x in outputs.items() if name != "loss"}


def with_tenon(job):
    module, names = tenon_module(job)
    if job.device == "cuda":
        run, feed = tenon.compile(module, "tensorrt"), job.tensors(job.workload.inputs)
    else:
        run, feed = tenon.compile(module, "trt-sim"), job.typed(job.workload.inputs)
    return lambda: list(map(run(feed).get, names))


def parse_with_nvidia(model):
    """A builder, its network, and NVIDIA's ONNX parser, which filled it and owns the weights."""
    trt, logger = tensorrt_api.tensorrt(), tensorrt_api.logger()
    network = tensorrt_api.create_network(builder := trt.Builder(logger))
    if not (parser := trt.OnnxParser(network, logger)).parse(model):
        raise NotImplementedError(parser.get_error(0).desc())
    return builder, network, parser


def with_nvidia_parser(job):
    trt = tensorrt_api.tensorrt()
    builder, network, _parser = parse_with_nvidia(job.onnx)
    (config := builder.create_builder_config()).clear_flag(trt.BuilderFlag.TF32)
    if (serialized := builder.build_serialized_network(network, config)) is None:
        raise NotImplementedError("the network does not build")
    engine = (runtime := trt.Runtime(tensorrt_api.logger())).deserialize_cuda_engine(serialized)
    context, tensors = engine.create_execution_context(), job.tensors(job.workload.inputs)
    shape, dtype = tuple(engine.get_tensor_shape("y")), getattr(torch, job.dtype)
    tensors["y"] = torch.empty(shape, dtype=dtype, device="cuda")
    for name in engine:
        context.set_tensor_address(name, tensors[name].data_ptr())

    def enqueue(keep_alive=(runtime, engine)):
        context.execute_async_v3(torch.cuda.current_stream().cuda_stream)
        return [tensors["y"]]

    return _replayed(enqueue)


CONTESTANTS = {
    "eager torch": with_eager_torch,
    "torch.compile": with_compiled_torch,
    "jax.jit": with_jax,
    "NVIDIA's parser": with_nvidia_parser,
    "Tenon": with_tenon,
}
