"""`evaluate` and `stream`: solvers on the same problems, or on streams of applications."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from mec_rllib.api.inputs import read_inputs
from mec_rllib.api.solver_sources import (
    SolverLike,
    SolverOptions,
    SolversLike,
    is_run,
    load_groups,
    load_solver,
    scenario_for,
    solver_groups,
)
from mec_rllib.errors import InputError
from mec_rllib.evaluation.comparison import FOLDER, Comparison, compare, run_solvers
from mec_rllib.evaluation.streams import compare_on_streams, drawn_stream, stream_count
from mec_rllib.graphs.draft import ReadOptions
from mec_rllib.graphs.generator import GeneratedGraphs, Generator
from mec_rllib.graphs.load import GraphsLike, read_graphs
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.settings import Settings
from mec_rllib.output import new_folder
from mec_rllib.systems import Scenario, ScenarioLike, make_problems, system_of
from mec_rllib.systems.scenario import CODE_KEYS
from mec_rllib.systems.streams import USUAL_STREAM_SCENARIO, StreamResult, overload_warning

USUAL_DRAWS, USUAL_GRAPHS = 50, 100


class _Point(NamedTuple):
    """One value of the varied setting."""

    setting: dict[str, Any]  # as it was understood
    scenario: Scenario
    generator: Generator


def stream(
    graphs: GraphsLike,
    scenario: ScenarioLike = None,
    solver: SolverLike = "greedy",
    *,
    seed: int = 0,
    plans: bool = True,
    reader: ReadOptions | None = None,
    overrides: Mapping[str, Any] | None = None,
    progress: Callable[[float], object] = float,
    **options: Unpack[SolverOptions],
) -> StreamResult:
    """Run one stream of applications: the first that `evaluate` draws with this seed.

    The scenario is by default a run's own, or else campus. Without `plans`, a long stream takes far less memory.
    """
    given = scenario if scenario is not None or is_run(solver) else USUAL_STREAM_SCENARIO
    tasks, loaded = read_inputs(graphs, given, [solver], reader, overrides)
    workload, chosen = system_of(loaded).workload(tasks, loaded), load_solver(solver, loaded, **_for_streams(options))
    result = chosen.run(drawn_stream(workload, seed, 0), plans, progress)
    if result.overloaded:
        logging.getLogger("mec_rllib").warning("%s", overload_warning(chosen.name, result.overloaded))
    return result


def _for_streams(options: SolverOptions) -> SolverOptions:
    if options.get("time_limit_s") is not None or options.get("refine") or options.get("samples", 1) > 1:
        raise InputError("a stream takes no --time-limit, --refine or --samples; --effort gives search its moves")
    return options


def evaluate(
    graphs: GraphsLike | None = None,
    scenario: ScenarioLike = None,
    solvers: SolversLike = (),
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    baseline: str | None = None,
    draws: int | None = None,
    count: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    reader: ReadOptions | None = None,
    overrides: Mapping[str, Any] | None = None,
    progress: Callable[[int], object] = lambda total: None,
    **options: Unpack[SolverOptions],
) -> Comparison:
    """Compare solvers on the same problems or, where the scenario has arrivals, on the same streams.

    With no graphs it takes `count` from the scenario's generator, whose keys `vary` and `overrides` may then hold.
    Several folders are compared one by one. `label=runs/seed*`, or a label mapped to a list, pools runs.
    """
    groups = solver_groups(solvers)
    sources = [source for group in groups.values() for source in group]
    points, graph_sets = _cases(graphs, scenario, sources, vary or {}, overrides or {}, reader, count, seed)
    system, has_arrivals = system_of(points[0].scenario), points[0].scenario.has_arrivals
    if any(point.scenario.has_arrivals != has_arrivals for point in points):
        raise InputError("streams and single applications cannot be in one comparison")
    usual = system.usual_stream_solvers if has_arrivals else system.usual_solvers or list(system.solvers)
    labelled = load_groups(
        groups or solver_groups(usual), points[0].scenario, _for_streams(options) if has_arrivals else options
    )
    comparison, rounds = Comparison(), len(points) * len(graph_sets) * sum(map(len, labelled.values()))
    with nullcontext() if out is None else new_folder(Path(out)) as unfinished:
        for folder, graphs_at in graph_sets.items():
            for point in points:
                setting: dict[str, Any] = point.setting | ({FOLDER: folder} if folder else {})
                if has_arrivals:
                    workload = system.workload(graphs_at(point), point.scenario)
                    streams = stream_count(workload, draws)
                    advance = partial(progress, rounds * streams)
                    comparison += compare_on_streams(workload, labelled, streams, seed, baseline, advance, **setting)
                else:
                    problems = make_problems(graphs_at(point), point.scenario, seed, draws, USUAL_DRAWS)
                    rows = run_solvers(problems, labelled, seed, partial(progress, rounds * len(problems)))
                    comparison += compare(rows, baseline, system.has_services, **setting)
        if unfinished:
            from mec_rllib.evaluation.export import save_comparison

            save_comparison(comparison, unfinished)
    return comparison


def _cases(
    graphs: GraphsLike | None,
    scenario: ScenarioLike,
    solvers: Sequence[SolverLike],
    vary: Mapping[str, Sequence[Any]],
    overrides: Mapping[str, Any],
    reader: ReadOptions | None,
    count: int | None,
    seed: int,
) -> tuple[list[_Point], dict[str, Callable[[_Point], list[TaskGraph]]]]:
    """The points, and what gives the graphs at each: for every folder, or under no name for all."""
    if len(vary) > 1:
        raise InputError("vary one setting at a time; keys apart by commas take each value together")
    keys = [key.strip().lower() for typed in vary for key in typed.split(",")]
    if graphs is None:
        plain = scenario_for(scenario, solvers, **{key: overrides[key] for key in CODE_KEYS if key in overrides})
        of_graphs, changes = _apart(overrides, plain)
        generator = system_of(plain).generator_class.parse(of_graphs)
        points = _points(scenario_for(scenario, solvers, **changes), generator, keys, vary)
        return points, {"": lambda point: GeneratedGraphs(point.generator, count or USUAL_GRAPHS, [seed])[:]}

    tasks, loaded = read_inputs(graphs, scenario, solvers, reader, overrides, also_set=keys)
    if strangers := [*_apart(dict.fromkeys(keys), loaded)[0], *(["count"] if count else [])]:
        raise InputError(
            f"{strangers[0]} is for generated graphs; give no graphs, and the scenario's generator makes them"
        )
    points = _points(loaded, system_of(loaded).generator_class(), keys, vary)

    @cache
    def read(folder: str, how: ReadOptions) -> list[TaskGraph]:
        if how != loaded.read_options(reader):
            return read_graphs(folder or graphs, how, loaded.file_names())
        return [graph for graph in tasks if not folder or Path(graph.name).is_relative_to(folder)]

    folders = [] if getattr(loaded, "arrivals_file", None) else _several_folders(graphs)
    return points, {
        folder: partial(lambda folder, point: read(folder, point.scenario.read_options(reader)), folder)
        for folder in folders or [""]
    }


def _several_folders(graphs: GraphsLike) -> list[str]:
    given = list(graphs) if isinstance(graphs, list | tuple) else []
    are_folders = all(isinstance(one, str | os.PathLike) and Path(one).is_dir() for one in given)
    return list(map(str, given)) if len(given) > 1 and are_folders else []


def _apart(values: Mapping[str, Any], scenario: Scenario) -> tuple[dict[str, Any], dict[str, Any]]:
    """The generator's settings, and the scenario's. Where both have a key, `generator.key` is the first's."""
    only_of_graphs = system_of(scenario).generator_class.model_fields.keys() - type(scenario).model_fields
    of_graphs = {key for key in values if key in only_of_graphs or key.startswith("generator.")}
    return (
        {key.removeprefix("generator."): value for key, value in values.items() if key in of_graphs},
        {key: value for key, value in values.items() if key not in of_graphs},
    )


def _points(
    scenario: Scenario, generator: Generator, keys: list[str], vary: Mapping[str, Sequence[Any]]
) -> list[_Point]:
    """One for each distinct value."""
    if not vary:
        return [_Point({}, scenario, generator)]
    (values,) = vary.values()
    points: dict[str, _Point] = {}
    for value in values:
        of_graphs, changes = _apart(dict.fromkeys(keys, value), scenario)
        varied, drawing = scenario.changed(**changes), generator.changed(**of_graphs)
        owner: Settings = varied if keys[0] in changes else drawing
        understood = owner.value_of(keys[0].removeprefix("generator."))
        if isinstance(understood, tuple) and len(set(understood)) == 1:  # a range that is one number
            understood = understood[0]
        points.setdefault(repr(understood), _Point({",".join(keys): understood}, varied, drawing))
    if not points:
        raise InputError(f"vary: {keys[0]} has no values")
    return list(points.values())
