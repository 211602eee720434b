"""Options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from mec_rllib.errors import InputError
from mec_rllib.graphs.draft import ReadOptions
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.settings import parse_assignments
from mec_rllib.inputs.units import quantity
from mec_rllib.output import require_unused

if TYPE_CHECKING:
    from mec_rllib.systems import Scenario

Graphs = Annotated[list[str], Argument(help="Graph files, folders of them, or packaged examples.", show_default=False)]
Graph = Annotated[str, Argument(help="A graph file, or a packaged example.", show_default=False)]
ScenarioName = Annotated[str | None, Option("--scenario", help="A packaged name or a YAML file.")]
Assignments = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")]
Seed = Annotated[int, Option(min=0)]
ConfigSeed = Annotated[int | None, Option(min=0)]
Json = Annotated[bool, Option("--json", help="Print only JSON, a line for each result.")]
Plot = Annotated[Path | None, Option(help="Save a picture: .png, .pdf or .svg.")]
Force = Annotated[bool, Option("--force", help="Replace a file that exists.")]
Rates = Annotated[Path | None, Option(help="Measured link rates. `inspect FILE --trace` says how they are read.")]
Draws = Annotated[int | None, Option(min=1, help="How many streams, or draws of link rates that vary.")]
Out = Annotated[Path, Option(help="The folder to write.", show_default=False)]
Resume = Annotated[bool, Option("--resume", help="Go on from where --out stopped.")]
Quick = Annotated[bool, Option("--quick", help="Shrink it to a smoke run.")]
Address = Annotated[str | None, Option(envvar="RAY_ADDRESS", help="Attach to this Ray cluster.")]
WandbProject = Annotated[str | None, Option("--wandb", metavar="PROJECT", help="Also log to Weights & Biases.")]
TrainingGraphs = Annotated[
    str | None, Option(help="A graph, a folder of graphs (one family), or a folder of such folders.")
]
Iterations = Annotated[int | None, Option(min=1)]
Device = Annotated[str | None, Option(help="auto (a GPU if there is one), cpu or cuda.")]


def reader(
    format: Annotated[
        str | None, Option(help="node-link, wfformat, dagbench, dot, dax, graphml, stg, csv, onnx or alibaba.")
    ] = None,
    work_attribute: Annotated[str | None, Option(help="The task attribute that holds its work.")] = None,
    work_unit: Annotated[str | None, Option(help="Its unit, where the format has none: s, ms, Mcycles, ...")] = None,
    data_attribute: Annotated[str | None, Option(help="The dependency attribute that holds its data.")] = None,
    data_unit: Annotated[str | None, Option(help="Its unit, where the format has none: B, kB, ...")] = None,
    reference_hz: Annotated[str | None, Option(help="The speed at which runtimes were measured [1.5 GHz].")] = None,
    draw_missing: Annotated[bool, Option("--draw-missing", help="Draw missing sizes from the generator.")] = False,
    clamp_negative: Annotated[bool, Option("--clamp-negative", help="Read negative sizes as 0.")] = False,
    input_bytes: Annotated[str | None, Option(metavar="SIZE", help="A model's compressed input: 30kB.")] = None,
    dim: Annotated[list[str] | None, Option(metavar="NAME=N", help="A model's open dimension. Repeatable.")] = None,
    seconds: Annotated[
        list[str] | None,
        Option(metavar="NODE=FILE", help="Measured run times: CSV, or ONNX Runtime's profile. Repeatable."),
    ] = None,
) -> None: ...


def _large_count(text: str) -> int:
    if not (0 <= (number := float(text)) <= 1e15 and number.is_integer()):
        raise BadParameter("expected a whole number from 0 to 1e15")
    return int(number)


def _seconds(text: str) -> float:
    try:
        return float(quantity(text, "s"))
    except InputError as error:
        raise BadParameter(str(error)) from None


Effort = Annotated[
    int | None,
    Option(
        parser=_large_count,
        metavar="MOVES",
        help="For each application: search's moves, or the plans that genetic scores.",
    ),
]


def solving(
    effort: Effort = None,
    time_limit_s: Annotated[
        float | None,
        Option("--time-limit", parser=_seconds, metavar="SECONDS", help="In place of --effort, for each graph."),
    ] = None,
    budget: Annotated[int | None, Option(parser=_large_count, metavar="NODES", help="For exact.")] = None,
    samples: Annotated[int, Option(min=1, max=100_000, help="The best of this many plans from a policy.")] = 1,
    refine: Annotated[bool, Option("--refine", help="Search on from a policy's plan.")] = False,
) -> None: ...


def with_group(group: Callable) -> Callable[[Callable], Callable]:
    """Give a command `group`'s options. It gets those that were given, as a dict named after the group."""
    added = inspect.signature(group).parameters

    def decorate(command: Callable) -> Callable:
        @functools.wraps(command)
        def wrapper(**values: Any) -> Any:
            given = {name: value for name in added if (value := values.pop(name)) != added[name].default}
            return command(**values, **{group.__name__: given})

        own = [one for one in inspect.signature(command).parameters.values() if one.name != group.__name__]
        parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (*own, *added.values())]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {one.name: one.annotation for one in parameters}
        return wrapper

    return decorate


def overrides_from(
    assignments: list[str] | None, rates: Path | None = None, reader: Any = None, **options: Any
) -> dict:
    """`--set`, and the options that are short for one of its keys."""
    given = {key: value for key, value in options.items() if value is not None}
    given |= {f"reader.{key}": value for key, value in (reader or {}).items()}
    return parse_assignments(assignments or []) | given | ({"trace_file": str(rates.resolve())} if rates else {})


def require_free(path: Path | None, force: bool) -> None:
    if path and not force:
        require_unused(path, "pass --force to replace it")


def picture_paths(plot: Path | None, count: int, force: bool) -> list[Path]:
    """Checked before the work is done. Several pictures are numbered."""
    if plot is None:
        return []
    if plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{plot}: a picture's name must end in .png, .pdf or .svg")
    paths = [plot] if count == 1 else [plot.with_stem(f"{plot.stem}-{number + 1}") for number in range(count)]
    for path in paths:
        require_free(path, force)
    return paths


def read_options(reader: dict[str, Any], seed: int) -> ReadOptions:
    return ReadOptions.parse(reader | {"seed": seed})


def read_input(
    graph: str, scenario: str | None, overrides: dict[str, Any], reader: dict[str, Any], seed: int
) -> tuple[TaskGraph, Scenario]:
    from mec_rllib.api.inputs import read_inputs
    from mec_rllib.graphs.jobs import holds_jobs

    if Path(graph).is_dir():
        raise InputError(f"{graph}: expected one graph, not a folder")
    if holds_jobs(how := read_options(reader, seed)):
        raise InputError(f"{graph}: expected one graph; write a trace's jobs to a folder with `convert FILE FOLDER`")
    (tasks,), loaded = read_inputs(graph, scenario, (), how, overrides)
    return tasks, loaded


def attach_to(address: str | None) -> None:
    """Call before training is imported, which sets Ray up for one machine unless it sees an address."""
    if address:
        os.environ["RAY_ADDRESS"] = address
