"""Counts the kernels that TensorRT-RTX fuses a network into, and their bytes. It needs no GPU.

    uv run --group benchmarks benchmarks/fusion.py [--only REGEX] [--list] [MODEL.onnx]

With no model it takes the workloads of the GPU benchmark in f16, and the public MiniLM in f32 with
dynamic sizes. A model of your own must have fixed shapes.
"""

import argparse
import re
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import contestants
import onnx
from workloads import WORKLOADS

import tenon
from tenon.lowering import tensorrt_api

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.fusion import kernels_of
from support.public_models import MINILM_RANGES, WORD_EMBEDDINGS, minilm_path


def build_with_parser(model, dims):
    try:
        builder, network, _parser = contestants.parse_with_nvidia(model)
    except NotImplementedError:
        return
    (config := builder.create_builder_config()).clear_flag(tensorrt_api.tensorrt().BuilderFlag.TF32)
    config.profiling_verbosity = tensorrt_api.tensorrt().ProfilingVerbosity.DETAILED
    if dims:
        profile = builder.create_optimization_profile()
        for entry in onnx.load_from_string(model).graph.input:
            axes = entry.type.tensor_type.shape.dim
            spans = (dims.get(axis.dim_param, [axis.dim_value] * 3) for axis in axes)
            profile.set_shape(entry.name, *zip(*spans, strict=True))
        config.add_optimization_profile(profile)
    builder.build_serialized_network(network, config)


def exported(module):
    with tempfile.TemporaryDirectory() as folder:
        tenon.save(tenon.optimize(module), path := Path(folder, "model.onnx"))
        return path.read_bytes()


def report(name, module, model, listing, dims=None):
    ours, theirs = (
        kernels_of(build)
        for build in (partial(tenon.build, module, dims), partial(build_with_parser, model, dims))
    )
    cells = []
    for kernels in (ours, theirs):
        megabytes = f"{sum(kernel.bytes for kernel in kernels) / 1e6:,.1f}"
        cells += [str(len(kernels) or "fails"), megabytes if kernels and not dims else ""]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for kernel in ours if listing else ():
        print(f"    {kernel.kind:16}{kernel.bytes / 1e6:8.1f} MB  {kernel.name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", type=Path)
    parser.add_argument(
        "--only", default="(normals|forces|minilm) large|(cam|vit|hvp|training) small|public"
    )
    parser.add_argument("--list", action="store_true", help="print Tenon's kernels")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| workload | Tenon's kernels | MB | the parser's kernels | MB |")
    print("| --- | --- | --- | --- | --- |")
    if args.model:
        report(args.model.name, tenon.load(args.model), args.model.read_bytes(), args.list)
        return
    for name in filter(re.compile(args.only).search, WORKLOADS):
        job = contestants.Job(name, WORKLOADS[name](), "float16", False, "cpu")
        report(f"{name}, forward", contestants.tenon_module(job)[0], job.onnx, args.list)
        job.differentiate = True
        module, _ = contestants.tenon_module(job)
        report(f"{name}, {job.kind}", module, exported(module), args.list)
    if re.search(args.only, name := "public MiniLM"):
        module = tenon.load(path := Path(minilm_path()))
        report(f"{name}, forward", module, path.read_bytes(), args.list, MINILM_RANGES)
        module = tenon.grad(module, WORD_EMBEDDINGS)
        report(f"{name}, gradient", module, exported(module), args.list, MINILM_RANGES)


if __name__ == "__main__":
    main()
