"""DOT: daggen's and SimGrid's, MRLCO's, and DOT with the native attributes."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import pygraphviz
from pygraphviz import graphviz as cgraph  # ten times as fast as its Node and Edge objects

from mec_rllib.errors import InputError
from mec_rllib.graphs.draft import Draft, plain_key
from mec_rllib.graphs.formats.node_link import UNDIRECTED
from mec_rllib.graphs.task_graph import require_within_limits
from mec_rllib.inputs.files import MAX_NESTING, decode, require_few_values, too_deep
from mec_rllib.output import captured_stderr

_SIMGRID_ENDS = ("root", "end")
_TEXT_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|/\*.*?(?:\*/|\Z)|//[^\n]*|^#[^\n]*', re.S | re.M)
_ATTRIBUTES = re.compile(r"\[[^\][]*\]")
_TOKEN = re.compile(r"[\w.]+|->|[{},]")
_ENTITY = re.compile(r"&#(\d{1,7});")


def read(content: bytes) -> Draft:
    graph = _parse(decode(content))
    if not graph.is_directed():
        raise InputError(UNDIRECTED)
    require_within_limits(graph.number_of_nodes())
    handle = graph.handle
    node_keys, edge_keys = list(graph.node_attr), list(graph.edge_attr)
    require_few_values(graph.number_of_nodes() * len(node_keys) + graph.number_of_edges() * len(edge_keys))
    tasks, links = [], []
    for node in _walk(cgraph.agfstnode, cgraph.agnxtnode, handle):
        name = _name(node)
        tasks.append(_attributes(node, node_keys) | {"id": name})
        for edge in _walk(cgraph.agfstout, cgraph.agnxtout, handle, node):
            links.append(_attributes(edge, edge_keys) | {"source": name, "target": _name(cgraph.aghead(edge))})
    task_keys = set(map(plain_key, node_keys))
    if "expect_size" in task_keys:
        return _mrlco(tasks, links)
    if "cycles" in task_keys or "size" not in task_keys:
        return Draft(tasks, links)
    return _simgrid(tasks, links)


def _mrlco(tasks: list[dict], links: list[dict]) -> Draft:
    for task in tasks:
        task |= {"upload_bytes": task.get("size"), "download_bytes": task.get("expect_size")}
    note = "MRLCO's DOT: a task uploads its 'size' and downloads its 'expect_size', in bytes."
    return Draft(tasks, links, "size", "bytes", data_unit="B", notes=[note])


def _simgrid(tasks: list[dict], links: list[dict]) -> Draft:
    for task in tasks:
        if task["id"] in _SIMGRID_ENDS:
            task.setdefault("size", 0)
    sized = not links or any("size" in link for link in links)
    for link in links if sized else ():
        if re.fullmatch(r"-1(\.0*)?(e\+?0+)?", link.get("size", "-1")):
            link["size"] = 0
    note = "A dependency with no size, or a size of -1, carries no data."
    return Draft(tasks, links, "size", "flops", "size" if sized else None, "B", [note] * sized)


def quoted(name: str) -> str:
    """A DOT id that reads back, and is drawn, as exactly `name`."""
    return '"' + "".join(c if c.isprintable() and c not in '"\\%&' else f"&#{ord(c)};" for c in name) + '"'


def _name(node: Any) -> str:
    return _ENTITY.sub(lambda match: chr(min(int(match[1]), sys.maxunicode)), cgraph.agnameof(node).decode())


def _attributes(item: Any, keys: list[str]) -> dict[str, Any]:
    return {plain_key(key): value.decode() for key in keys if (value := cgraph.agget(item, key.encode()))}


def _walk(first: Callable, following: Callable, graph: Any, *owner: Any) -> Iterator[Any]:
    with suppress(StopIteration):
        item = first(graph, *owner)
        while item is not None:
            yield item
            item = following(graph, item)


def _parse(text: str) -> Any:
    _require_modest(text)
    graph = pygraphviz.AGraph()
    # Graphviz reports a syntax error only by printing it, from C.
    with captured_stderr() as complaints:
        try:
            graph.from_string("# 1\n" + text)  # Graphviz would go on counting from its last file's lines
        except ValueError:
            graph = None
        complaints.seek(0)
        complaint = " ".join(complaints.read(300).decode(errors="replace").split())
    # Its warnings count too: it splits an unquoted 4e7 in two, and goes on.
    if graph is None or complaint:
        raise InputError(f"not valid DOT: {complaint or 'no graph found'}")
    return graph


def _require_modest(text: str) -> None:
    """Count before Graphviz builds anything: `{a b} -> {c d}` multiplies out."""
    require_few_values(text.count("="))
    bare = _ATTRIBUTES.sub(" ", _TEXT_OR_COMMENT.sub(lambda found: " x " * (found[0][0] == '"'), text))
    require_within_limits(0, bare.count("->"))
    names = dependencies = group = tails = 0
    opened: list[tuple[int, int]] = []
    previous = ""
    for found in _TOKEN.finditer(bare):
        token = found[0]
        if token == "->":
            tails = group
        elif token == "{":
            opened.append((names, tails if previous == "->" else 0))
            if len(opened) > MAX_NESTING:
                raise too_deep()
        elif token == "}" and opened:
            names_before, tails = opened.pop()
            group = names - names_before
            dependencies += tails * group
        elif token != ",":
            names += 1
            group = group + 1 if previous == "," else 1
            tails = tails if previous in ("->", ",") else 0
            dependencies += tails
            if not names % 100_000:
                require_within_limits(names - 2 * dependencies - 100_000, dependencies)
        previous = token
    require_within_limits(0, dependencies)
