"""The Python functions. Each command is one of these, with printing around it."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from mec_rllib.api.inputs import read_inputs
from mec_rllib.api.solver_sources import (
    SolverLike,
    SolverOptions,
    SolversLike,
    is_policy,
    is_run,
    load_groups,
    load_solver,
    solver_groups,
)
from mec_rllib.errors import InputError, located
from mec_rllib.evaluation.comparison import Comparison, compare, run_solvers
from mec_rllib.evaluation.front import trace_front
from mec_rllib.evaluation.streams import compare_on_streams, drawn_stream, stream_count
from mec_rllib.evaluation.table import PlanTable, plan_table
from mec_rllib.graphs.draft import ReadOptions
from mec_rllib.graphs.generator import GeneratedGraphs
from mec_rllib.graphs.load import GraphLike, GraphsLike, load_graph, read_graphs
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.graphs.write import write_graph
from mec_rllib.inputs.files import parse_json, read_bytes
from mec_rllib.output import new_folder, require_unused
from mec_rllib.systems import Problem, Result, Scenario, ScenarioLike, load_scenario, make_problems, system_of
from mec_rllib.systems.plans import PlanLike, read_plan
from mec_rllib.systems.streams import USUAL_STREAM_SCENARIO, StreamResult, overload_warning

__all__ = ["is_policy", "load_graph", "load_scenario"]

USUAL_DRAWS = 50


def _one_input(
    graph: GraphLike, scenario: ScenarioLike, solvers: Sequence[SolverLike] = ()
) -> tuple[TaskGraph, Scenario]:
    if isinstance(graph, TaskGraph) and isinstance(scenario, Scenario):
        return graph, scenario
    if isinstance(graph, list | tuple) or (isinstance(graph, str | os.PathLike) and Path(graph).is_dir()):
        raise InputError("expected one graph, not a list or a folder of them")
    (tasks,), loaded = read_inputs([graph], scenario, solvers)
    return tasks, loaded


def _problem(graph: GraphLike, scenario: ScenarioLike, seed: int = 0, solvers: Sequence[SolverLike] = ()) -> Problem:
    tasks, loaded = _one_input(graph, scenario, solvers)
    if tasks is graph and not system_of(loaded).rates_vary(loaded):
        return _kept_problem(tasks, loaded, loaded.name)
    return make_problems([tasks], loaded, seed, draws=1)[0]


@lru_cache(maxsize=4)
def _kept_problem(graph: TaskGraph, scenario: Scenario, scenario_name: str) -> Problem:
    """A user's own search scores one graph over and over, and packing it costs as much as 3000 plans."""
    return make_problems([graph], scenario)[0]


def solve(
    graph: GraphLike,
    scenario: ScenarioLike = None,
    solver: SolverLike = "search",
    *,
    seed: int = 0,
    **options: Unpack[SolverOptions],
) -> Result:
    """The solver's plan, scored."""
    problem = _problem(graph, scenario, seed, [solver])
    return next(load_solver(solver, problem.scenario, **options).solve([problem], seed))


def front(
    graph: GraphLike,
    scenario: ScenarioLike = None,
    solver: SolverLike = "search",
    *,
    seed: int = 0,
    **options: Unpack[SolverOptions],
) -> list[Result]:
    """Plans from the fastest to the most frugal, none of which beats another on both."""
    tasks, loaded = _one_input(graph, scenario, [solver])
    return trace_front(tasks, loaded, load_solver(solver, loaded, **options), seed)


def table(
    graph: GraphLike,
    scenario: ScenarioLike = None,
    solver: SolverLike = "search",
    *,
    key: str,
    low: float | str,
    high: float | str,
    seed: int = 0,
    **options: Unpack[SolverOptions],
) -> PlanTable:
    """The best plan for each range of one setting. Several keys, apart by commas, take each value together."""
    keys = [one.strip().lower() for one in key.split(",")]
    tasks, loaded = _one_input(graph, scenario, [solver])
    return plan_table(tasks, loaded, load_solver(solver, loaded, **options), keys, low, high, seed)


def simulate(
    graph: GraphLike,
    scenario: ScenarioLike | PlanLike = None,
    plan: ScenarioLike | PlanLike = None,
    *,
    seed: int = 0,
) -> Result:
    """Score a plan: a list of steps, an object with a `plan` list, a Result, or a JSON file of one.

    The plan may also come second, as in the command.
    """
    if _is_plan(scenario) and not _is_plan(plan):
        scenario, plan = plan, scenario
    problem = _problem(graph, cast(ScenarioLike, scenario), seed)
    if isinstance(plan, str | os.PathLike):
        with located(plan):
            problem, decision = read_plan(problem, parse_json(read_bytes(Path(plan))))
    else:
        problem, decision = read_plan(problem, cast(PlanLike, plan))
    return problem.simulate(decision)


def _is_plan(given: object) -> bool:
    if isinstance(given, str | os.PathLike):
        return Path(given).suffix == ".json"
    return isinstance(given, list | tuple | Result) or (isinstance(given, dict) and "plan" in given)


def rank_order(graph: GraphLike, scenario: ScenarioLike = None) -> list[str]:
    """The task ids in the order that baselines and policies place them."""
    return list(_problem(graph, scenario).ids)


