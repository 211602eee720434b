"""The `batch_task` table of Alibaba's 2018 cluster trace: a row for each task, and a graph for each job.

A task's name gives its number and its parents': `R4_2_3` is task 4, after 2 and 3. Its work is the time that it ran.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from mec_rllib.errors import InputError, listing
from mec_rllib.graphs.draft import Draft, plain_key
from mec_rllib.graphs.task_graph import MAX_TASKS
from mec_rllib.inputs.tables import DELIMITERS, MOST_TITLE_ROWS

_COLUMNS = (
    "task_name",
    "instance_num",
    "job_name",
    "task_type",
    "status",
    "start_time",
    "end_time",
    "plan_cpu",
    "plan_mem",
)
_NUMBERED = re.compile(r"[A-Za-z](\d+)((?:_\d+)*)(?:_Stg\d+)?")
_JOB_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)  # it becomes a file's name
_TIME = re.compile(r"\d{1,12}(?:[.,]0{1,2})?")
_CUT_OFF_AT = 50
_MOST_NAMED = 30


class Row(NamedTuple):
    task_name: str
    job_name: str
    status: str
    start_time: str
    end_time: str


class Job(NamedTuple):
    name: str
    start_s: float
    draft: Draft


@dataclass
class LeftOut:
    """The jobs' names, by the first reason that was found."""

    names: dict[str, list[str]] = field(default_factory=dict)

    def add(self, job: str, reason: str) -> None:
        self.names.setdefault(reason, []).append(job)

    def __len__(self) -> int:
        return sum(map(len, self.names.values()))

    def lines(self) -> list[str]:
        return [f"{len(jobs)} where {reason}: {listing(jobs, _MOST_NAMED)}" for reason, jobs in self.names.items()]


def read_jobs(path: Path, left_out: LeftOut) -> Iterator[Job]:
    """It goes through the file twice, so as to hold only the jobs whose rows have begun and not yet ended."""
    last_lines = {row.job_name: line for line, row in _rows(path)}
    if not last_lines:
        raise InputError("the table has no rows")
    open_jobs: dict[str, dict[Row, None]] = {}
    for line, row in _rows(path):
        rows = open_jobs.setdefault(row.job_name, {})
        rows[row] = None  # a repeated row counts once
        if len(rows) > MAX_TASKS:
            raise InputError(f"the job {row.job_name} is over the limit of {MAX_TASKS:,} tasks")
        if line == last_lines.get(row.job_name):
            tasks = list(open_jobs.pop(row.job_name))
            if reason := _fault(tasks):
                left_out.add(row.job_name, reason)
            else:
                yield Job(row.job_name, min(_seconds(task.start_time) for task in tasks), _draft(tasks))


def _rows(path: Path) -> Iterator[tuple[int, Row]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from _rows_in(file)
    except OSError as error:
        raise InputError(error.strerror) from None
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save the file as UTF-8") from None
    except csv.Error as error:
        raise InputError(f"not valid CSV: {error}") from None


def _rows_in(file: TextIO) -> Iterator[tuple[int, Row]]:
    """With no header, the columns are the trace's own nine."""
    start = list(islice(file, MOST_TITLE_ROWS))
    delimiter = max(DELIMITERS, key="".join(start).count)
    headings = [list(map(plain_key, cells)) for cells in csv.reader(start, delimiter=delimiter)]
    header_at = next((at for at, cells in enumerate(headings) if "task_name" in cells), None)
    header = list(_COLUMNS) if header_at is None else headings[header_at]
    if missing := [name for name in Row._fields if name not in header]:
        raise InputError(f"the header has no {missing[0]}")
    columns = [header.index(name) for name in Row._fields]
    width, reader = max(columns) + 1, csv.reader(chain(start, file), delimiter=delimiter, skipinitialspace=True)
    for cells in islice(reader, 0 if header_at is None else header_at + 1, None):
        if len(cells) < width or (header_at is None and any(cells[len(_COLUMNS) :])):
            if any(map(str.strip, cells)):
                raise InputError(f"line {reader.line_num} has {len(cells)} cells; expected {', '.join(header)}")
            continue
        row = Row(*[cells[at].strip() for at in columns])
        if not any(row) or plain_key(row.task_name) == "task_name":
            continue
        if not _JOB_NAME.fullmatch(row.job_name):
            raise InputError(f"line {reader.line_num}: {row.job_name!r:.60} is no job's name, such as j_52")
        for time in (row.start_time, row.end_time):
            if time and not _TIME.fullmatch(time):
                raise InputError(f"line {reader.line_num}: {time!r:.40} is not a whole number of seconds")
        yield reader.line_num, row


def _seconds(time: str) -> float:
    return float(time.replace(",", "."))


def _number_and_parents(name: str) -> tuple[int | str, list[int]]:
    """A name such as `task_Nzg3` or `MergeTask` is of a task with no dependencies."""
    if match := _NUMBERED.fullmatch(name):
        return int(match[1]), list(dict.fromkeys(map(int, match[2].split("_")[1:])))
    return name, []


def _fault(tasks: list[Row]) -> str | None:
    if any(task.status.lower() != "terminated" for task in tasks):
        return "a task is not Terminated"
    if not all(task.task_name and task.start_time and task.end_time for task in tasks):
        return "a task lacks its name or a time"
    if any(_seconds(task.end_time) < _seconds(task.start_time) for task in tasks):
        return "a task ends before it starts"
    if any(len(task.task_name) >= _CUT_OFF_AT for task in tasks):
        return f"a name has {_CUT_OFF_AT} characters, and may have been cut off"
    if any(re.match(r"[A-Za-z]\d+_", task.task_name) and not _NUMBERED.fullmatch(task.task_name) for task in tasks):
        return "a name's list of parents is not understood"
    parents = dict(_number_and_parents(task.task_name) for task in tasks)
    if len(parents) < len(tasks):
        return "two tasks have one number"
    if any(parent not in parents for own in parents.values() for parent in own):
        return "a task lacks a parent"
    if any(number in own for number, own in parents.items()):
        return "a task is its own parent"
    return None


def _draft(tasks: list[Row]) -> Draft:
    numbered = {task.task_name: _number_and_parents(task.task_name) for task in tasks}
    names = {number: name for name, (number, _) in numbered.items()}
    return Draft(
        tasks=[
            {"id": task.task_name, "runtime": _seconds(task.end_time) - _seconds(task.start_time)} for task in tasks
        ],
        dependencies=[
            {"source": names[parent], "target": name} for name, (_, parents) in numbered.items() for parent in parents
        ],
        work_attribute="runtime",
        work_unit="s",
    )
