"""The Python functions. Each command is one of these, with printing around it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from mec_rllib.api.inputs import read_inputs
from mec_rllib.api.solver_sources import SolverLike, SolverOptions, is_policy, load_solver
from mec_rllib.errors import InputError, located
from mec_rllib.evaluation.front import trace_front
from mec_rllib.evaluation.table import PlanTable, plan_table
from mec_rllib.graphs.generator import GeneratedGraphs
from mec_rllib.graphs.load import GraphLike, load_graph
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.graphs.write import write_graph
from mec_rllib.inputs.files import parse_json, read_bytes
from mec_rllib.output import new_folder, require_unused
from mec_rllib.systems import Problem, Result, Scenario, ScenarioLike, load_scenario, make_problems, system_of
from mec_rllib.systems.plans import PlanLike, read_plan
from mec_rllib.systems.result import Scores

__all__ = ["is_policy", "load_graph", "load_scenario", "load_solver"]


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


@overload
def score(graph: GraphLike, scenario: ScenarioLike, offload: ArrayLike, *, seed: int = 0) -> np.ndarray: ...
@overload
def score(
    graph: GraphLike, scenario: ScenarioLike, offload: ArrayLike, *, seed: int = 0, parts: Literal[True]
) -> Scores: ...
def score(
    graph: GraphLike, scenario: ScenarioLike, offload: ArrayLike, *, seed: int = 0, parts: bool = False
) -> np.ndarray | Scores:
    """The cost of each row of places, such as 0 (local) and 1 (edge), in `rank_order`. The system chooses the rest.

    With `parts`, their latencies, energies and failures too.
    """
    problem, places = _problem(graph, scenario, seed), np.ascontiguousarray(offload)
    if places.ndim != 2 or places.shape[1] != len(problem) or places.dtype.kind not in "biuf":
        raise InputError(f"expected numbers of shape (plans, {len(problem)}), not {places.dtype} of {places.shape}")
    places = places.view(np.int8) if places.dtype in (bool, np.uint8) else places
    return problem.scores(places) if parts else problem.score(places)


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
