"""The two dialects, as xDSL registers them."""

from collections.abc import Callable
from functools import cache

from xdsl.context import Context
from xdsl.ir import Dialect
from xdsl.universe import Universe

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


@cache
def _installed_dialects() -> dict[str, Callable[[], Dialect]]:
    return Universe.get_multiverse().all_dialects


def new_context() -> Context:
    """Knows xDSL's dialects, and those of each installed plug-in."""
    context = Context()
    for name, factory in (_installed_dialects() | DIALECTS).items():
        context.register_dialect(name, factory)
    return context
