"""From paths and networkx graphs to TaskGraphs."""

import os
import re
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mec_rllib.errors import InputError, located, tell_once
from mec_rllib.graphs import recognition
from mec_rllib.graphs.draft import Draft, ReadOptions
from mec_rllib.graphs.formats import node_link, onnx
from mec_rllib.graphs.jobs import ARRIVALS_FILE, JOBS_FORMAT, holds_jobs, read_job_graphs
from mec_rllib.graphs.mapping import to_graph
from mec_rllib.graphs.measured import with_seconds
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.files import packaged, parse_json, read_bytes

if TYPE_CHECKING:
    import networkx as nx


# A dict is the native JSON, and a string a path or a packaged example's name.
type GraphLike = TaskGraph | nx.DiGraph | dict[str, Any] | str | os.PathLike
type GraphsLike = GraphLike | Sequence[GraphLike]  # a folder stands for the graph files in it and below it


def load_graph(source: GraphLike, **options: Any) -> TaskGraph:
    """Read a file, a packaged example's name or a networkx graph. The options are ReadOptions' fields."""
    return read_graph(source, ReadOptions.parse(options))


def read_graph(source: GraphLike, options: ReadOptions) -> TaskGraph:
    if isinstance(source, TaskGraph):
        return with_seconds(source, options.seconds)
    if hasattr(source, "is_directed"):
        return _graph(node_link.from_networkx(source), options, getattr(source, "name", "") or "graph")
    if isinstance(source, dict):
        return _graph(_read_json(source, options.format), options, "graph")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a task graph, a networkx graph or a path, not {type(source).__name__}")
    path = Path(source) if Path(source).is_file() else packaged("example").get(str(source), Path(source))
    with located(source):
        return _graph(_read_file(path, options), options, str(source))


def _graph(draft: Draft, options: ReadOptions, name: str) -> TaskGraph:
    if draft.model_nodes is None and (options.dim or options.input_bytes is not None):
        tell_once("--dim and --input-bytes apply only to ONNX models; other graphs keep their own sizes.")
    return with_seconds(to_graph(draft, options, name), options.seconds, draft.model_nodes)


def read_graphs(sources: GraphsLike, options: ReadOptions, other_files: Sequence[str] = ()) -> list[TaskGraph]:
    """`other_files` are no graphs, though they may lie in the graphs' folder."""
    graphs = []
    others = {file.resolve() for _, file in options.seconds} | {Path(file).resolve() for file in other_files}
    for source in sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]:
        if isinstance(source, str | os.PathLike) and Path(source).is_dir():
            paths = [path for path in graph_files(Path(source)) if path.resolve() not in others]
            graphs += [read_graph(path, options) for path in paths]
        elif isinstance(source, str | os.PathLike) and holds_jobs(options):
            graphs += read_job_graphs(Path(source), options)
        else:
            graphs.append(read_graph(source, options))
    if not graphs:
        raise InputError("no graphs were given")
    return graphs


def graph_files(folder: Path) -> list[Path]:
    """The arrivals that `convert` writes beside its graphs are not one of them."""
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in recognition.FORMAT_OF_SUFFIX
        and path.name.lower() != ARRIVALS_FILE
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder}: no graph files ({' '.join(recognition.FORMAT_OF_SUFFIX)}) in this folder")
    return sorted(files, key=natural_order)


def natural_order(path: Path) -> list[str]:
    return [part.zfill(20) for part in re.split(r"(\d+)", str(path))]


def _read_file(path: Path, options: ReadOptions) -> Draft:
    name = options.format.lower() if options.format else recognition.format_of_file(path)
    if holds_jobs(options):
        raise InputError("a trace of jobs holds many graphs; write them to a folder with `convert FILE FOLDER`")
    if name == "onnx":
        return onnx.read(path, options)
    content = read_bytes(path)
    if name == "xml":
        name = recognition.format_of_xml(content)
    if name in ("json", *recognition.JSON_FORMATS):
        return _read_json(parse_json(content), name)
    return _reader(name)(content)


def _read_json(document: object, name: str | None) -> Draft:
    if name is None or name == "json":
        name = recognition.format_of_json(document)
    if name == "onnx":
        raise InputError("an ONNX model is read from its file; pass its path")
    return _reader(name)(document)


def _reader(name: str) -> Callable[..., Draft]:
    if name not in recognition.FORMATS:
        names = ", ".join([*recognition.FORMATS, JOBS_FORMAT])
        raise InputError(f"the format {name!r} is not read; those that are: {names}")
    return import_module(f"mec_rllib.graphs.formats.{name.replace('-', '_')}").read
