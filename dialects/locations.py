"""The source node that an op came from."""

from xdsl.dialects.builtin import FileLineColLoc, LocationAttr, NameLoc, NoneAttr, StringAttr
from xdsl.ir import Operation


def node_location(name: str) -> LocationAttr:
    return NameLoc(StringAttr(name), NoneAttr())


def source_node(op: Operation) -> str | None:
    match op.location:
        case NameLoc(desc=name):
            return name.data
        case FileLineColLoc(filename=file, line=line):
            return f"{file.data}:{line.data}"
    return None


def describe(op: Operation) -> str:
    """The op as an error names it."""
    node = source_node(op)
    if node is None or isinstance(op.location, FileLineColLoc):
        return op.name if node is None else f"{node}: {op.name}"
    return f"node {node!r} ({op.name})"
