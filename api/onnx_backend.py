"""The `onnx.backend` API. The device "CPU" is the NumPy back end, and "CUDA" is TensorRT."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend.base import Backend, BackendRep, namedtupledict

from tenon.compiling import compile
from tenon.dialects.errors import TenonError
from tenon.files import load
from tenon.formats.onnx_import.containers import flatten_inputs, has_containers, regroup_outputs
from tenon.formats.onnx_import.scope import input_names_of
from tenon.runtime.backends import gpu_problem

_BACKENDS = {"CPU": "numpy", "CUDA": "tensorrt"}
_OPTIONS = inspect.signature(compile).parameters


class PreparedModel(BackendRep):
    def __init__(self, model: onnx.ModelProto, options: Mapping[str, Any]) -> None:
        self._inputs = input_names_of(model.graph)
        self._model, self._options = model, options
        # With sequences or optionals, the number of tensors is known only at each call.
        self._compiled = None if has_containers(model) else compile(load(model), **options)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes the inputs in order or by name. The outputs are indexed in either way."""
        model, feed = flatten_inputs(self._model, _by_name(self._inputs, inputs))
        compiled = self._compiled or compile(load(model), **self._options)
        outputs = regroup_outputs(model, compiled(feed))
        return namedtupledict("Outputs", list(outputs))(*outputs.values())


class TenonBackend(Backend):
    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> PreparedModel:
        """Takes the options of `tenon.compile`. As the API asks, it ignores any other."""
        backend, number = _parsed(device)
        options = {name: value for name, value in kwargs.items() if name in _OPTIONS}
        return PreparedModel(model, {"backend": backend, "device": number, **options})

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...] | None:
        feed = _by_name(list(filter(None, node.input)), inputs)
        constants = [onnx.numpy_helper.from_array(np.asarray(x), name) for name, x in feed.items()]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        graph = onnx.helper.make_graph([node], "node", [], outputs, constants)
        version = kwargs.get("opset_version", onnx.defs.onnx_opset_version())
        opsets = [onnx.helper.make_opsetid(node.domain, version)]
        model = onnx.helper.make_model(graph, opset_imports=opsets)
        return cls.run_model(model, [], device, **kwargs)

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            load(model)
        except TenonError:
            return False
        return True

    @classmethod
    def supports_device(cls, device: str) -> bool:
        try:
            backend, number = _parsed(device)
        except TenonError:
            return False
        return backend == "numpy" or gpu_problem(number or 0) is None


def _parsed(device: str) -> tuple[str, int | None]:
    kind, _, number = device.partition(":")
    if kind not in _BACKENDS or (number and not number.isdecimal()):
        raise TenonError(f"the device must be CPU, CUDA or CUDA:<number>, not {device!r}")
    return _BACKENDS[kind], int(number) if number and kind == "CUDA" else None


def _by_name(names: Sequence[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    values = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(values) != len(names):
        raise TenonError(f"expected {len(names)} inputs, not {len(values)}")
    return dict(zip(names, values, strict=True))


prepare = TenonBackend.prepare
run_model = TenonBackend.run_model
run_node = TenonBackend.run_node
is_compatible = TenonBackend.is_compatible
supports_device = TenonBackend.supports_device
