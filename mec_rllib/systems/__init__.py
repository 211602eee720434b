"""The system models. This module finds one by its name, and makes its scenarios and problems."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from mec_rllib.errors import InputError, located, unknown
from mec_rllib.graphs.task_graph import TaskGraph
from mec_rllib.inputs.code import import_subclass, names_code, untrusted
from mec_rllib.inputs.files import packaged, parse_json, read_bytes
from mec_rllib.inputs.settings import merged, read_layered
from mec_rllib.systems.problem import Problem
from mec_rllib.systems.result import Activity, Decision, Outcome, Result
from mec_rllib.systems.scenario import CODE_KEYS, Scenario
from mec_rllib.systems.system import System

__all__ = ["Activity", "Decision", "Outcome", "Problem", "Result", "Scenario", "System"]

SYSTEMS = {
    "device-edge": "mec_rllib.systems.device_edge.system:DeviceEdge",
    "uav": "mec_rllib.systems.uav.system:Uav",
    "network": "mec_rllib.systems.network.system:NetworkSystem",
}
DEFAULT_SYSTEM = "device-edge"
SCENARIO_FOR_DEPENDENCY_DATA = "phone-edge"  # the default for graphs that say what their tasks pass on
MAX_DRAWS, MAX_TASKS_IN_ALL_DRAWS = 100_000, 10_000_000
ScenarioLike = Scenario | str | Path | Mapping[str, Any] | None


@cache
def system_named(name: str) -> System:
    if name not in SYSTEMS and not names_code(name):
        raise unknown("system", name, [*SYSTEMS, "module:Class"])
    return import_subclass(SYSTEMS.get(name, name), System)()


def system_of(scenario: Scenario) -> System:
    return system_named(scenario.system)


def load_scenario(source: ScenarioLike = None, /, **overrides: Any) -> Scenario:
    """A packaged scenario's name, a YAML file, a mapping as such a file holds, or a scenario to change."""
    if isinstance(source, Scenario):
        return source.changed(**overrides) if overrides else source
    if isinstance(source, Mapping):
        changes = dict(source)
        return load_scenario(changes.pop("base", None), **merged(changes, overrides))
    if not isinstance(source, str | Path | None):
        raise InputError(f"expected a scenario, its name or its file, not a {type(source).__name__}")
    values = merged(scenario_values(source) if source else {}, overrides)
    name = _system_name(values)
    with located(source or name):
        if "nodes" in values and not values.get("system"):
            raise InputError(
                "only a network has `nodes`; give the scenario `system: network`, or start from phone-edge"
            )
        system = system_named(name)
        defaults = scenario_values(system.packaged_defaults) if system.packaged_defaults else {}
        return system.scenario_class.parse(defaults | values | {"system": name}).named(str(source or name))


def load_stored_scenario(stored: Mapping[str, Any], overrides: Mapping[str, Any]) -> Scenario:
    """A policy's or a run's scenario. Any code that it names must be named again, or replaced, in `overrides`."""
    if "base" in stored:
        raise InputError("a stored scenario is whole, so it cannot have a `base`")
    for key in CODE_KEYS:
        if names_code(stored.get(key)) and key not in overrides:
            raise untrusted(key, stored[key])
    return load_scenario(stored, **overrides)


def scenario_values(source: str | Path) -> dict[str, Any]:
    """A packaged scenario or a file, unchecked."""
    if source in packaged("scenario"):
        return _packaged_values(source)
    if Path(source).suffix.lower() == ".json":
        with located(source):
            document = parse_json(read_bytes(Path(source)))
            for name in SYSTEMS if isinstance(document, dict) else []:
                if values := system_named(name).scenario_in(document):
                    return values
    return read_layered("scenario", source)


@cache
def _packaged_values(name: str) -> dict[str, Any]:
    return read_layered("scenario", name)


def _system_name(values: Mapping[str, Any]) -> str:
    """Format version 1 had no `system`, and only its UAV scenarios had a `channel`."""
    name = str(values.get("system") or ("uav" if "channel" in values else DEFAULT_SYSTEM))
    return name if names_code(name) else name.strip().lower()


def make_problems(
    graphs: Sequence[TaskGraph],
    scenario: Scenario,
    seed: int = 0,
    draws: int | None = None,
    usual_draws: int = 1,
) -> list[Problem]:
    """Each graph once or, where rates vary, `draws` times."""
    if draws is not None and not 1 <= draws <= MAX_DRAWS:
        raise InputError(f"draws must be from 1 to the limit of {MAX_DRAWS:,}")
    system = system_of(scenario)
    if not system.rates_vary(scenario):
        return [system.problem(graph, scenario) for graph in graphs]
    counts = [draws or system.draw_count(graph, scenario, usual_draws) for graph in graphs]
    if sum(len(graph) * (count - 1) for graph, count in zip(graphs, counts, strict=True)) > MAX_TASKS_IN_ALL_DRAWS:
        raise InputError(f"the draws repeat over the limit of {MAX_TASKS_IN_ALL_DRAWS:,} tasks; pass fewer --draws")
    problems: list[Problem] = []
    for index, graph in enumerate(graphs):
        drawn: Iterator[Problem] = system.draws(graph, scenario, np.random.default_rng([seed, index]), in_order=True)
        problems += islice(drawn, counts[index])
    return problems
