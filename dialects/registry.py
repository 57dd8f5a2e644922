"""The two dialects, as xDSL registers them."""

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Dialect

from tenon.dialects.base import DEFINED_OPS, TensorOp
from tenon.dialects.discovery import import_children
from tenon.dialects.requirements import ConditionAttr
from tenon.dialects.tenon.autodiff import GradOp
from tenon.dialects.tensor_data import TensorDataAttr
from tenon.dialects.types import DimsAttr


def tensor_ops(dialect: str) -> list[type[TensorOp]]:
    import_children(f"tenon.dialects.{dialect}")
    return [op for op in DEFINED_OPS if op.dialect_name() == dialect]


def tenon_dialect() -> Dialect:

    return Dialect(
        "tenon", [*tensor_ops("tenon"), GradOp], [ConditionAttr, DimsAttr, TensorDataAttr]
    )


def trt_dialect() -> Dialect:
    return Dialect("trt", list(tensor_ops("trt")))


DIALECTS = {"tenon": tenon_dialect, "trt": trt_dialect}


def new_context() -> Context:
    context = Context()
    for name, factory in (get_all_dialects() | DIALECTS).items():
        context.register_dialect(name, factory)
    return context
