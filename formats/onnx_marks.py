"""What Tenon notes in an ONNX file's metadata, to read back the same model. Others ignore it."""

from onnx import ModelProto, TensorProto
from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.func import FuncOp

from tenon.dialects.errors import TenonError
from tenon.dialects.registry import new_context
from tenon.dialects.requirements import CONDITIONS, ConditionAttr, record_requirements
from tenon.formats.mlir_parser import ModuleParser

_CONSTANT = "tenon.constant"


def mark_constant(initializer: TensorProto) -> None:
    initializer.metadata_props.add(key=_CONSTANT, value="true")


def is_marked_constant(initializer: object) -> bool:
    """Other initializers of floats are weights, which rewrites do not fold."""
    entries = initializer.metadata_props if isinstance(initializer, TensorProto) else ()
    return any(entry.key == _CONSTANT for entry in entries)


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
