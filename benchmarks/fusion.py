"""Counts the kernels that TensorRT-RTX fuses a network into, and their bytes. It needs no GPU.

    uv run --group benchmarks benchmarks/fusion.py [--only REGEX] [--list] [MODEL.onnx]

With no model it takes the workloads of the GPU benchmark, in f16. A model must have fixed shapes.
"""

import argparse
import re
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import contestants
from workloads import WORKLOADS

import tenon
from tenon.lowering import tensorrt_api

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.fusion import kernels_of


def build_with_parser(model):
    try:
        builder, network, _parser = contestants.parse_with_nvidia(model)
    except NotImplementedError:
        return
    (config := builder.create_builder_config()).clear_flag(tensorrt_api.tensorrt().BuilderFlag.TF32)
    config.profiling_verbosity = tensorrt_api.tensorrt().ProfilingVerbosity.DETAILED
    builder.build_serialized_network(network, config)


def exported(module):
    with tempfile.TemporaryDirectory() as folder:
        tenon.save(tenon.optimize(module), path := Path(folder, "model.onnx"))
        return path.read_bytes()


def report(name, module, model, listing):
    ours, theirs = (
        kernels_of(build)
        for build in (partial(tenon.build, module), partial(build_with_parser, model))
    )
    cells = [
        f"{len(kernels)} | {sum(k.bytes for k in kernels) / 1e6:,.1f}" if kernels else "fails | "
        for kernels in (ours, theirs)
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for kernel in ours if listing else ():
        print(f"    {kernel.kind:16}{kernel.bytes / 1e6:8.1f} MB  {kernel.name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", type=Path)
    parser.add_argument(
        "--only", default="(normals|forces|minilm) large|(cam|vit|hvp|training) small"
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


if __name__ == "__main__":
    main()
