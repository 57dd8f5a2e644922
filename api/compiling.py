"""Turning modules into things that run."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tenon.optimizing import transformed
from tenon.runtime.backends import chosen_backend, fitted
from tenon.runtime.building import Builder
from tenon.runtime.gpu.model import GpuModel
from tenon.runtime.model import CompiledModel, InterpretedModel
from tenon.runtime.pipeline import prepare
from tenon.runtime.plan import Plan

Dims = Mapping[str, int | Sequence[int]]
Examples = Sequence[Mapping[str, Any]]


def compile(
    module: ModuleOp,
    backend: str = "auto",
    *,
    dims: Dims | None = None,
    examples: Examples | None = None,
    precision: str | None = None,
    device: int | None = None,
    require_full: bool = False,
    swappable: bool | Collection[str] = False,
    progress: bool = False,
) -> CompiledModel:
    """A function from named inputs to named outputs. The options are those of `build`.

    A dim with no range takes any size: the engines are built for the first call, and widened
    when a later one needs it.
    """
    module, backend = transformed(module), chosen_backend(backend, device)
    program = prepare(
        module,
        lower=backend != "numpy",
        precision=precision,
        require_full=require_full,
        swappable=swappable,
        dims=dims,
    )
    feeds = program.arrays_of(() if examples is None else examples)
    program = program.spanning(feeds)
    if backend != "tensorrt":
        return InterpretedModel(program, backend)
    builder = Builder(program.tf32, device or 0, progress)
    program = fitted(program, builder.device)
    has_ranges = feeds or (dims and len(dims) == len(program.signature.dim_names))
    return GpuModel(program, builder, builder.build_all(program, feeds) if has_ranges else None)


def build(
    module: ModuleOp,
    dims: Dims | None = None,
    examples: Examples | None = None,
    *,
    precision: str | None = None,
    device: int | None = None,
    require_full: bool = False,
    swappable: bool | Collection[str] = False,
    progress: bool = False,
) -> Plan:
    """Builds the module's engines. TensorRT-RTX needs no GPU for that.

    Args:
        dims: (min, opt, max) for each named dim.
        examples: feeds that span the other dims, and the values of inputs that decide shapes.
        precision: "tf32", "f16" or "bf16". By default each tensor keeps its type.
        device: the number of the GPU.
        require_full: refuse a model that leaves an op on the host.
        swappable: the weights that `set_weights` may replace, or True for all of floats.
        progress: show a bar during a long build, if stderr is a terminal.
    """
    program = prepare(
        transformed(module),
        lower=True,
        precision=precision,
        require_full=require_full,
        swappable=swappable,
        dims=dims,
    )
    feeds = program.arrays_of(() if examples is None else examples)
    program = fitted(program.spanning(feeds), device or 0)
    return Plan(program, Builder(program.tf32, device or 0, progress).build_all(program, feeds))


def load_plan(
    path: str | PathLike[str], backend: str = "auto", *, device: int | None = None
) -> CompiledModel:
    """What `Plan.save` wrote, as a function from named inputs to named outputs."""
    return Plan.read(path).load(backend, device=device)
