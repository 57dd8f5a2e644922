"""Gets a module ready for ONNX, which has no form for calls, `tenon.grad` or the derived ops."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_export.model import ExportedModel, export_function
from tenon.formats.onnx_export.writer import EXPORTERS
from tenon.transforms.driver import rewrite_function
from tenon.transforms.grad import flat_entry_function
from tenon.transforms.patterns import CANONICAL


@collector_paused()
def exported(module: ModuleOp) -> ExportedModel:
    function = flat_entry_function(module.clone())
    if any(map(_needs_rewriting, function.walk())):
        rewrite_function(function, _into_exportable_ops, infer_types=False)
    return export_function(function)


def _needs_rewriting(op: Operation) -> bool:
    return bool(op.results) and not EXPORTERS.rules_for(type(op))


def _into_exportable_ops(op: Operation, builder: TensorBuilder) -> Sequence[Tensor] | None:
    return CANONICAL.rewrite(op, builder) if _needs_rewriting(op) else None
