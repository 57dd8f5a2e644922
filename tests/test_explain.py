"""`tenon explain`."""

import json
import random
from html.parser import HTMLParser

import onnx
import pytest

from tenon.tools.graph_layout import LONGEST_EDGE, lay_out
from tenon.tools.main import main

MARKUP = "<script>&amp;</svg>"
MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
model (float[n] x, double[3] bias) => (float[?, 3] y) <int64[2] target = {-1, 3}> {
    [split] rows = Reshape(x, target)
    wide = Cast<to = 11>(rows)
    [precise] moved = Add(wide, bias)
    narrow = Cast<to = 1>(moved)
    y = Relu(narrow)
}
"""


@pytest.fixture
def model(tmp_path):
    proto = onnx.parser.parse_model(MODEL)
    proto.graph.node[-1].name = MARKUP
    onnx.save(proto, path := tmp_path / "model.onnx")
    return str(path)


def test_text(model, capsys):
    assert main(["explain", model]) == 0
    text = capsys.readouterr().out
    assert "x     f32[n]" in text
    assert "y  f32[n floordiv 3, 3]" in text
    assert "n % 3 == 0\n    node 'split'" in text
    assert "host: node 'precise' (tenon.add): " in text


def test_json(model, capsys):
    assert main(["explain", model, "--json", "--wrt", "x", "--of", "y"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["outputs"]["grad_x"] == "f32[n]"
    assert facts["ops_after"]["tenon.relu"] == 1
    assert all("f64" in stage["reason"] for stage in facts["stages"] if stage["where"] == "host")


def test_the_page_keeps_names_as_text(model, tmp_path):
    page = tmp_path / "graph.html"
    assert main(["explain", model, "--html", str(page)]) == 0
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(page.read_text(encoding="utf-8"))
    assert "script" not in tags
    assert {MARKUP, "precise", "host", "engine 1", "f64[n floordiv 3, 3]"} <= set(texts)


def test_no_edge_runs_through_a_node():
    rng = random.Random(0)
    sources = {
        n: rng.sample(range(max(n - 40, 0), n), min(n, rng.randrange(3))) for n in range(500)
    }
    cells = lay_out(sources)
    taken = set(cells.values())
    assert len(taken) == len(sources)
    for node, inputs in sources.items():
        for top, column in map(cells.get, inputs):
            assert top < cells[node].row
            if cells[node].row - top <= LONGEST_EDGE:
                assert taken.isdisjoint((row, column) for row in range(top + 1, cells[node].row))
