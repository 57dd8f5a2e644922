"""Gets a module ready for ONNX, which has no form for `tenon.grad` or for the derived ops."""

from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import functions_in
from tenon.dialects.garbage import collector_paused
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_export.model import ExportedModel, export_model
from tenon.formats.onnx_export.writer import EXPORTERS
from tenon.transforms.driver import rewrite_function
from tenon.transforms.grad import ExpandGradPass
from tenon.transforms.patterns import CANONICAL


@collector_paused()
def exported(module: ModuleOp) -> ExportedModel:
    copy = module.clone()
    ExpandGradPass().apply(Context(), copy)
    for function in functions_in(copy):
        if any(map(_needs_rewriting, function.walk())):
            rewrite_function(function, _into_exportable_ops, infer_types=False)
    try:
        return export_model(copy)
    except RecursionError:
        raise TenonError("ONNX has no form for functions that call themselves") from None


def _needs_rewriting(op: Operation) -> bool:
    return bool(op.results) and not EXPORTERS.rules_for(type(op))


def _into_exportable_ops(op: Operation, builder: TensorBuilder) -> Sequence[Tensor] | None:
    return CANONICAL.rewrite(op, builder) if _needs_rewriting(op) else None
