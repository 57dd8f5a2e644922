"""A model as engines and the host ops between them, in memory and in a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
from tenon.lowering.partition import engines_in, host_ops
from tenon.lowering.tensorrt_api import installed_package
from tenon.runtime.backends import chosen_backend, fitted, gpu_problem
from tenon.runtime.building import Builder
from tenon.runtime.built_engine import BuiltEngine
from tenon.runtime.gpu.model import GpuModel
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
        if not self.portable and (backend in ("numpy", "trt-sim") or gpu_problem(device)):
            raise TenonError(
                "the plan was saved with portable=False, so it runs only on a GPU: "
                f"{gpu_problem(device) or f'not on {backend}'}"
            )
        backend = chosen_backend(backend, device)
        if backend != "tensorrt":
            return InterpretedModel(self.program, backend)
        builder = Builder(self.program.tf32, device or 0)
        plan = self
        if self.portable and (program := fitted(self.program, builder.device)) is not self.program:
            plan = self._rebuilt(program, builder)
        return GpuModel(plan.program, builder, plan.built)

    def final(self) -> Plan:
        """With engines that keep their accuracy on any GPU, for where nothing can rebuild them."""
        if self.program.may_round and self.portable and installed_package() == "tensorrt_rtx":
            return self._rebuilt(self.program.with_exact_products(), Builder())
        return self

    def _rebuilt(self, program: Program, builder: Builder) -> Plan:
        pairs = zip(engines_in(program.module), self.built, strict=True)
        return Plan(program, [builder.build(function, old.profiles) for function, old in pairs])

    def save(self, path: str | PathLike[str], *, portable: bool = True) -> None:
        """Writes one file, atomically. Unless `portable`, only the engines hold the weights."""
        (self if portable else self.final()._without_layers())._write(Path(path))

    def _without_layers(self) -> Plan:
        for engine in engines_in(module := self.module.clone()):
            inputs, outputs = engine.function_type.inputs.data, engine.function_type.outputs.data
            Rewriter.replace_op(engine, FuncOp.external(engine.sym_name.data, inputs, outputs))
        return Plan(replace(self.program, module=module), self.built)

    def _write(self, path: Path) -> None:
        program = self.program
        text, constants = pack_module(self.module)
        facts = {
            "module": text,
            "ranges": program.ranges,
            "weights": list(program.weights),
            "tf32": program.tf32,
            "may_round": program.may_round,
            "engines": [engine.facts() for engine in self.built],
        }
        engines = {e.name: np.frombuffer(e.serialized, np.uint8) for e in self.built}
        groups = {"constant": constants, "weight": program.weights, "engine": engines}
        arrays = {f"{kind}/{key}": group[key] for kind, group in groups.items() for key in group}
        write_plan(path, facts, arrays)

    @staticmethod
    def read(path: str | PathLike[str]) -> Plan:
        facts, arrays = read_plan(Path(path))
        module = unpack_module(facts["module"], _group(arrays, "constant"), str(path))
        weights, engines = _group(arrays, "weight"), _group(arrays, "engine")
        arguments = entry_function(module).args
        typed = zip(facts["weights"], arguments[len(arguments) - len(weights) :], strict=True)
        program = Program(
            module,
            {name: tuple(span) for name, span in facts["ranges"].items()},
            {name: weights[name].view(dtype_of(argument)) for name, argument in typed},
            facts["tf32"],
            facts["may_round"],
        )
        built = [
            BuiltEngine.of(entry, engines[entry["name"]].tobytes()) for entry in facts["engines"]
        ]
        return Plan(program, built)


def _group(arrays: Mapping[str, Array], kind: str) -> dict[str, Array]:
    return {key.partition("/")[2]: arrays[key] for key in arrays if key.startswith(f"{kind}/")}
