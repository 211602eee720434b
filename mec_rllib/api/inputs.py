"""Reading graphs together with the scenario that they are planned under."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from mec_rllib.api.solver_sources import SolverLike, is_run, scenario_for
from mec_rllib.errors import InputError
from mec_rllib.graphs.draft import ReadOptions
from mec_rllib.graphs.load import GraphsLike, read_graphs
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.code import names_code
from mec_rllib.systems import (
    DEFAULT_SYSTEM,
    SCENARIO_FOR_DEPENDENCY_DATA,
    Scenario,
    ScenarioLike,
    load_scenario,
    system_named,
    system_of,
)


def read_inputs(
    graphs: GraphsLike,
    scenario: ScenarioLike,
    solvers: Sequence[SolverLike] = (),
    reader: ReadOptions | None = None,
    overrides: Mapping[str, Any] | None = None,
    also_set: Sequence[str] = (),
) -> tuple[list[TaskGraph], Scenario]:
    """With no scenario and no run to choose one, the graphs do. `also_set` are keys that the caller will change."""
    changes = dict(overrides or {})
    if scenario is not None or "system" in changes or any(map(is_run, solvers)):
        loaded = scenario_for(scenario, solvers, **changes)
        return read_graphs(graphs, loaded.read_options(reader), loaded.file_names()), loaded
    for_reading = _default_scenario()
    if "cycles_per_byte" in changes:
        for_reading = for_reading.changed(cycles_per_byte=changes["cycles_per_byte"])
    tasks = read_graphs(graphs, for_reading.read_options(reader))
    with_data = [graph for graph in tasks if graph.has_dependency_data]
    if not with_data:
        return tasks, load_scenario(**changes) if changes else for_reading
    if len(with_data) < len(tasks):
        without = next(graph for graph in tasks if not graph.has_dependency_data)
        raise InputError(
            f"{with_data[0].name} has data on its dependencies and {without.name} has none, so their usual scenarios "
            f"differ; choose one, such as --scenario {SCENARIO_FOR_DEPENDENCY_DATA} or --scenario {DEFAULT_SYSTEM}"
        )
    _require_not_of_the_other_default([*changes, *also_set], solvers)
    return tasks, load_scenario(SCENARIO_FOR_DEPENDENCY_DATA, **changes)


@cache
def _default_scenario() -> Scenario:
    return load_scenario()


def _require_not_of_the_other_default(keys: Sequence[str], solvers: Sequence[SolverLike]) -> None:
    """Refuse a setting or a solver that only the default for graphs with no data on their dependencies has."""
    usual, other = system_of(load_scenario(SCENARIO_FOR_DEPENDENCY_DATA)), system_named(DEFAULT_SYSTEM)
    names = [one for one in solvers if isinstance(one, str) and not names_code(one)]
    strangers = [
        *(key for key in keys if key in other.scenario_class.model_fields.keys() - usual.scenario_class.model_fields),
        *(name for name in names if name in other.solvers and name not in usual.solvers),
    ]
    if strangers:
        raise InputError(
            f"a graph with data on its dependencies is planned on {SCENARIO_FOR_DEPENDENCY_DATA}, which has no "
            f"{strangers[0]}; for that, pass --scenario {DEFAULT_SYSTEM}"
        )
