"""A model as engines and the host ops between them, in memory and in a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import Rewriter

from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import entry_function
from tenon.dialects.types import dtype_of
from tenon.formats.mlir_file import pack_module, unpack_module
from tenon.formats.sources import reading
from tenon.lowering.partition import engines_in, host_ops
from tenon.runtime.backends import chosen_backend
from tenon.runtime.built_engine import BuiltEngine
from tenon.runtime.model import CompiledModel, InterpretedModel
from tenon.runtime.plan_file import read_plan, write_plan
from tenon.runtime.program import Program


@dataclass(frozen=True, repr=False)
class Plan:
    program: Program
    """Partitioned: its entry function calls one function for each engine."""
    built: Sequence[BuiltEngine]

    @property
    def module(self) -> ModuleOp:
        return self.program.module

    @property
    def engines(self) -> list[bytes]:
        return [engine.serialized for engine in self.built]

    @property
    def num_layers(self) -> int:
        return sum(engine.num_layers for engine in self.built)

    @property
    def fallback_ops(self) -> list[str]:
        """The names of the ops that run on the host."""
        return [op.name for op in host_ops(entry_function(self.module))]

    @property
    def portable(self) -> bool:
        """Whether it holds its engines' layers, to rebuild them or run them on NumPy."""
        return len(engines_in(self.module)) == len(self.built)

    def __repr__(self) -> str:
        return (
            f"Plan(engines={len(self.built)}, num_layers={self.num_layers}, "
            f"fallback_ops={self.fallback_ops})"
        )

    def load(self, backend: str = "auto", *, device: int | None = None) -> CompiledModel:
        """The plan as a function from named inputs to named outputs."""
        if not self.portable and backend in ("numpy", "trt-sim"):
            raise TenonError("the plan was saved with portable=False, so it runs only on a GPU")
        backend = chosen_backend(backend if self.portable else "tensorrt", device)
        if backend == "tensorrt":
            raise TenonError("not yet")
        return InterpretedModel(self.program, backend)

    def save(self, path: str | PathLike[str], *, portable: bool = True) -> None:
        """Writes one file, atomically. Unless `portable`, only the engines hold the weights."""
        program = self.program
        text, constants = pack_module(self.module if portable else _without_layers(self.module))
        facts = {
            "module": text,
            "ranges": program.ranges,
            "weights": list(program.weights),
            "tf32": program.tf32,
            "engines": [engine.facts() for engine in self.built],
        }
        engines = {e.name: np.frombuffer(e.serialized, np.uint8) for e in self.built}
        groups = {"constant": constants, "weight": program.weights, "engine": engines}
        arrays = {f"{kind}/{key}": group[key] for kind, group in groups.items() for key in group}
        write_plan(Path(path), facts, arrays)

    @staticmethod
    def read(path: str | PathLike[str]) -> Plan:
        facts, arrays = read_plan(Path(path))
        with reading(str(path)):
            module = unpack_module(facts["module"], _group(arrays, "constant"), str(path))
        weights, engines = _group(arrays, "weight"), _group(arrays, "engine")
        arguments = entry_function(module).args
        typed = zip(facts["weights"], arguments[len(arguments) - len(weights) :], strict=True)
        program = Program(
            module,
            {name: tuple(span) for name, span in facts["ranges"].items()},
            {name: weights[name].view(dtype_of(argument)) for name, argument in typed},
            facts["tf32"],
        )
        built = [
            BuiltEngine.of(entry, engines[entry["name"]].tobytes()) for entry in facts["engines"]
        ]
        return Plan(program, built)


def _group(arrays: Mapping[str, Array], kind: str) -> dict[str, Array]:
    return {key.partition("/")[2]: arrays[key] for key in arrays if key.startswith(f"{kind}/")}


def _without_layers(module: ModuleOp) -> ModuleOp:
    for engine in engines_in(copy := module.clone()):
        inputs, outputs = engine.function_type.inputs.data, engine.function_type.outputs.data
        Rewriter.replace_op(engine, FuncOp.external(engine.sym_name.data, inputs, outputs))
    return copy