def score(graph: GraphLike, scenario: ScenarioLike, offload: ArrayLike, *, seed: int = 0) -> np.ndarray:
    """The cost of each row of places, such as 0 (local) and 1 (edge), in `rank_order`. The system chooses the rest."""
    problem, places = _problem(graph, scenario, seed), np.ascontiguousarray(offload)
    if places.ndim != 2 or places.shape[1] != len(problem) or places.dtype.kind not in "biuf":
        raise InputError(f"expected numbers of shape (plans, {len(problem)}), not {places.dtype} of {places.shape}")
    return problem.score(places.view(np.int8) if places.dtype in (bool, np.uint8) else places)


def generate(
    folder: str | Path | None = None,
    *,
    count: int = 1,
    scenario: ScenarioLike = None,
    seed: int = 0,
    **settings: Any,
) -> list[TaskGraph]:
    """Random graphs, also written to `folder` if given. Settings are the generator's: tasks, width, density, ..."""
    generated = GeneratedGraphs(system_of(load_scenario(scenario)).generator_class.parse(settings), count, [seed])
    if folder is None:
        return generated[:]
    graphs = []
    with new_folder(Path(folder)) as unfinished:
        for index, graph in enumerate(generated):
            path = Path(folder) / f"graph-{index:03}.json"
            with located(path):
                write_graph(graph, unfinished / path.name)
            graphs.append(replace(graph, name=str(path)))
    return graphs


def save_graph(graph: GraphLike, path: str | Path, *, overwrite: bool = False) -> None:
    """As native JSON, DOT or GraphML, by the extension."""
    if not overwrite:
        require_unused(Path(path))
    write_graph(load_graph(graph), Path(path))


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
    """Run one stream of applications: the first that `evaluate` draws with this seed. The scenario is by default a
    run's own, or else campus. Without `plans`, a long stream takes far less memory."""
    given = scenario if scenario is not None or is_run(solver) else USUAL_STREAM_SCENARIO
    tasks, loaded = read_inputs(graphs, given, [solver], reader, overrides)
    workload, chosen = system_of(loaded).workload(tasks, loaded), load_solver(solver, loaded, **_for_streams(options))
    result = chosen.run(drawn_stream(workload, seed, 0), plans, progress)
    if result.overloaded:
        logging.getLogger("mec_rllib").warning("%s", overload_warning(chosen.name, result.overloaded))
    return result


def _for_streams(options: SolverOptions) -> SolverOptions:
    if options.get("time_limit") is not None or options.get("refine") or options.get("samples", 1) > 1:
        raise InputError("a stream takes no --time-limit, --refine or --samples; --effort gives search its moves")
    return options


def evaluate(
    graphs: GraphsLike,
    scenario: ScenarioLike = None,
    solvers: SolversLike = (),
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    baseline: str | None = None,
    draws: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    reader: ReadOptions | None = None,
    overrides: Mapping[str, Any] | None = None,
    progress: Callable[[int], object] = lambda total: None,
    **options: Unpack[SolverOptions],
) -> Comparison:
    """Compare solvers on the same problems or, where the scenario has arrivals, on the same streams.

    `label=runs/seed*`, or a label mapped to a list, pools runs.
    """
    if len(vary or {}) > 1:
        raise InputError("vary one setting at a time")
    groups = solver_groups(solvers)
    sources = [source for group in groups.values() for source in group]
    tasks, loaded = read_inputs(graphs, scenario, sources, reader, overrides, also_set=list(vary or {}))
    system, scenarios = system_of(loaded), _varied_scenarios(loaded, vary) if vary else [({}, loaded)]
    has_arrivals = scenarios[0][1].has_arrivals
    if any(varied.has_arrivals != has_arrivals for _, varied in scenarios):
        raise InputError("streams and single applications cannot be in one comparison")
    usual = system.usual_stream_solvers if has_arrivals else system.usual_solvers or list(system.solvers)
    labelled = load_groups(groups or solver_groups(usual), loaded, _for_streams(options) if has_arrivals else options)
    comparison, read, runs = Comparison(), {loaded.read_options(reader): tasks}, sum(map(len, labelled.values()))
    with nullcontext() if out is None else new_folder(Path(out)) as unfinished:
        for setting, varied in scenarios:
            if (how := varied.read_options(reader)) not in read:
                read[how] = read_graphs(graphs, how, varied.file_names())
            if has_arrivals:
                workload = system.workload(read[how], varied)
                count = stream_count(workload, draws)
                advance = partial(progress, len(scenarios) * count * runs)
                comparison += compare_on_streams(workload, labelled, count, seed, baseline, advance, **setting)
            else:
                problems = make_problems(read[how], varied, seed, draws, USUAL_DRAWS)
                rows = run_solvers(problems, labelled, seed, partial(progress, len(scenarios) * len(problems) * runs))
                comparison += compare(rows, baseline, system.has_services, **setting)
        if unfinished:
            from mec_rllib.evaluation.export import save_comparison

            save_comparison(comparison, unfinished)
    return comparison


def _varied_scenarios(scenario: Scenario, vary: Mapping[str, Sequence[Any]]) -> list[tuple[dict[str, Any], Scenario]]:
    """Each distinct value as the scenario understood it, with that scenario."""
    ((key, values),) = vary.items()
    scenarios = dict.fromkeys(scenario.changed(**{key: value}) for value in values)
    return [({key: one.value_of(key)}, one) for one in scenarios]
