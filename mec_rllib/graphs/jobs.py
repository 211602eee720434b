"""A cluster's trace, which holds many graphs: read as they are, or written to a folder with their arrivals."""

import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from mec_rllib.errors import Cycle, InputError, located, tell_once
from mec_rllib.graphs.draft import ReadOptions
from mec_rllib.graphs.formats.alibaba import LeftOut, read_jobs
from mec_rllib.graphs.mapping import to_graph
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.graphs.write import write_graph
from mec_rllib.inputs.files import require_small
from mec_rllib.output import new_folder, write_csv

JOBS_FORMAT = "alibaba"
ARRIVALS_FILE, LEFT_OUT_FILE = "arrivals.csv", "left-out.txt"


class Written(NamedTuple):
    graphs: int
    tasks: int
    dependencies: int


def holds_jobs(options: ReadOptions) -> bool:
    return (options.format or "").lower() == JOBS_FORMAT


def _graphs(path: Path, options: ReadOptions, left_out: LeftOut) -> Iterator[tuple[float, TaskGraph]]:
    """With each one's start. Missing sizes are drawn by the job's name, so they do not depend on the other jobs."""
    if options.seconds:
        raise InputError("--seconds is for one graph, not a trace of jobs")
    with located(path):
        for job in read_jobs(path, left_out):
            own = options.model_copy(update={"seed": zlib.crc32(f"{options.seed} {job.name}".encode())})
            try:
                yield job.start_s, to_graph(job.draft, own, f"{path}/{job.name}")
            except Cycle:
                left_out.add(job.name, "the dependencies form a cycle")


def _report(path: Path, kept: int, left_out: LeftOut) -> None:
    if not kept:
        raise InputError(f"{path}: every job was left out: {'; '.join(left_out.lines())}")
    if left_out:
        tell_once(f"{path}: left out {len(left_out)} {'job' if len(left_out) == 1 else 'jobs'}.")
    for line in left_out.lines():
        tell_once(f"- {line}")


def read_job_graphs(path: Path, options: ReadOptions) -> list[TaskGraph]:
    if path.is_file():
        with located(f"{path} (convert it to a folder first, perhaps with --jobs)"):
            require_small(path.stat().st_size)
    left_out = LeftOut()
    graphs = [graph for _, graph in _graphs(path, options, left_out)]
    _report(path, len(graphs), left_out)
    return graphs


def write_jobs(
    path: Path, folder: Path, options: ReadOptions, most_jobs: int | None, advance: Callable[[], object]
) -> Written:
    """The arrivals' times count from the first job's start."""
    left_out, starts_s, tasks, dependencies = LeftOut(), {}, 0, 0
    with new_folder(folder) as unfinished:
        for start_s, graph in _graphs(path, options, left_out):
            name = Path(graph.name).name
            write_graph(graph, unfinished / f"{name}.json")
            starts_s[name], tasks, dependencies = start_s, tasks + len(graph), dependencies + len(graph.edges)
            advance()
            if len(starts_s) == most_jobs:
                break
        _report(path, len(starts_s), left_out)
        first_s, names = min(starts_s.values()), sorted(starts_s, key=starts_s.__getitem__)
        write_csv(unfinished / ARRIVALS_FILE, [{"time_s": starts_s[name] - first_s, "graph": name} for name in names])
        if left_out:
            lines = (f"{job}: {reason}\n" for reason, jobs in left_out.names.items() for job in jobs)
            (unfinished / LEFT_OUT_FILE).write_text("".join(lines), "utf-8")
    return Written(len(starts_s), tasks, dependencies)
