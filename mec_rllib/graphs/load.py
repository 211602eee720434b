"""From paths and networkx graphs to TaskGraphs."""

import os
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from mec_rllib.errors import InputError, located, unknown
from mec_rllib.graphs.draft import Draft, ReadOptions, record
from mec_rllib.graphs.formats import node_link
from mec_rllib.graphs.mapping import to_graph
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.files import packaged, parse_json, read_bytes

# Each format is the module of that name in `formats`. JSON readers get the parsed document.
JSON_FORMATS = ("node-link", "wfformat", "dagbench")
FORMATS = (*JSON_FORMATS, "dot", "dax", "graphml", "stg", "csv")
_FORMAT_OF_SUFFIX = {
    ".json": "json", ".dot": "dot", ".gv": "dot", ".xml": "xml", ".dax": "dax", ".graphml": "graphml",
    ".stg": "stg", ".csv": "csv", ".tsv": "csv",
}  # fmt: skip


def load_graph(source: Any, **options: Any) -> TaskGraph:
    """Read a file, a packaged example's name or a networkx graph. The options are ReadOptions' fields."""
    return read_graph(source, ReadOptions.parse(options))


def read_graph(source: Any, options: ReadOptions) -> TaskGraph:
    if isinstance(source, TaskGraph):
        return source
    if hasattr(source, "is_directed"):
        return to_graph(node_link.from_networkx(source), options, source.name or "graph")
    if isinstance(source, dict):
        return to_graph(_read_json(source, options.format), options, "graph")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a task graph, a networkx graph or a path, not {type(source).__name__}")
    path = Path(source) if Path(source).is_file() else packaged("example").get(str(source), Path(source))
    with located(source):
        return to_graph(_read_file(path, options.format), options, str(source))


def read_graphs(sources: Any, options: ReadOptions) -> list[TaskGraph]:
    """One source or several, where a folder stands for the graph files in it and below it."""
    graphs = []
    for source in sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]:
        is_folder = isinstance(source, str | os.PathLike) and Path(source).is_dir()
        graphs += [read_graph(one, options) for one in (graph_files(Path(source)) if is_folder else [source])]
    if not graphs:
        raise InputError("no graphs were given")
    return graphs


def graph_files(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _FORMAT_OF_SUFFIX
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder}: no graph files ({' '.join(_FORMAT_OF_SUFFIX)}) in this folder")
    return sorted(files, key=natural_order)


def natural_order(path: Path) -> list[str]:
    return [part.zfill(20) for part in re.split(r"(\d+)", str(path))]


def _read_file(path: Path, given_format: str | None) -> Draft:
    content = read_bytes(path)
    name = given_format.lower() if given_format else _FORMAT_OF_SUFFIX.get(path.suffix.lower())
    if name is None:
        raise InputError(f"cannot tell the format from the file's name; pass --format ({', '.join(FORMATS)})")
    if name == "xml":
        name = "graphml" if b"<graphml" in content[:4096].lower().replace(b"\0", b"") else "dax"
    if name in ("json", *JSON_FORMATS):
        return _read_json(parse_json(content), name)
    return _reader(name)(content)


def _read_json(document: Any, name: str | None) -> Draft:
    if name in (None, "json"):
        keys = record(document, "the file")
        name = "wfformat" if "workflow" in keys else "dagbench" if "task_graph" in keys else "node-link"
    return _reader(str(name))(document)


def _reader(name: str) -> Any:
    if name not in FORMATS:
        raise unknown("format", name, FORMATS)
    return import_module(f"mec_rllib.graphs.formats.{name.replace('-', '_')}").read
