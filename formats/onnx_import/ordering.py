"""The order in which a graph's nodes can run."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush

import onnx

from tenon.dialects.errors import TenonError


def node_name(node: onnx.NodeProto) -> str:
    return node.name or next(filter(None, node.output), node.op_type)


def subgraphs_of(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield attribute.g
        yield from attribute.graphs


def names_read(node: onnx.NodeProto) -> list[str]:
    """The node's inputs, and the outer names that its subgraphs read."""
    names = list(node.input)
    for graph in subgraphs_of(node):
        own = {entry.name for entries in (graph.input, graph.initializer) for entry in entries}
        own.update(sparse.values.name for sparse in graph.sparse_initializer)
        own.update(name for inner in graph.node for name in inner.output)
        read = [name for inner in graph.node for name in names_read(inner)]
        names += (name for name in (*read, *(o.name for o in graph.output)) if name not in own)
    return names


def in_running_order(nodes: Sequence[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Each node after those that it reads, and otherwise in the given order."""
    nodes = list(nodes)
    producers = {name: i for i, node in enumerate(nodes) for name in node.output if name}
    awaited = [{producers[n] for n in names_read(node) if n in producers} for node in nodes]
    readers: list[list[int]] = [[] for _ in nodes]
    for reader, sources in enumerate(awaited):
        for source in sources:
            readers[source].append(reader)
    ready, ordered = [i for i, sources in enumerate(awaited) if not sources], []
    while ready:
        done = heappop(ready)
        ordered.append(nodes[done])
        for reader in readers[done]:
            awaited[reader].remove(done)
            if not awaited[reader]:
                heappush(ready, reader)
    if len(ordered) < len(nodes):
        name = node_name(nodes[_on_a_cycle(awaited)])
        raise TenonError(f"the graph has a cycle through node {name!r}")
    return ordered


def _on_a_cycle(awaited: Sequence[set[int]]) -> int:
    index, seen = next(i for i, sources in enumerate(awaited) if sources), set()
    while index not in seen:
        seen.add(index)
        index = next(iter(awaited[index]))
    return index
