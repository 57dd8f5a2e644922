"""What Tenon notes in an ONNX file's metadata, to read back the same model. Others ignore it."""

from onnx import ModelProto, NodeProto, TensorProto
from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.func import FuncOp

from tenon.dialects.errors import TenonError
from tenon.dialects.registry import new_context
from tenon.dialects.requirements import CONDITIONS, ConditionAttr, record_requirements
from tenon.formats.mlir_parser import ModuleParser

CONSTANT = "tenon.constant"
"""On an initializer. Other initializers of floats are weights, which rewrites do not fold."""
STOP_GRADIENT = "tenon.stop_gradient"
"""On an Identity node."""


def mark(proto: TensorProto | NodeProto, key: str) -> None:
    proto.metadata_props.add(key=key, value="true")


def is_marked(proto: object, key: str) -> bool:
    entries = proto.metadata_props if isinstance(proto, TensorProto | NodeProto) else ()
    return any(entry.key == key for entry in entries)


def mark_conditions(function: FuncOp, model: ModelProto) -> None:
    """A rewrite may have relied on a condition, and removed the op that would have checked it."""
    if conditions := function.attributes.get(CONDITIONS):
        model.metadata_props.add(key=CONDITIONS, value=str(conditions))


def restore_conditions(model: ModelProto, function: FuncOp) -> None:
    for text in (entry.value for entry in model.metadata_props if entry.key == CONDITIONS):
        try:
            conditions = ModuleParser(new_context(), text, CONDITIONS, 1).parse_attribute()
        except Exception:  # xDSL's parser lets the errors of any attribute through.
            raise TenonError(f"the metadata {CONDITIONS!r} is damaged") from None
        entries = conditions.data if isinstance(conditions, ArrayAttr) else ()
        record_requirements(function, (e.data for e in entries if isinstance(e, ConditionAttr)))
