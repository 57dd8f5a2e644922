"""Writes the dialect and pass references from the source: `uv run docs/generate.py`."""

import dataclasses
import inspect
import io
from pathlib import Path

from xdsl.irdl import Variadicity
from xdsl.printer import Printer

from tenon.dialects.properties import PlainPropertyDef
from tenon.dialects.registry import DIALECTS
from tenon.universe import UNIVERSE

NOTICE = "Generated from the source by `uv run docs/generate.py`."
INTRODUCTIONS = {
    "tenon": """\
Values are builtin tensors, whose [named dims](shapes.md) ride in the encoding. All ops but
`tenon.grad` share one custom form, which leaves out properties at their defaults:

```mlir
%y = tenon.transpose %x permutation = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
```

Below, `...` marks any number of operands, and `?` an optional one.""",
    "trt": """\
One op for each TensorRT layer that Tenon emits, in the custom form of the
[tenon dialect](tenon-dialect.md). The verifiers and NumPy meanings are as strict as TensorRT's
documentation: where it leaves a result undefined, `trt-sim` raises an error.""",
}


def _operand(name, definition):
    marks = {Variadicity.OPTIONAL: "?", Variadicity.VARIADIC: "..."}
    return f"%{name}{marks.get(definition.variadicity, '')}"


def _property(name, definition):
    if not isinstance(definition, PlainPropertyDef) or definition.default_value is None:
        return name
    text = io.StringIO()
    definition.codec.print(Printer(text), definition.codec.unwrap(definition.default_value))
    return f"{name} = {text.getvalue()}"


def _row(*cells):
    return f"| {' | '.join(' '.join(cell.split()).replace('|', chr(92) + '|') for cell in cells)} |"


def _code(parts):
    return ", ".join(f"`{part}`" for part in parts)


def dialect_page(name):
    dialect = DIALECTS[name]()
    lines = [f"# The {name} dialect", "", NOTICE, "", INTRODUCTIONS[name]]
    families = {}
    for op in sorted(dialect.operations, key=lambda op: (op.__module__, op.name)):
        families.setdefault(inspect.getmodule(op), []).append(op)
    for module, ops in families.items():
        title = module.__name__.rpartition(".")[2].replace("_", " ").capitalize()
        lines += ["", f"## {title}", "", inspect.getdoc(module), ""]
        lines += ["| op | operands | properties | meaning |", "| --- | --- | --- | --- |"]
        for op in ops:
            definition = op.get_irdl_definition()
            operands = _code(_operand(*entry) for entry in definition.operands)
            properties = _code(_property(*entry) for entry in definition.properties.items())
            lines.append(_row(f"`{op.name}`", operands, properties, op.__doc__))
    if attributes := list(dialect.attributes):
        lines += ["", "## Attributes", "", "| attribute | meaning |", "| --- | --- |"]
        lines += [_row(f"`#{attribute.name}`", attribute.__doc__) for attribute in attributes]
    return "\n".join([*lines, ""])


def passes_page():
    lines = ["# Passes", "", NOTICE, ""]
    lines += ["`tenon-opt` and a stock `xdsl-opt` take them as `-p 'name{option=value},next'`.", ""]
    lines += ["| pass | options | what it does |", "| --- | --- | --- |"]
    for name, load in sorted(UNIVERSE.all_passes.items()):
        options = _code(field.name for field in dataclasses.fields(load()))
        lines.append(_row(f"`{name}`", options, load().__doc__))
    return "\n".join([*lines, ""])


def pages():
    dialects = {f"{name}-dialect.md": dialect_page(name) for name in DIALECTS}
    return {**dialects, "passes.md": passes_page()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text)
