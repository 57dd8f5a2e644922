"""Draws a function as one web page, with no script and nothing to fetch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tenon.dialects.base import inputs_of
from tenon.dialects.functions import input_names, output_names, returned_values
from tenon.dialects.locations import source_node
from tenon.dialects.tenon.constants import DataOp, DimsOp
from tenon.dialects.types import spec_of
from tenon.runtime.explanation import Stage
from tenon.tools.graph_layout import LONGEST_EDGE, Cell, lay_out

_WIDTH, _HEIGHT, _COLUMN, _ROW, _MARGIN = 262, 40, 300, 92, 24
_LETTERS = 38
"""As many as fit into a box."""
_ENGINE_COLOURS = ("#bfdbfe", "#bbf7d0", "#ddd6fe", "#a5f3fc", "#d9f99d", "#fbcfe8")
_COLOURS = {"input or output": "#fff", "host": "#fdba74", "merged away": "#e5e7eb"}
_STYLE = """
body { margin: 0; font: 14px system-ui, sans-serif; color: #111827; display: flex; height: 100vh }
aside { width: 30rem; flex: none; padding: 0 1rem; overflow: auto; background: #f9fafb }
main { flex: 1; overflow: auto; border-left: 1px solid #d1d5db }
h1 { font-size: 1.2rem; overflow-wrap: anywhere }
pre { font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere }
span { display: inline-block; margin: 2px; padding: 2px 8px; border: 1px solid #6b7280 }
svg { font: 11px ui-monospace, monospace }
rect { stroke: #6b7280 }
path { fill: none; stroke: #6b7280 }
g { scroll-margin: 40vh }
g:target rect, g:hover rect { stroke: #dc2626; stroke-width: 3 }
.op { font: bold 13px system-ui, sans-serif }
.shape { fill: #374151; paint-order: stroke; stroke: #fff; stroke-width: 3 }
a { fill: #1d4ed8; text-decoration: underline }
"""


@dataclass(frozen=True, eq=False)
class _Node:
    number: int
    title: str
    subtitle: str
    place: str
    reads: Sequence[SSAValue]
    gives: Sequence[SSAValue]
    note: str = ""


def render_page(
    title: str, summary: Sequence[str], function: FuncOp, stages: Sequence[Stage]
) -> str:
    nodes = _nodes(function, stages)
    owners = {value: node for node in nodes for value in node.gives}
    sources = {n: list(dict.fromkeys(owners[v] for v in n.reads if v in owners)) for n in nodes}
    cells = lay_out(sources)
    engines = [stage.name for stage in stages if stage.host_reason is None]
    colours = {name: _ENGINE_COLOURS[i % len(_ENGINE_COLOURS)] for i, name in enumerate(engines)}
    colours |= {place: c for place, c in _COLOURS.items() if any(n.place == place for n in nodes)}
    edges = (part for node in nodes for part in _edges(node, sources[node], cells))
    boxes = (_box(node, cells[node], colours[node.place]) for node in nodes)
    width = max((cell.column + 1 for cell in cells.values()), default=0) * _COLUMN + 2 * _MARGIN
    height = max((cell.row + 1 for cell in cells.values()), default=0) * _ROW + 2 * _MARGIN
    legend = (f'<span style="background: {c}">{place}</span>' for place, c in colours.items())
    return "\n".join(
        [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>',
            f"<style>{_STYLE}</style><aside><h1>{escape(title)}</h1>",
            *legend,
            "<p>Point at an op for its operands. A blue number leads to a distant one.</p><pre>",
            *map(escape, summary),
            f'</pre></aside><main><svg width="{width}" height="{height}">',
            *edges,
            *boxes,
            "</svg></main></html>",
        ]
    )


def _nodes(function: FuncOp, stages: Sequence[Stage]) -> list[_Node]:
    """Constants and dims are left out: they show among the operands of their readers."""
    # An op with a part on the host shows as on the host.
    ordered = sorted(stages, key=lambda stage: stage.host_reason is not None)
    stage_of = {op: stage for stage in ordered for op in stage.ops}
    nodes: list[_Node] = []
    for name, argument in zip(input_names(function), function.args, strict=True):
        nodes.append(_Node(len(nodes), "input", name, "input or output", [], [argument]))
    for op in function.body.ops:
        if op.results and not isinstance(op, DataOp | DimsOp):
            stage = stage_of.get(op, Stage("merged away", []))
            title, source = op.name.removeprefix("tenon."), source_node(op) or ""
            reads, note = inputs_of(op), stage.host_reason or ""
            nodes.append(_Node(len(nodes), title, source, stage.name, reads, op.results, note))
    for name, value in zip(output_names(function), returned_values(function), strict=True):
        nodes.append(_Node(len(nodes), "output", name, "input or output", [value], []))
    return nodes


def _corner(cell: Cell) -> tuple[int, int]:
    return _MARGIN + cell.column * _COLUMN, _MARGIN + cell.row * _ROW


def _edges(node: _Node, sources: Sequence[_Node], cells: Mapping[_Node, Cell]) -> Iterator[str]:
    left, top = _corner(cells[node])
    distant = [s for s in sources if cells[node].row - cells[s].row > LONGEST_EDGE]
    for source in (source for source in sources if source not in distant):
        x, y = _corner(cells[source])
        bend, end = top - 28, left + 20 + 12 * (x > left)
        yield f'<path d="M{x + 20} {y + _HEIGHT}V{bend}C{x + 20} {top} {end} {bend} {end} {top}"/>'
    if distant:
        links = " ".join(f'<a href="#n{s.number}">#{s.number}</a>' for s in distant[:5])
        yield f'<text x="{left + _WIDTH}" y="{top - 4}" text-anchor="end">{links}</text>'


def _box(node: _Node, cell: Cell, colour: str) -> str:
    x, y = _corner(cell)
    shapes = ", ".join(str(spec_of(value)) for value in node.gives)
    operands = (f"reads {spec_of(value)}" for value in node.reads)
    details = filter(None, [node.subtitle, *operands, shapes and f"gives {shapes}", node.note])
    tooltip = escape("\n".join(details))
    return (
        f'<g id="n{node.number}" transform="translate({x} {y})"><title>{tooltip}</title>'
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="5" fill="{colour}"/>'
        f'<text x="6" y="16" class="op">{escape(node.title)}</text>'
        f'<text x="{_WIDTH - 6}" y="15" text-anchor="end">#{node.number}</text>'
        f'<text x="6" y="33">{_fitted(node.subtitle, from_end=True)}</text>'
        f'<text x="26" y="{_HEIGHT + 15}" class="shape">{_fitted(shapes)}</text></g>'
    )


def _fitted(text: str, from_end: bool = False) -> str:
    if len(text) > _LETTERS:
        text = f"…{text[1 - _LETTERS :]}" if from_end else f"{text[: _LETTERS - 1]}…"
    return escape(text)
