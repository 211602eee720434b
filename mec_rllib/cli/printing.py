"""Tables, JSON and progress bars. Only results go to standard output."""

import json
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table

from mec_rllib.output import cell_text, columns_of, printable

if TYPE_CHECKING:
    from mec_rllib.systems import Result

MOST_ROWS = 200
_MOST_STEPS_LISTED = 60


def say(text: str) -> None:
    print(printable(text))


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result), flush=True)


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    columns, table = columns_of(rows), Table(box=None, pad_edge=False)
    for column in columns:
        is_number = any(isinstance(row.get(column), int | float) for row in rows)
        table.add_column(printable(column), justify="right" if is_number else "left", overflow="fold")
    for row in rows[:MOST_ROWS]:
        table.add_row(*(cell_text(row.get(column)) for column in columns))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
    if len(rows) > MOST_ROWS:
        say(f"... and {len(rows) - MOST_ROWS} more rows; --json prints them all")


def print_result(result: Result) -> None:
    graph, rows = result.problem.graph, []
    for step in result.plan:
        row = {"id": step["id"], "label": graph.display_name(step["id"])} if graph.labels else {}
        for key, value in step.items():
            row[key] = ("yes" if value else "") if isinstance(value, bool) else value
        rows.append(row)
    runs = _by_runs(result)
    is_mostly_runs = len(rows) > _MOST_STEPS_LISTED and len(runs) < len(rows) / 4
    print_table(runs if is_mostly_runs else rows)
    totals = f"cost {result.cost:.5g}, latency {result.latency_s:.5g} s, energy {result.energy_j:.5g} J"
    print()
    say(f"On {result.problem.scenario.name}: {totals}, failures {result.failures}")


def _by_runs(result: Result) -> list[dict[str, Any]]:
    """A row for each run of steps at one place."""
    rows, name = [], result.problem.graph.display_name
    for place, run in groupby(result.plan, lambda step: step["place"]):
        steps = list(run)
        ends = {"first": name(steps[0]["id"]), "last": name(steps[-1]["id"]) if len(steps) > 1 else ""}
        times = {key: pick(step.get(key, 0.0) for step in steps) for key, pick in (("start_s", min), ("finish_s", max))}
        rows.append(ends | {"tasks": len(steps), "place": place} | times)
    return rows


@contextmanager
def progress_bar(description: str, total: int | None = None) -> Iterator[Any]:
    """Gives rich's `update` for the bar. Meanwhile, whatever else prints goes to standard error."""
    console = Console(stderr=True)
    if not console.is_terminal:
        with redirect_stdout(sys.stderr):
            yield lambda **changes: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with redirect_stdout(sys.stderr), Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(description, total=total)
        yield lambda **changes: bar.update(task, **changes)
